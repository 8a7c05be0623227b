"""Following the trainer's events: progress for the user, history for the picture, and the time."""

import json
import math
import statistics
import time
from dataclasses import replace
from typing import Any

from ..plugin.events import Stepped, Validated
from .clock import Clock
from .progress import Progress, Reporter
from .workplace import HISTORY

_CLOSING_SECONDS = 2.0  # saving, the picture, and leaving
_CLOSING_VALIDATIONS = 4  # the last one, trying averages, and fitting the length rule
_FOR_A_COMPANION = 1.5  # more of those
_FIRST_GUESS = 0.02  # of the time: how long a validation takes, until one has been timed
_STEPS_A_REPORT = 10


class Monitor:
    def __init__(self, clock: Clock, limits: Any, reporter: Reporter, networks: int = 1) -> None:
        """`limits` are the trainer's. The closing searches are with so many `networks`."""
        self._closing_validations = _CLOSING_VALIDATIONS + _FOR_A_COMPANION * (networks - 1)
        self._clock, self._limits, self._reporter = clock, limits, reporter
        self._users_hours = limits.stop_time_hours or math.inf
        self._validation_seconds = _FIRST_GUESS * clock.allowed
        self._steps: list[dict[str, float]] = []
        self._first: tuple[float, float] | None = None
        self.last: Stepped | None = None
        self.out_of_time = clock.left() <= 0

    def __call__(self, event: Stepped | Validated) -> None:
        if isinstance(event, Validated):
            self._validation_seconds = event.seconds
            self._write("valid", event.updates, event.figures)
            self._reporter.show(
                replace(self._reporter.latest, valid_bleu=event.figures.get("bleu"))
            )
            return
        self.last = event
        self._set_time_limit(event.seconds)
        self._steps.append(event.figures)
        if event.updates % _STEPS_A_REPORT == 0:
            means = {k: statistics.fmean(step[k] for step in self._steps) for k in event.figures}
            self._steps.clear()
            self._write("train", event.updates, means)
            self._show(event, means)

    def _set_time_limit(self, trained: float) -> None:
        """It is also where the learning rate runs out."""
        if self._clock.minutes is not None:
            seconds = max(trained + self._left_to_train(), 1e-3)
            self.out_of_time = seconds < trained + 0.1
            self._limits.stop_time_hours = min(seconds / 3600, self._users_hours)

    def _left_to_train(self) -> float:
        closing = _CLOSING_SECONDS + self._closing_validations * self._validation_seconds
        return self._clock.left() - closing

    def _write(self, split: str, updates: int, figures: dict[str, float]) -> None:
        rounded = {name: round(value, 4) for name, value in figures.items()}
        with HISTORY.open("a") as file:
            print(json.dumps({"split": split, "num_updates": updates, **rounded}), file=file)

    def _show(self, event: Stepped, figures: dict[str, float]) -> None:
        now, done = time.monotonic(), min(1.0, event.spent)
        # A resumed run starts part of the way in, so pace is measured from the first report.
        then, before = self._first = self._first or (now, done)
        left = (1 - done) * (now - then) / (done - before) if done > before else math.inf
        left = max(0.0, min(left, self._clock.left()))
        latest = self._reporter.latest
        self._reporter.show(
            Progress(
                max(done, latest.done),
                event.epochs,
                valid_bleu=latest.valid_bleu,
                seconds_left=None if left == math.inf else left,
                **figures,  # type: ignore[arg-type]
            )
        )
