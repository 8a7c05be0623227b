"""Saving checkpoints: whole, and by one run at a time."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from ...files.writing import locked, replacing
from ..wrapping import refusing, wrap

_claimed = ExitStack()


def install() -> None:
    wrap(PathManager, "copy", _copy_atomically)
    wrap(checkpoint_utils, "torch_persistent_save", _save_once)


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
