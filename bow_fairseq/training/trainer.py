"""One run of fairseq's trainer, in the working folder."""

from pathlib import Path
from typing import Any

import torch

from ..errors import UserError
from ..plugin import running
from ..storage.model_folder import load_tokenizer
from . import workplace
from .choosing import Judge
from .clock import Clock
from .configuration import configure
from .monitor import Monitor
from .plan import Effort, most_epochs
from .prepare import Prepared
from .progress import Reporter
from .stage import Stage


class Trainer:
    def __init__(
        self, stage: Stage, prepared: Prepared, device: torch.device, origin: Path
    ) -> None:
        """Paths in the user's flags are relative to `origin`."""
        workplace.restore_last_checkpoint()
        self._device, self._networks = device, prepared.plan.networks
        self.judge = Judge(str(device))
        self.epochs = most_epochs(prepared.size, Effort(stage.clock.minutes, stage.epochs))
        self.config: Any = configure(
            stage, prepared.plan, self.epochs, device, self.judge.bleu.tokenizer, origin
        )
        source = load_tokenizer(workplace.DATA, "source", prepared.word_breaks)
        self.tokenizers = source, load_tokenizer(workplace.DATA, "target")

    def run(self, clock: Clock, reporter: Reporter) -> Monitor:
        monitor = Monitor(clock, self.config.optimization, reporter, self._networks)
        if self._device.type == "cuda":
            torch.cuda.set_device(self._device.index or 0)  # fairseq trains on the current one
        try:
            if clock.left() > 0:
                running.run_trainer(self.config, monitor)
        except FloatingPointError:
            raise UserError(
                "training diverged; try a new --out and a lower rate: `-- --lr 0.001`"
            ) from None
        return monitor

    def best_checkpoints(self) -> dict[Path, float]:
        saving = self.config.checkpoint
        return workplace.best_checkpoints(
            saving.keep_best_checkpoints, saving.maximize_best_checkpoint_metric
        )
