"""The files in a model's `training` folder, which is the working folder while fairseq runs.

Their paths are relative, so that neither checkpoints nor the log say where the folder stood.
"""

import logging
import os
import shutil
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from ..files.writing import replacing
from ..storage.checkpoints import read_checkpoint

DATA = Path("data")
INITIAL_WEIGHTS = DATA / "initial.pt"
CHECKPOINTS = Path("checkpoints")
LAST_CHECKPOINT = CHECKPOINTS / "checkpoint_last.pt"
LOG = Path("fairseq.log")
HISTORY = Path("history.jsonl")
LEFT_OUT = Path("left-out.tsv")
VALIDATION_TEXT = Path("validation.txt")  # sources and references, on alternate lines


class _WithoutTheFolder(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return super().format(record).replace(os.getcwd() + os.sep, "")


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    def log_warning(message: Any, kind: type[Warning], *_: Any) -> None:
        logging.warning("%s: %s", kind.__name__, message)

    with chdir(folder):
        log = logging.FileHandler(LOG, encoding="utf-8")
        log.setFormatter(_WithoutTheFolder("%(asctime)s | %(levelname)s | %(name)s | %(message)s"))
        logging.basicConfig(level=logging.INFO, handlers=[log], force=True)
        warnings.showwarning = log_warning  # type: ignore[assignment]
        yield


def clear(folder: Path) -> None:
    shutil.rmtree(folder / DATA, ignore_errors=True)
    (folder / HISTORY).unlink(missing_ok=True)
    (folder / DATA).mkdir()


def for_a_companion(number: int) -> Path:
    """A working folder inside this one, with the same data."""
    (folder := Path(f"network-{number}")).mkdir(exist_ok=True)
    for shared in (DATA, VALIDATION_TEXT):
        if not (folder / shared).exists():
            (folder / shared).symlink_to(".." / shared)
    return folder


def restore_last_checkpoint() -> None:
    """fairseq resumes from this one name only."""
    saved = list(CHECKPOINTS.glob("checkpoint*.pt"))
    if saved and not LAST_CHECKPOINT.exists():
        with replacing(LAST_CHECKPOINT) as draft:
            shutil.copyfile(max(saved, key=lambda path: path.stat().st_mtime), draft)


def seconds_trained() -> float:
    if not LAST_CHECKPOINT.exists():
        return 0.0
    return read_checkpoint(LAST_CHECKPOINT)["extra_state"]["previous_training_time"]


def best_checkpoints(count: int, highest: bool) -> dict[Path, float]:
    """Best first, with the score that each holds; the last one if none was validated."""
    kept = sorted(CHECKPOINTS.glob("checkpoint.best_*.pt"))
    states = {path: read_checkpoint(path) for path in kept}

    def merit(path: Path) -> tuple[float, int]:
        score = states[path]["extra_state"]["val_loss"]
        return score if highest else -score, states[path]["optimizer_history"][-1]["num_updates"]

    ranked = sorted(kept, key=merit, reverse=True)[:count]
    return {path: merit(path)[0] for path in ranked} or {LAST_CHECKPOINT: 0.0}
