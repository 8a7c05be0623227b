"""One network's training, as data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..formats.corpus import Corpus
from .clock import Clock


@dataclass(frozen=True)
class Stage:
    """It makes the model folder `out`, which a later stage may take as its `init`."""

    train: Corpus
    out: Path
    valid: Corpus | None = None
    monolingual: Corpus | None = None  # text in the target's language, as both sides
    unseen: Collection[str] = ()  # more sources to keep out of training, by `survey.key_of`
    init: Path | None = None
    clock: Clock = Clock()
    epochs: int | None = None
    seed: int = 1
    bag: bool = True
    memory: bool = True  # keep the corpus, and learn to consult it
    share_of_merges: float = 1.0  # less gives shorter subwords
    device: str | None = None
    fairseq_flags: Sequence[str] = ()


def check_numbers(minutes: float | None, seed: int, **counts: int | None) -> None:
    if minutes is not None and not 0 < minutes < float("inf"):
        raise UserError(f"minutes must be a number above 0, not {minutes!r}")
    if not isinstance(seed, int) or seed < 0:
        raise UserError(f"seed must be a whole number from 0 on, not {seed!r}")
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int) and count > 0):
            raise UserError(f"{name} must be a whole number above 0, not {count!r}")
