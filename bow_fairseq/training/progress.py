"""What training tells its caller."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    done: float = 0.0  # from 0 to 1
    epoch: float = 0.0
    nll_loss: float | None = None  # bits a token
    bow_loss: float | None = None
    bow_weight: float | None = None
    valid_bleu: float | None = None
    seconds_left: float | None = None
    message: str | None = None  # a remark for the user, which comes once


Report = Callable[[Progress], object]


class Reporter:
    """Keeps the latest figures, so that a remark carries them too."""

    def __init__(self, report: Report | None) -> None:
        self._report = report
        self.latest = Progress()

    def show(self, progress: Progress) -> None:
        self.latest = progress
        if self._report:
            self._report(progress)

    def say(self, message: str) -> None:
        if self._report:
            self._report(replace(self.latest, message=message))
