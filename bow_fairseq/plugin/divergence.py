"""Stopping a run whose weights are ruined, before they replace a good checkpoint."""

import math
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils

from .wrapping import wrap

_LARGEST_WEIGHT = 1e4
_WORST_LOSS = 5  # times that of guessing evenly


def install() -> None:
    wrap(checkpoint_utils, "save_checkpoint", _unless_diverged)


def _unless_diverged(original: Any, cfg: Any, trainer: Any, batches: Any, score: Any) -> Any:
    largest = [each.detach().abs().max() for each in trainer.model.parameters() if each.numel()]
    sound = all(each < _LARGEST_WEIGHT for each in largest) and math.isfinite(score or 0)
    loss = getattr(trainer.task, "validation_loss_ratio", 0.0)
    at_stake = Path(cfg.save_dir, f"checkpoint_last{trainer.checkpoint_suffix}.pt").exists()
    if not sound or not loss < (_WORST_LOSS if at_stake else math.inf):
        raise FloatingPointError("the weights are ruined, so the earlier checkpoints are kept")
    return original(cfg, trainer, batches, score)
