"""The `training` subfolder of a model: what a run needs in order to resume."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock

from ...atomic import replacing
from ...core.checkpoint import read_checkpoint
from ...core.config import NetworkConfig
from ...errors import UserError
from ..model_folder import CONFIG, FORMAT_VERSION, read_versioned_json, write_json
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
        if not self.model.is_dir() or (any(self.model.iterdir()) and not self._mark.exists()):
            raise UserError(f"{self.model} exists and is not empty; choose another --out")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self.root.mkdir(parents=True, exist_ok=True)
        self._mark.write_text("For resuming `bow-fairseq train`. The model works without it.\n")
        lock = filelock.FileLock(self.root / "lock", timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise UserError(f"another run is training in {self.model}; wait for it") from None
        try:
            yield
        finally:
            lock.release()

    def resumable(self, identity: dict[str, Any]) -> Run | None:
        """The run here, which must be this one. One that has learned nothing yet makes way."""
        saved = list(self.checkpoints.glob("checkpoint*.pt"))
        if saved and not self.has_learned():  # fairseq resumes from this one name only
            with replacing(self.last_checkpoint) as draft:
                shutil.copyfile(max(saved, key=lambda path: path.stat().st_mtime), draft)
        if self._record.exists() and self.has_learned():
            record = read_versioned_json(self._record)
            if differing := [
                key for key in identity if identity[key] != record["identity"].get(key)
            ]:
                raise UserError(
                    f"{self.model} holds a run that differs in: {', '.join(differing)}; "
                    "choose another --out, or repeat that run's command to resume it"
                )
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
