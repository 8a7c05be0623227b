"""Stop each command at a random moment, check what it left, and carry on to the same result.

`python tests/kills.py 100` does so that many times; the test suite does a few.
"""

import hashlib
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from commands import bow, fairseq, write_lines
from conftest import TINY
from variant_corpora import CORPORA, VALID, by_engine, outputs_for

from bow_fairseq import Selector, Translator
from bow_fairseq.storage.checkpoints import read_checkpoint

WAYS = ("kill", "kill during a save", "Ctrl-C", "full disk")


class Jobs:
    """Each job writes to the folder `out`, and may read what an earlier one made."""

    NAMES = ("preprocess", "fairseq_train", "export", "train", "translate", "fit", "system")

    def __init__(self, folder):
        bow("--version")  # the first command also starts the server of forks
        self.folder, self.unbroken = folder, {}
        for name, pairs in {**CORPORA, "valid": VALID}.items():
            write_lines(folder / f"{name}.tsv", map("\t".join, pairs))
            write_lines(folder / f"{name}.zh", [" ".join(source) for source, _ in pairs])
            write_lines(folder / f"{name}.en", [target for _, target in pairs])
        self.variants = [w for n in CORPORA for w in ("--variant", n, folder / f"{n}.tsv")]
        self.variants += ["--valid", folder / "valid.tsv"]

    def made(self, job):
        """The folder of an unbroken run."""
        if job not in self.unbroken:
            command, *words = getattr(self, job)(self.folder / job)
            start = time.monotonic()
            command(*words)
            self.unbroken[job] = time.monotonic() - start
        return self.folder / job

    def preprocess(self, out):
        prefixes = ["--trainpref", self.folder / "plain", "--validpref", self.folder / "valid"]
        return fairseq, "preprocess", "-s", "zh", "-t", "en", *prefixes, "--destdir", out

    def fairseq_train(self, out):
        return (
            fairseq, "train", self.made("preprocess"), "--arch=bow_lstm_small", *TINY, "--bow-predictor",
            "--max-tokens=500", "--max-update=30", "--save-interval-updates=4", "--save-dir", out,
        )  # fmt: skip

    def export(self, out):
        checkpoint = self.made("fairseq_train") / "checkpoint_last.pt"
        return bow, "export", checkpoint, "--data", self.made("preprocess"), "--out", out

    def train(self, out):
        saving = ["--", "--save-interval-updates=5"]
        return (
            bow,
            "train",
            "--train",
            self.folder / "plain.tsv",
            "--epochs=3",
            "--out",
            out,
            *saving,
        )

    def translate(self, out):
        out.mkdir(exist_ok=True)
        return (
            bow,
            "translate",
            self.made("train"),
            "-i",
            self.folder / "plain.zh",
            "-o",
            out / "en",
        )

    def fit(self, out):
        engines = []
        for name, lines in by_engine(outputs_for(VALID)).items():
            engines += ["--engine", name[:-1], name, write_lines(self.folder / name, lines)]
        return bow, "variants", "fit", *self.variants, *engines, "--out", out

    def system(self, out):
        small = ["--engines=1", "--epochs=2", "--no-merged", "--threads=1"]
        return bow, "variants", "train", *self.variants, *small, "--out", out


def visible(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [p for p in paths if not any(n.startswith(".") for n in p.relative_to(folder).parts)]


def results(folder):
    """A digest of each file that a user goes on to use; of a checkpoint, its weights."""
    found = {}
    for path in visible(folder):
        name = path.relative_to(folder)
        if "training" not in name.parts and path.suffix not in (".log", ".png"):
            content = path.read_bytes()
            if path.suffix == ".pt":
                weights = read_checkpoint(path)["model"].values()
                content = b"".join(weight.numpy().tobytes() for weight in weights)
            found[str(name)] = hashlib.sha256(content).hexdigest()
    return found


def check_whole(folder, expected):
    for path in visible(folder):
        if path.name.startswith("checkpoint") and path.suffix == ".pt":
            read_checkpoint(path)
        elif path.name in ("config.json", "system.json"):
            Translator.load(path.parent)
        elif path.name == "selector.json":
            Selector.load(path.parent)
    for name, digest in results(folder).items():
        assert name.endswith(".pt") or digest == expected[name], f"{name} is not whole"


def stop_and_carry_on(jobs, job, way, draw):
    """True if the command was stopped before its end."""
    unbroken = jobs.made(job)
    expected, out = results(unbroken), Path(tempfile.mkdtemp(dir=jobs.folder), "out")
    delay = draw.random() * jobs.unbroken[job]

    def stop(process):
        process.join(delay * (0.8 if way == "kill during a save" else 1))
        while way == "kill during a save" and process.is_alive() and not drafts(out):
            time.sleep(0.0005)
        if process.is_alive():
            os.kill(process.pid, signal.SIGINT if way == "Ctrl-C" else signal.SIGKILL)

    options = {"meanwhile": stop}
    if way == "full disk":
        sizes = [path.stat().st_size for path in visible(unbroken)]
        options = {"file_limit": int(draw.choice(sizes) * draw.random())}
    command, *words = getattr(jobs, job)(out)
    stopped = command(*words, check=False, **options).status != 0
    if out.exists():
        check_whole(out, expected)
    if stopped:
        again = command(*words, check=False)
        assert again.status == 0 or "exists already" in again.err, again.err[-3000:]
    found = results(out)
    assert {name: found.get(name) for name in expected} == expected
    return stopped


def drafts(folder):
    return any(n.startswith(".partial") for _, *each in os.walk(folder) for n in sum(each, []))


def main(wanted, seed=0):
    draw, stops = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        jobs = Jobs(Path(folder))
        while stops.total() < wanted:
            (job,) = draw.choices(Jobs.NAMES, (4, 8, 2, 4, 2, 3, 1))
            (way,) = draw.choices(WAYS, (3, 3, 1, 1))
            print(stops.total(), job, way, flush=True)
            stops[job, way] += stop_and_carry_on(jobs, job, way, draw)
    print(*sorted(stops.items()), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
