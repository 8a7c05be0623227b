"""The `training` subfolder of a model: what a run needs in order to resume."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...atomic import locked, replacing, require_only_a_run
from ...core.checkpoint import read_checkpoint
from ...core.config import NetworkConfig
from ...errors import UserError
from ...stored import read_versioned_json, require_same_run, write_json
from ..model_folder import CONFIG, FORMAT_VERSION
from .plan import CorpusSize, Plan
from .prepare import Prepared


@dataclass(frozen=True)
class Run:
    """Written once preparation is whole."""

    identity: dict[str, Any]  # the data and settings, which a resumed run must share
    prepared: Prepared
    plan: Plan


class RunFolder:
    def __init__(self, model: Path) -> None:
        self.model = model
        self.root = model / "training"
        self.data = self.root / "data"
        self.checkpoints = self.root / "checkpoints"
        self.last_checkpoint = self.checkpoints / "checkpoint_last.pt"
        self.initial_weights = self.data / "initial.pt"
        self.log = self.root / "fairseq.log"
        self.history = self.root / "history.jsonl"
        self._record = self.root / "run.json"
        self._mark = self.root / "README.txt"

    def has_learned(self) -> bool:
        return self.last_checkpoint.exists()

    def seconds_trained(self) -> float:
        if not self.has_learned():
            return 0.0
        return read_checkpoint(self.last_checkpoint)["extra_state"]["previous_training_time"]

    def check_free(self) -> None:
        """Refuse a place that holds anything but a run of ours."""
        if os.pathsep in str(self.model) or "${" in str(self.model):
            raise UserError(
                f"fairseq cannot use a path with {os.pathsep} or ${{; rename {self.model}"
            )
        if (self._record.exists() and self.has_learned()) or not self.model.exists():
            return
        if (self.model / CONFIG).exists():
            raise UserError(
                f"{self.model} holds a model, and no run to resume; choose another --out "
                f"(with --init {self.model} to train it further)"
            )
        require_only_a_run(self.model, self._mark)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with locked(self.root / "lock", f"another run is training in {self.model}"):
            self._mark.write_text("For resuming `bow-fairseq train`. The model works without it.\n")
            yield

    def resumable(self, identity: dict[str, Any]) -> Run | None:
        """The run here, which must be this one. One that has learned nothing yet makes way."""
        saved = list(self.checkpoints.glob("checkpoint*.pt"))
        if saved and not self.has_learned():  # fairseq resumes from this one name only
            with replacing(self.last_checkpoint) as draft:
                shutil.copyfile(max(saved, key=lambda path: path.stat().st_mtime), draft)
        if self._record.exists() and self.has_learned():
            record = read_versioned_json(self._record, FORMAT_VERSION)
            require_same_run(self.model, record["identity"], identity)
            prepared, plan = record["prepared"], record["plan"]
            return Run(
                identity,
                Prepared(**{**prepared, "size": CorpusSize(**prepared["size"])}),
                Plan(**{**plan, "network": NetworkConfig(**plan["network"])}),
            )
        if saved:
            raise UserError(f"{self.model} has checkpoints but no run.json; choose another --out")
        shutil.rmtree(self.data, ignore_errors=True)
        self.history.unlink(missing_ok=True)
        self.data.mkdir()
        return None

    def record(self, run: Run) -> None:
        write_json({"format_version": FORMAT_VERSION, **asdict(run)}, self._record)
