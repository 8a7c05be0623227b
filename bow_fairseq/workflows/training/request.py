"""What a user asks of `bow-fairseq train`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import UserError

_LEAST_SECONDS = 8  # in which the trainer can start, validate and stop


@dataclass(frozen=True)
class Request:
    train: Sequence[Path]  # two aligned files, or one TSV
    out: Path
    valid: Sequence[Path] | None = None
    minutes: float | None = None
    epochs: int | None = None
    seed: int = 1
    bag: bool = True
    init: Path | None = None
    encoding: str = "utf-8"
    device: str | None = None
    fairseq_flags: Sequence[str] = ()
    share_of_merges: float = 1.0  # less gives shorter subwords
    started: float = field(default_factory=time.monotonic)  # `minutes` count from here

    def seconds_left(self) -> float:
        return (
            float("inf")
            if self.minutes is None
            else self.started + 60 * self.minutes - time.monotonic()
        )

    def require_time_to_train(self) -> None:
        if self.seconds_left() < _LEAST_SECONDS:
            raise UserError("preparing this corpus leaves no time to train; give more --minutes")
