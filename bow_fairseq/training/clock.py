"""The one owner of a time budget."""

import math
import time
from dataclasses import dataclass, field

from ..errors import UserError

_SAVING_SECONDS = 1.0
_LEAST_SECONDS = 3  # in which the trainer can start, validate and stop


@dataclass(frozen=True)
class Clock:
    """It reads the same in every process of a machine."""

    minutes: float | None = None
    started: float = field(default_factory=time.monotonic)

    @property
    def allowed(self) -> float:
        return math.inf if self.minutes is None else 60 * self.minutes

    def left(self) -> float:
        return self.started + self.allowed - time.monotonic()

    def spare(self) -> float:
        """Seconds for work that may be left undone."""
        return self.left() - _SAVING_SECONDS

    def require_time_to_train(self) -> None:
        if self.left() < _LEAST_SECONDS:
            raise UserError("preparing this corpus leaves no time to train; give more --minutes")
