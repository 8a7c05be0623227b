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
from bow_fairseq.stored import write_json
from bow_fairseq.text.reading import read_lines, read_pairs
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

    def output(self, split: str) -> list[str]:
        return list(read_lines(self.folder / f"output.{split}"))

    def carry_out(self) -> None:
        if self.record.exists():
            return
        shutil.rmtree(self.folder, ignore_errors=True)  # a broken run's time is not comparable
        self.folder.mkdir(parents=True)
        seconds = self._through_fairseq() if self.setting.merges else self._from_raw_text()
        write_json({"name": self.name, **asdict(self.setting), "seconds": seconds}, self.record)

    def _from_raw_text(self) -> float:
        files, model = self.corpus.files, self.folder / "model"
        seconds = self._command(
            "bow_fairseq", "train", "--train", *files["train"], "--valid", *files["valid"],
            "--out", model, "--seed", self.seed, *self._limit("--minutes", 1),
            *shlex.split(self.setting.flags),
        )  # fmt: skip
        for split in self.corpus.held_out:
            source = self._write(f"{split}.src", self.corpus.sides(split)[0])
            output = self.folder / f"output.{split}"
            self._command("bow_fairseq", "translate", model, "-i", source, "-o", output)
        return seconds

    def _through_fairseq(self) -> float:
        """The plugin is loaded for its repairs and its schedule. Preparing is not timed."""
        assert self.setting.merges
        data, saved = self.folder / "bin", self.folder / "checkpoints"
        subwords = [
            Subwords.learn(lines, merges, exact=side == "tgt")
            for side, lines, merges in zip(
                _SIDES, self.corpus.sides("train"), self.setting.merges, strict=True
            )
        ]
        for split in self.corpus.files:
            for side, lines, model in zip(_SIDES, self.corpus.sides(split), subwords, strict=True):
                self._write(f"{split}.{side}", (" ".join(model.split(line)) for line in lines))
        prefixes = [f"--{split}pref={self.folder / split}" for split in self.corpus.files]
        self._command(
            "fairseq_cli.preprocess", *_PLUGIN, "-s", "src", "-t", "tgt", *prefixes,
            "--destdir", data,
        )  # fmt: skip
        seconds = self._command(
            "fairseq_cli.train", data, *_PLUGIN, "--save-dir", saved, "--no-epoch-checkpoints",
            "--seed", self.seed, *self._limit("--stop-time-hours", 60),
            *shlex.split(self.setting.flags),
        )  # fmt: skip
        for split in self.corpus.held_out:
            self._command(
                "fairseq_cli.generate", data, *_PLUGIN, "--path", saved / "checkpoint_best.pt",
                "--gen-subset", split, "--beam=5", "--max-len-a=2", "--max-len-b=20",
                "--max-tokens=2000", "--results-path", self.folder,
            )  # fmt: skip
            found = hypotheses(read_lines(self.folder / f"generate-{split}.txt"))
            texts = (subwords[1].join(line.split()) for line in found)
            self._write(f"output.{split}", (" ".join(text.splitlines()) for text in texts))
        return seconds

    def _limit(self, flag: str, minutes_a_unit: int) -> list[str]:
        return [f"{flag}={self.minutes / minutes_a_unit}"] if self.minutes else []

    def _write(self, name: str, lines: Iterable[str]) -> Path:
        (self.folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        return self.folder / name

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
