"""Time and memory at the paper's corpus size: `python -m benchmarks.scale`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from .measure import run

_WORDS = 70_000  # of which the dictionaries keep 50,000
_MEAN_LENGTHS = {"src": 22, "tgt": 28}  # the paper has 27.9 and 34.5 million words
_BLOCK = 10_000


def write_corpus(prefix: Path, pairs: int) -> None:
    """Synthetic sentences whose words follow Zipf's law."""
    random = np.random.default_rng(pairs)
    names = np.array([f"w{index}" for index in range(_WORDS)], object)
    chances = 1 / np.arange(1, _WORDS + 1)
    for side, mean in _MEAN_LENGTHS.items():
        with prefix.with_suffix(f".{side}").open("w") as file:
            for start in range(0, pairs, _BLOCK):
                scales = np.random.default_rng(start).uniform(0.2, 1.8, min(_BLOCK, pairs - start))
                ends = (mean * scales).round().astype(int).cumsum()
                words = random.choice(names, ends[-1], p=chances / chances.sum())
                file.writelines(" ".join(row) + "\n" for row in np.split(words, ends[:-1]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_250_000)
    parser.add_argument("--arch", default="bow_lstm_small")
    args = parser.parse_args()
    commands = {
        "preprocess": "fairseq-preprocess -s src -t tgt --trainpref train --validpref valid "
        "--destdir bin --nwordssrc 50000 --nwordstgt 50000",
        "100 updates": f"fairseq-train bin --arch {args.arch} --max-update 100",
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(Path(scratch, "train"), args.pairs)
        write_corpus(Path(scratch, "valid"), 100)
        for job, command in commands.items():
            done = run(f"{command} --user-dir bow_fairseq", Path(scratch))
            print(f"{job}: {done.seconds:.0f} s, {done.peak_megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
