"""A memory's index at scale, on pairs that are spliced from the halves of a model's own."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bow_fairseq.memory.neighbours import Tier, nearest, table_of
from bow_fairseq.memory.pairs import Pairs
from bow_fairseq.memory.ragged import Ragged, runs
from bow_fairseq.storage.memory_folder import load_memory, save_memory
from bow_fairseq.storage.model_folder import Model

_QUERIES = 5000


def _spliced(side: Ragged, rows: np.ndarray) -> Ragged:
    """For each two `rows`, the first one's first half and the second one's second."""
    lengths, starts = side.lengths_of(rows), side.starts[rows]
    starts[:, 1] += lengths[:, 1] // 2
    lengths[:, 1] -= lengths[:, 1] // 2
    lengths[:, 0] //= 2
    return Ragged.from_lengths(side.values[runs(starts.ravel(), lengths.ravel())], lengths.sum(1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.memory_scale", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--pairs", type=int, nargs="+", default=[100_000, 1_000_000])
    args = parser.parse_args()
    if not (memory := Model.load(args.model).memory):
        parser.error("this model keeps no memory")
    for size in args.pairs:
        rows = np.random.default_rng(0).integers(len(memory.texts), size=(size, 2))
        sides = (_spliced(each, rows) for each in (memory.pairs.sources, memory.pairs.targets))
        sources, targets = sides
        times = [time.perf_counter()]
        pairs = Pairs.of(sources, targets, memory.pairs.spellings)
        times.append(time.perf_counter())
        with tempfile.TemporaryDirectory() as scratch:
            save_memory(replace(memory, pairs=pairs), Path(scratch), [])
            times.append(time.perf_counter())
            opened = load_memory(Path(scratch), [])
            times.append(time.perf_counter())
            assert opened
            tiers, asked = [Tier(opened.pairs)], np.arange(min(size, _QUERIES))
            queries = sources.take(asked)
            table_of(tiers, queries, nearest(tiers, queries, pairs.keys[:, asked]))
            built, _, opening, found = np.diff([*times, time.perf_counter()])
        print(
            f"{size:,} pairs: built in {built:.1f} s, opened in {1000 * opening:.0f} ms, "
            f"{len(asked) / found:,.0f} sentences' neighbours a second"
        )


if __name__ == "__main__":
    main()
