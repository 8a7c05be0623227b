"""A learning rate that runs out when the training budget does."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler
from fairseq.trainer import Trainer
from omegaconf import II

from .model import option
from .wrapping import wrap

SCHEDULER = "bow_budget"
_FLOOR = 0.01  # of the peak: fairseq can stop a run whose rate reaches zero
_LONGEST_WARMUP = 0.2  # of the budget, so that a very short run also reaches the peak


@dataclass
class BudgetScheduleConfig(FairseqDataclass):
    warmup_updates: int = option(200, "updates over which the rate rises to --lr")
    lr: list[float] = II("optimization.lr")


def budget_spent(trainer: Any) -> float:
    """The share used of --max-epoch, --max-update or --stop-time-hours, whichever is largest."""
    limits = trainer.cfg.optimization
    used_and_allowed = [
        (trainer.task.epochs_trained(), limits.max_epoch),
        (trainer.get_num_updates(), limits.max_update),
        (trainer.cumulative_training_time(), limits.stop_time_hours * 3600),
    ]
    return max((used / allowed for used, allowed in used_and_allowed if allowed > 0), default=0.0)


class BudgetSchedule(FairseqLRScheduler):
    """A linear warm-up, times a linear decay over the budget."""

    spent = 0.0  # the trainer sets this before each step
    warming_up = True

    def step_update(self, num_updates: int) -> float:
        warmth = max(
            (num_updates + 1) / max(self.cfg.warmup_updates, 1), self.spent / _LONGEST_WARMUP
        )
        self.warming_up = warmth < 1
        rate = self.cfg.lr[0] * min(warmth, 1.0) * max(1 - self.spent, _FLOOR)
        self.optimizer.set_lr(rate)
        return rate


def install() -> None:
    wrap(Trainer, "lr_step_update", _tell_schedule_the_budget)


def _tell_schedule_the_budget(original: Any, trainer: Any) -> Any:
    # A scheduler is told neither the length of an epoch nor the time trained.
    if isinstance(trainer.lr_scheduler, BudgetSchedule):
        trainer.lr_scheduler.spent = budget_spent(trainer)
    return original(trainer)
