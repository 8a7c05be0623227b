"""Saving checkpoints: whole, by one run at a time, and never a ruined model over a good one."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from ...atomic import locked, replacing
from .wrapping import refusing, wrap

_LARGEST_WEIGHT = 1e4
_WORST_LOSS = 5  # times that of guessing evenly
_claimed = ExitStack()


def install() -> None:
    wrap(PathManager, "copy", _copy_atomically)
    wrap(checkpoint_utils, "torch_persistent_save", _save_once)
    wrap(checkpoint_utils, "save_checkpoint", _unless_diverged)


def claim(folder: Path, suffix: str) -> None:
    """Hold the folder until this process ends, or starts another run."""
    _claimed.close()
    with refusing():
        busy = f"another run is training in {folder}"
        _claimed.enter_context(locked(folder / f".lock{suffix}", busy))


def _copy_atomically(original: Any, source: str, target: str, overwrite: bool = False) -> Any:
    # Only a checkpoint's first name is written atomically; a kill empties checkpoint_last.pt.
    if not overwrite or "://" in target:
        return original(source, target, overwrite)
    with replacing(Path(target)) as draft:
        return original(source, str(draft), overwrite)


def _save_once(original: Any, state: Any, path: str, async_write: bool = False) -> None:
    # After a failure it tries again in the same file, and a second success keeps both attempts.
    if async_write or "://" in path:
        original(state, path, async_write)
        return
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # from closing the archive, which hides a full disk
            raise error.__context__ or error from None


def _unless_diverged(original: Any, cfg: Any, trainer: Any, batches: Any, score: Any) -> Any:
    # Whatever the weights have become, they are saved as checkpoint_last.pt.
    largest = [each.detach().abs().max() for each in trainer.model.parameters() if each.numel()]
    sound = all(each < _LARGEST_WEIGHT for each in largest) and math.isfinite(score or 0)
    loss = getattr(trainer.task, "validation_loss_ratio", 0.0)
    at_stake = Path(cfg.save_dir, f"checkpoint_last{trainer.checkpoint_suffix}.pt").exists()
    if not sound or not loss < (_WORST_LOSS if at_stake else math.inf):
        raise FloatingPointError("the weights are ruined, so the earlier checkpoints are kept")
    return original(cfg, trainer, batches, score)
