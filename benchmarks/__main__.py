"""Measure training and decoding beside stock fairseq and Marian, and print a Markdown table."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from bow_fairseq.model.config import USUAL_PRIOR
from bow_fairseq.model.precision import cpu_has_bfloat16
from bow_fairseq.training.plan import sample_size_for

from .bag_cost import shares_of_a_step
from .corpus import Corpus
from .jobs import PLUGIN, Figures, Jobs
from .table import STOCK, Table

_INT8 = "--optimize --gemm-type packed8"
_SHORTLIST = "--shortlist lexicon.txt 100 20 0"


def measure(jobs: Jobs, marian: bool) -> Iterator[tuple[str, Figures]]:
    yield STOCK, jobs.train_stock()
    yield "ours", jobs.train_ours("ours")
    if cpu_has_bfloat16():
        yield "ours, `--float32`", jobs.train_ours("float32", "--float32")
    sampled = sample_size_for(jobs.corpus.words)
    bag = f"--bow-predictor --bow-prior {USUAL_PRIOR} --sampled-words {sampled}"
    yield "ours, prior and sampled words", jobs.train_ours("predictor", bag)
    if marian:
        yield "Marian", jobs.train_marian()
    yield STOCK, jobs.decode_fairseq("stock")
    yield "ours", jobs.decode_fairseq("ours", PLUGIN)
    yield "ours, prior and reward", jobs.decode_fairseq("predictor", PLUGIN)
    yield "the same, `--fast`", jobs.decode_fairseq("predictor", f"{PLUGIN} --fast")
    if marian:
        yield "Marian", jobs.decode_marian()
        yield "Marian, int8", jobs.decode_marian(_INT8)
        yield "Marian, shortlist", jobs.decode_marian(_SHORTLIST)
        yield "Marian, int8 and shortlist", jobs.decode_marian(f"{_INT8} {_SHORTLIST}")
    # Not in this process: its peak memory would become the floor of every later command's.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        shares = pool.submit(shares_of_a_step, jobs).result()
    for part, share in shares.items():
        yield part, {"share of a step, %": share}


def settings(args: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, Jobs]]:
    """Each column's title, and its jobs with their corpus written."""
    for words in args.words:
        corpus = Corpus(scratch / str(words), words, args.updates, args.sentences)
        corpus.write_sentences()
        yield f"{words:,} words", Jobs(corpus, args.threads)
    if args.small:
        corpus = Corpus(scratch / "small", 4000, 4 * args.updates, 2 * args.sentences)
        corpus.write_sentences()
        yield "small", Jobs(corpus, args.threads, width=256, layers=(1, 1))
    if args.paragraphs:
        corpus = Corpus(scratch / "paragraphs", 8000, args.updates, args.sentences // 4)
        corpus = replace(corpus, batch=16, test_length=90)
        corpus.write_paragraphs(args.paragraphs)
        yield "paragraphs", Jobs(corpus, args.threads, width=256, layers=(1, 1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--words", type=int, nargs="*", default=[8000, 50000], help="at width 512, 2 + 2 layers")
    add("--small", action="store_true", help="also 4,000 words at width 256, 1 + 1 layers")
    add("--paragraphs", type=Path, nargs=2, help="also the long lines of SRC TGT, at that size")
    add("--threads", type=int, default=os.cpu_count())
    add("--updates", type=int, default=5, help="timed, after as many untimed")
    add("--sentences", type=int, default=128, help="to translate")
    args = parser.parse_args()
    marian = bool(shutil.which("pymarian"))
    if not marian:
        print("Marian is left out; `pip install pymarian` adds it", file=sys.stderr)

    table = Table()
    with tempfile.TemporaryDirectory() as scratch:
        for title, jobs in settings(args, Path(scratch)):
            table.add_column(title, measure(jobs, marian))
    print(table)


if __name__ == "__main__":
    main()
