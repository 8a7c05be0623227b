"""The training step."""

from typing import Any

from fairseq.optim.adam import Adam
from fairseq.trainer import Trainer

from ..learning_rate import BudgetSchedule, budget_spent
from ..optimizers import can_fuse, fused_step
from .wrapping import wrap


def install() -> None:
    wrap(Trainer, "lr_step_update", _tell_schedule_the_budget)
    wrap(Adam, "step", _step_fused)


def _tell_schedule_the_budget(original: Any, trainer: Any) -> Any:
    # A scheduler is told neither the length of an epoch nor the time trained.
    if isinstance(trainer.lr_scheduler, BudgetSchedule):
        trainer.lr_scheduler.spent = budget_spent(trainer)
    return original(trainer)


def _step_fused(original: Any, optimizer: Any, closure: Any = None) -> Any:
    # fairseq's Adam makes seven passes over each parameter.
    if closure is None and can_fuse(optimizer):
        return fused_step(optimizer)
    return original(optimizer, closure)
