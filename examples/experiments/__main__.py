"""Train a grid of settings, budgets and seeds, and write its table and plot.

The same command resumes: finished runs are kept, also when the grid grows.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bow_fairseq.errors import UserError
from bow_fairseq.files.reading import read_lines
from bow_fairseq.files.writing import locked

from .report import plot, rows_of, table
from .runs import Corpus, Run, Setting


def read_grid(path: Path, only: list[str] | None) -> dict[str, Setting]:
    try:
        named = json.loads("\n".join(read_lines(path)))
        grid = {name: Setting(**setting) for name, setting in named.items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is no grid of settings: {error}") from None
    if not grid:
        raise UserError(f"{path} has no settings")
    if unknown := set(only or ()) - set(grid):
        raise UserError(f"{path} has no setting named {', '.join(sorted(unknown))}")
    return {name: grid[name] for name in only or grid}


def _in_turn(step: Callable[[Run], None], runs: Collection[Run], jobs: int) -> None:
    for threads, cores in dict.fromkeys((run.threads, run.cores) for run in runs):
        alike = [run for run in runs if run.threads == threads]
        with ThreadPoolExecutor(jobs * cores // threads) as pool:  # narrow runs go side by side
            for run, _ in zip(alike, pool.map(step, alike), strict=True):
                print(f"{step.__name__} done: {run.name}, seed {run.seed}", file=sys.stderr)


def experiment(args: argparse.Namespace) -> None:
    splits = [split for split in ("train", "valid", "test") if getattr(args, split)]
    corpus = Corpus({split: getattr(args, split) for split in splits})
    for split in splits:
        if not corpus.sides(split):
            raise UserError(f"{corpus.files[split][0]} is empty")
    grid = read_grid(args.grid, args.only)
    threads = args.threads or max(1, (os.cpu_count() or 1) // args.jobs)
    runs = [
        Run(name, setting, minutes, seed, threads, corpus, args.out.resolve())
        for seed in dict.fromkeys(args.seeds)
        for minutes in dict.fromkeys(args.minutes or [None])
        for name, setting in grid.items()
    ]
    busy = f"another experiment is running in {args.out}"
    with locked(args.out / "lock", busy):
        _in_turn(Run.train, {run.folder: run for run in runs}.values(), args.jobs)
        _in_turn(Run.translate, {run.outputs: run for run in runs}.values(), args.jobs)
    rows, judged = rows_of(runs, args.lowercase), corpus.held_out[-1]
    (args.out / "results.md").write_text(table(rows, judged), "utf-8")
    plot(rows, judged, args.out / "results.png")
    print(table(rows, judged), end="")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.experiments", description=__doc__)
    add = parser.add_argument
    add("grid", type=Path, help="JSON: a name for each setting; the first is the baseline")
    for split in ("train", "valid", "test"):
        add(f"--{split}", type=Path, nargs="+", required=split != "test", help="SRC TGT, or a TSV")
    add("--out", type=Path, required=True, help="for the runs, results.md and results.png")
    add("--minutes", type=float, nargs="+", help="budgets (default: as each setting's flags say)")
    add("--seeds", type=int, nargs="+", default=[1, 2, 3])
    add("--only", nargs="+", metavar="NAME", help="these settings, in this order")
    add("--jobs", type=int, default=1, help="runs at once")
    add("--threads", type=int, help="for each run (default: the cores, shared among the jobs)")
    add("--lowercase", action="store_true", help="ignore case in scoring")
    try:
        experiment(parser.parse_args())
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
