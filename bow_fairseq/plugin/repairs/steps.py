"""The training step."""

from typing import Any

import torch
from fairseq.optim.adam import Adam
from fairseq.trainer import Trainer

from ..learning_rate import BudgetSchedule, budget_spent
from ..model import BowLstmModel
from ..optimizers import can_fuse, fused_step
from .wrapping import wrap


def install() -> None:
    wrap(Trainer, "lr_step_update", _tell_schedule_the_budget)
    wrap(Trainer, "train_step", _stop_when_out_of_memory)
    wrap(Adam, "step", _step_fused)


def _tell_schedule_the_budget(original: Any, trainer: Any) -> Any:
    # A scheduler is told neither the length of an epoch nor the time trained.
    if isinstance(trainer.lr_scheduler, BudgetSchedule):
        trainer.lr_scheduler.spent = budget_spent(trainer)
    return original(trainer)


def _stop_when_out_of_memory(
    original: Any, trainer: Any, samples: Any, raise_oom: bool = False
) -> Any:
    # fairseq skips such a batch, and would go through every epoch without learning from it.
    if not isinstance(trainer.get_model(), BowLstmModel):
        return original(trainer, samples, raise_oom)
    try:
        return original(trainer, samples, raise_oom=True)
    except torch.OutOfMemoryError:
        raise SystemExit(
            "error: a batch does not fit the GPU's memory; give fairseq-train a smaller "
            "--max-tokens or --batch-size, and an --update-freq that makes up for it"
        ) from None


def _step_fused(original: Any, optimizer: Any, closure: Any = None) -> Any:
    # fairseq's Adam makes seven passes over each parameter.
    if closure is None and can_fuse(optimizer):
        return fused_step(optimizer)
    return original(optimizer, closure)
