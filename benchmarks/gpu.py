"""Measure training and decoding on a GPU beside stock fairseq, at the paper's size."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

from bow_fairseq.model.hardware import choose_device, matmul_rate

from .corpus import Corpus
from .jobs import PLUGIN, TRAINING, Figures, Jobs
from .table import STOCK, Table

_PAPER_TARGET_WORDS = 34_500_000
_LARGE_BATCH = 760  # sentences: 16,000 target tokens on average


def _multiply_adds(jobs: Jobs) -> float:
    """In our network's products for one target token, forwards and backwards, given as many
    source tokens."""
    encoder, decoder = jobs.layers
    return 3 * ((16 * encoder + 8 * decoder + 3) * jobs.width**2 + jobs.corpus.words * jobs.width)


def _precisions(jobs: Jobs, *reduced: str) -> tuple[str, ...]:
    return ("", *reduced) if jobs.gpu else ("",)


def train(jobs: Jobs, rate: float) -> Iterator[tuple[str, Figures]]:
    # Stock fairseq's --bf16 is for TPUs.
    tried = {flag: jobs.train_stock(flag) for flag in _precisions(jobs, "--fp16", "--amp")}
    best = max(tried, key=lambda flag: tried[flag][TRAINING])
    print(f"Stock fairseq trains fastest with {best or 'float32'} at {jobs.corpus.batch} sentences")
    yield STOCK, tried[best]
    targets = (jobs.corpus.folder / "train.tgt").read_text().splitlines()
    words = sum(len(line.split()) for line in targets) / len(targets)
    figures = jobs.train_ours("ours")
    sentences = figures[TRAINING]
    figures["share of the bfloat16 matmul rate, %"] = (
        100 * sentences * (words + 1) * _multiply_adds(jobs) / rate
    )
    figures["an epoch of the paper's corpus, minutes"] = (
        _PAPER_TARGET_WORDS / (sentences * words) / 60
    )
    yield "ours", figures


def decode(jobs: Jobs) -> Iterator[tuple[str, Figures]]:
    stock = [jobs.decode_in_batches("stock", flag) for flag in _precisions(jobs, "--fp16")]
    yield STOCK, {job: max(figures[job] for figures in stock) for job in stock[0]}
    for flag in _precisions(jobs, "--fp16"):
        yield f"ours {flag}".strip(), jobs.decode_in_batches("ours", f"{PLUGIN} {flag}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu only tries the command")
    add("--width", type=int, default=512)
    add("--words", type=int, default=50_000)
    add("--updates", type=int, default=150, help="timed at the small batch; a sixth at the large")
    add("--sentences", type=int, default=8192, help="to translate")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no GPU here")
    device = choose_device(args.device)
    rate = matmul_rate(device, torch.bfloat16)
    name = torch.cuda.get_device_name() if device.type == "cuda" else "CPU"
    print(f"{name}, torch {torch.__version__}: {2 * rate / 1e12:.1f} TFLOPS in bfloat16")

    table = Table()
    batches = {
        "64 sentences": (64, args.updates),
        "16,000 tokens": (_LARGE_BATCH, max(1, args.updates // 6)),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for title, (batch, updates) in batches.items():
            corpus = Corpus(Path(scratch, str(batch)), args.words, updates, args.sentences, batch)
            corpus.write_sentences()
            jobs = Jobs(corpus, None, args.width, layers=(3, 2), gpu=device.type == "cuda")
            table.add_column(title, train(jobs, rate))
        table.add_column("decoding", decode(jobs))
    print(f"\n{table}")


if __name__ == "__main__":
    main()
