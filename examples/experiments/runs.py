"""One cell of the grid: train, translate the held-out text, and keep the outputs."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from bow_fairseq.errors import UserError
from bow_fairseq.files.reading import read_lines
from bow_fairseq.files.writing import replacing
from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.storage.headers import write_json
from bow_fairseq.text.subwords import Subwords

from ..tokens import hypotheses

_PLUGIN = ("--user-dir", "bow_fairseq")
_SIDES = ("src", "tgt")


@dataclass(frozen=True)
class Corpus:
    files: dict[str, Sequence[Path]]  # "train", "valid" and perhaps "test"

    @property
    def held_out(self) -> list[str]:
        return [split for split in self.files if split != "train"]

    def sides(self, split: str) -> list[tuple[str, ...]]:
        return list(zip(*read_pairs(self.files[split]), strict=True))

    @cached_property
    def fingerprint(self) -> str:
        contents = (path.read_bytes() for paths in self.files.values() for path in paths)
        return "".join(hashlib.sha256(content).hexdigest() for content in contents)


@dataclass(frozen=True)
class Setting:
    """Flags for `bow-fairseq train`; or, given `merges` for each side, for `fairseq-train`."""

    flags: str = ""
    merges: Sequence[int] | None = None
    decoding: str = ""  # flags for `bow-fairseq translate` or `fairseq-generate`
    one_core: bool = False  # for as many minutes as the others' cores have together


@dataclass(frozen=True)
class Run:
    name: str
    setting: Setting
    budget: float | None  # minutes on `cores`; None if the flags set the length of the run
    seed: int
    cores: int
    corpus: Corpus
    out: Path

    @property
    def threads(self) -> int:
        return 1 if self.setting.one_core else self.cores

    @property
    def minutes(self) -> float | None:
        return self.budget and self.budget * self.cores / self.threads

    @cached_property
    def folder(self) -> Path:
        """Named for all that decides the result, so that a changed setting is run afresh."""
        trained = {"flags": self.setting.flags, "merges": self.setting.merges}
        key = [trained, self.minutes, self.threads, self.corpus.fingerprint]
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12]
        return self.out / "runs" / f"{digest}-seed{self.seed}"

    @property
    def record(self) -> Path:
        return self.folder / "result.json"

    @property
    def outputs(self) -> Path:
        """Settings that differ only in decoding share their training."""
        digest = hashlib.sha256(self.setting.decoding.encode()).hexdigest()[:12]
        return self.folder / digest if self.setting.decoding else self.folder

    def output(self, split: str) -> list[str]:
        return list(read_lines(self.outputs / f"output.{split}"))

    def train(self) -> None:
        if self.record.exists():
            return
        shutil.rmtree(self.folder, ignore_errors=True)  # a broken run's time is not comparable
        self.folder.mkdir(parents=True)
        seconds = self._through_fairseq() if self.setting.merges else self._from_raw_text()
        write_json({"name": self.name, **asdict(self.setting), "seconds": seconds}, self.record)

    def translate(self) -> None:
        self.outputs.mkdir(exist_ok=True)
        flags = shlex.split(self.setting.decoding)
        for split in self.corpus.held_out:
            if (output := self.outputs / f"output.{split}").exists():
                continue
            if self.setting.merges:
                _write(output, self._generated(split, flags))
            else:
                source = _write(self.outputs / f"{split}.src", self.corpus.sides(split)[0])
                model = self.folder / "model"
                self._command("bow_fairseq", "translate", model, "-i", source, "-o", output, *flags)

    def _from_raw_text(self) -> float:
        files = self.corpus.files
        return self._command(
            "bow_fairseq", "train", "--train", *files["train"], "--valid", *files["valid"],
            "--out", self.folder / "model", "--seed", self.seed, *self._limit("--minutes", 1),
            *shlex.split(self.setting.flags),
        )  # fmt: skip

    def _through_fairseq(self) -> float:
        """The plugin is loaded for its repairs and its schedule. Preparing is not timed."""
        assert self.setting.merges
        for place, (side, merges) in enumerate(zip(_SIDES, self.setting.merges, strict=True)):
            model = Subwords.learn(self.corpus.sides("train")[place], merges, exact=side == "tgt")
            (self.folder / f"{side}.spm").write_bytes(model.model)
            for split in self.corpus.files:
                lines = (" ".join(model.split(line)) for line in self.corpus.sides(split)[place])
                _write(self.folder / f"{split}.{side}", lines)
        prefixes = [f"--{split}pref={self.folder / split}" for split in self.corpus.files]
        self._command(
            "fairseq_cli.preprocess", *_PLUGIN, "-s", "src", "-t", "tgt", *prefixes,
            "--destdir", self.folder / "bin",
        )  # fmt: skip
        return self._command(
            "fairseq_cli.train", self.folder / "bin", *_PLUGIN, "--no-epoch-checkpoints",
            "--save-dir", self.folder / "checkpoints", "--seed", self.seed,
            *self._limit("--stop-time-hours", 60), *shlex.split(self.setting.flags),
        )  # fmt: skip

    def _generated(self, split: str, flags: Sequence[str]) -> list[str]:
        self._command(
            "fairseq_cli.generate", self.folder / "bin", *_PLUGIN, "--gen-subset", split,
            "--path", self.folder / "checkpoints" / "checkpoint_best.pt", "--beam=5",
            "--max-len-a=2", "--max-len-b=20", "--max-tokens=2000", "--results-path", self.outputs,
            *flags,
        )  # fmt: skip
        subwords = Subwords.load(self.folder / "tgt.spm")
        found = hypotheses(read_lines(self.outputs / f"generate-{split}.txt"))
        return [" ".join(subwords.join(line.split()).splitlines()) for line in found]

    def _limit(self, flag: str, minutes_a_unit: int) -> list[str]:
        return [f"{flag}={self.minutes / minutes_a_unit}"] if self.minutes else []

    def _command(self, module: str, *words: object) -> float:
        """Run a command to its end, and return the seconds that it took."""
        log, start = self.folder / "log.txt", time.monotonic()
        with log.open("a") as file:
            finished = subprocess.run(
                [sys.executable, "-m", module, *map(str, words)],
                env={**os.environ, "OMP_NUM_THREADS": str(self.threads)},
                stdout=file,
                stderr=file,
            )
        if finished.returncode:
            raise UserError(f"{self.name}, seed {self.seed}, failed; {log} says why")
        return time.monotonic() - start


def _write(path: Path, lines: Iterable[str]) -> Path:
    with replacing(path) as draft:
        draft.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path
