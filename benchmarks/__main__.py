"""Measure training and decoding beside stock fairseq and Marian, and print a Markdown table."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .corpus import Corpus
from .jobs import Jobs

_PLUGIN = "--user-dir bow_fairseq"
_INT8 = "--optimize --gemm-type packed8"
_SHORTLIST = "--shortlist lexicon.txt 100 20 0"


def measure(jobs: Jobs, marian: bool) -> Iterator[tuple[str, float, float]]:
    """Each row's name, its figure, and stock fairseq's figure for the same job."""
    stock_pace, stock_memory = jobs.train_stock()
    trained = {
        "stock fairseq": (stock_pace, stock_memory),
        "ours": jobs.train_ours("plain"),
        "ours with the predictor": jobs.train_ours("predictor", "--bow-predictor"),
    }
    if marian:
        trained["Marian"] = jobs.train_marian()
    for name, (pace, _) in trained.items():
        yield f"training, sentences/s: {name}", pace, stock_pace
    for name, (_, memory) in trained.items():
        yield f"training, peak MB: {name}", memory, stock_memory

    stock = jobs.decode_fairseq("stock")
    decoded = {
        "stock fairseq": stock,
        "ours, exact": jobs.decode_fairseq("predictor", _PLUGIN),
        "ours, `--fast`": jobs.decode_fairseq("predictor", f"{_PLUGIN} --fast"),
    }
    if marian:
        decoded["Marian"] = jobs.decode_marian()
        decoded["Marian, int8"] = jobs.decode_marian(_INT8)
        decoded["Marian, shortlist"] = jobs.decode_marian(_SHORTLIST)
        decoded["Marian, int8 and shortlist"] = jobs.decode_marian(f"{_INT8} {_SHORTLIST}")
    for name, pace in decoded.items():
        yield f"beam 10, sentences/s: {name}", pace, stock


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[8000, 50000])
    parser.add_argument("--width", type=int, default=Jobs.width)
    parser.add_argument("--layers", type=int, default=Jobs.layers)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--updates", type=int, default=5, help="timed, after as many untimed")
    parser.add_argument("--sentences", type=int, default=128, help="to translate")
    args = parser.parse_args()
    marian = bool(shutil.which("pymarian"))
    if not marian:
        print("Marian is left out; `pip install pymarian` adds it", file=sys.stderr)

    rows: dict[str, list[str]] = {}
    for words in args.words:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = Corpus(Path(scratch, "corpus"), words, args.updates, args.sentences)
            corpus.write()
            jobs = Jobs(corpus, args.threads, args.width, args.layers)
            for name, figure, stock in measure(jobs, marian):
                digits = 1 if figure < 1000 else 0
                rows.setdefault(name, []).append(f"{figure:,.{digits}f} ({figure / stock:.2f}x)")
                print(f"{words} words, {name}: {rows[name][-1]}", file=sys.stderr)
    print("| job (against stock) |", " | ".join(f"{words:,} words" for words in args.words), "|")
    print("| --- |" + " ---: |" * len(args.words))
    for name, cells in rows.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
