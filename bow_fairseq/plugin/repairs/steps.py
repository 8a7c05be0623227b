"""The training step, and when the trainer stops."""

from typing import Any

import torch
from fairseq.trainer import Trainer

from ..model import BowLstmModel
from ..wrapping import wrap


def install() -> None:
    wrap(Trainer, "train_step", _stop_when_out_of_memory)
    wrap(Trainer, "lr_step", _step_and_excuse_the_warm_up)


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


def _step_and_excuse_the_warm_up(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
    rate = original(trainer, *args, **kwargs)
    excuse_the_warm_up(trainer)
    return rate


def excuse_the_warm_up(trainer: Any) -> None:
    # --stop-min-lr takes a rate that has yet to rise for one that has run out.
    limits, schedule = trainer.cfg.optimization, trainer.lr_scheduler
    least = vars(trainer).setdefault("given_stop_min_lr", limits.stop_min_lr)
    early = trainer.get_num_updates() < (getattr(schedule.cfg, "warmup_updates", None) or 0)
    limits.stop_min_lr = -1.0 if getattr(schedule, "warming_up", early) else least
