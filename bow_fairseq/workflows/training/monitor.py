"""Following fairseq's log: progress for the user, history for the picture, and the clock."""

import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .request import Request

_CLOSING_SECONDS = 5.0  # averaging, saving, the picture and leaving Python
_CLOSING_VALIDATIONS = 3  # one under way when time is up, the last one, and trying averages
_FIRST_GUESS = 0.02  # of the time: how long a validation takes, until one has been timed


@dataclass(frozen=True)
class Progress:
    done: float = 0.0  # from 0 to 1
    epoch: float = 0.0
    nll_loss: float | None = None
    bow_loss: float | None = None
    bow_weight: float | None = None
    valid_bleu: float | None = None
    seconds_left: float | None = None


class Monitor(logging.Handler):
    def __init__(
        self,
        request: Request,
        config: Any,
        history: Path,
        show: Callable[[Progress], None],
        seconds_trained: float = 0.0,
    ) -> None:
        super().__init__()
        self.request, self.limits = request, config.optimization
        self.history, self.show = history, show
        self.progress = Progress()
        self.last_step = time.monotonic()
        self.began = self.last_step - seconds_trained  # a resumed run shares the one budget
        self.first_done: tuple[float, float] | None = None
        self.allowed = request.seconds_left()
        self._leave_time_for(_FIRST_GUESS * self.allowed)

    def _leave_time_for(self, validation: float) -> None:
        """Set the trainer's time limit, which is also where its learning rate runs out."""
        if self.request.minutes is not None:
            closing = _CLOSING_SECONDS + _CLOSING_VALIDATIONS * validation
            self.limits.stop_time_hours = max(self.allowed - closing, self.allowed / 4) / 3600

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message.startswith("begin validation"):
            self.last_step = time.monotonic()
        if record.name not in ("train_inner", "valid") or not message.startswith("{"):
            return
        stats = {name.removeprefix("valid_"): value for name, value in json.loads(message).items()}
        kept = ("num_updates", "nll_loss", "bow_loss", "bow_weight", "bleu")
        figures = {name: float(stats[name]) for name in kept if name in stats}
        with self.history.open("a") as file:
            print(json.dumps({"split": record.name.removesuffix("_inner"), **figures}), file=file)
        if record.name == "valid":
            self._leave_time_for(time.monotonic() - self.last_step)
            self.progress = replace(self.progress, valid_bleu=figures.get("bleu"))
        else:
            self._advance(float(stats["update"]), figures)
        self.show(self.progress)

    def _advance(self, epoch: float, figures: dict[str, float]) -> None:
        now = time.monotonic()
        done = max(
            epoch / self.limits.max_epoch if self.limits.max_epoch else 0,
            figures["num_updates"] / self.limits.max_update if self.limits.max_update else 0,
        )
        # A resumed run starts part of the way in, so pace is measured from the first report.
        then, before = self.first_done = self.first_done or (now, done)
        left = (1 - done) * (now - then) / (done - before) if done > before else float("inf")
        left = max(0.0, min(left, self.allowed - (now - self.began)))
        self.progress = Progress(
            min(1.0, max(done, (now - self.began) / self.allowed)),
            epoch,
            figures.get("nll_loss"),
            figures.get("bow_loss"),
            figures.get("bow_weight"),
            self.progress.valid_bleu,
            None if left == float("inf") else left,
        )
