"""A run's identity, lock and resumption, for one model and for a system alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files.folders import holds_more_than
from ..files.writing import draft_of, locked
from ..storage.headers import MODEL, RUN, SYSTEM, read_versioned_json, write_json
from ..storage.migrations import FORMAT_VERSION, upgrade_run

_NOTE = "For resuming the training. It holds the corpus; what is beside it works without it.\n"


class Run:
    """The folder `out`, while its `training` subfolder says how it is being made."""

    def __init__(self, out: Path, head: str) -> None:
        """`head` is the file that marks `out` as finished."""
        self.out, self._head, self._record = out, out / head, out / RUN
        self.folder = self._record.parent
        self._mark = self.folder / "README.txt"
        self._identity: dict[str, Any] = {}
        self.state: dict[str, Any] = {}  # what was recorded, if the run is resumed
        self.finished: dict[str, Any] = {}  # the head's content, if the run had ended

    def require_room(self) -> None:
        """Refuse a place that holds anything but a run of ours, or the traces of its start."""
        on_the_way = {self.folder, self.folder / "lock", draft_of(self._record)}
        ours = self._record.exists() or self._mark.exists()
        other = self.out / (SYSTEM if self._head.name == MODEL else MODEL)
        if other.exists() or (self._head.exists() and not self._record.exists()):
            raise self._occupied()
        if not ours and holds_more_than(self.out, "**/*", on_the_way):
            raise UserError(f"{self.out} exists and is not empty; choose another --out")

    def _occupied(self) -> UserError:
        return UserError(
            f"{self.out} holds a model, and no run to resume; choose another --out "
            "(`train --init` trains a model further)"
        )

    def has_learned(self) -> bool:
        return any(self.out.glob("**/training/checkpoints/checkpoint*.pt"))

    @contextmanager
    def claimed(self, identity: dict[str, Any]) -> Iterator[None]:
        """A run that is here must have this `identity`, unless it has learned nothing yet."""
        self.require_room()
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with locked(self.folder / "lock", f"another run is training in {self.out}"):
            self.folder.chmod(0o700)
            self._mark.write_text(_NOTE)
            self._identity = identity
            if self._head.exists():
                self.finished = read_versioned_json(self._head, FORMAT_VERSION)
            if self.finished or self.has_learned():
                self.state = self._recorded()
            yield

    def _recorded(self) -> dict[str, Any]:
        if not self._record.exists():
            raise UserError(f"{self.out} has checkpoints but no run.json; choose another --out")
        record = upgrade_run(read_versioned_json(self._record, FORMAT_VERSION))
        stored = record["identity"]
        if differing := [key for key, value in self._identity.items() if value != stored.get(key)]:
            raise UserError(
                f"{self.out} holds a run that differs in: {', '.join(differing)}; "
                "choose another --out, or repeat that run's command to resume it"
            )
        return record

    def require_checkpoints(self) -> None:
        """Going on without them would put a new model over the finished one."""
        if self.finished and not self.has_learned():
            raise self._occupied()

    def record(self, **state: Any) -> None:
        self.state = {"identity": self._identity, **state}
        write_json({"format_version": FORMAT_VERSION, **self.state}, self._record)
