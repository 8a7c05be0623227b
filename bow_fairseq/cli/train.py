"""`bow-fairseq train`, and its progress bar."""

import sys
from argparse import Namespace
from typing import Any

from tqdm import tqdm

from ..workflows.training.monitor import Progress
from ..workflows.training.request import Request
from ..workflows.training.run import train

_SECONDS_BETWEEN_LOGGED_BARS = 30


class Terminal:
    def __init__(self) -> None:
        self._bar: Any = None

    def say(self, message: str) -> None:
        self.close()
        print(message, file=sys.stderr)

    def show(self, progress: Progress) -> None:
        left = progress.seconds_left
        figures = {
            "epoch {:.1f}": progress.epoch or None,
            "loss {:.2f}": progress.nll_loss,
            "bag {:.2f}": progress.bow_loss,
            "x{:.1f}": progress.bow_weight,
            "BLEU {:.1f}": progress.valid_bleu,
            "{} left": None if left is None else tqdm.format_interval(left),
        }
        text = " ".join(form.format(value) for form, value in figures.items() if value is not None)
        if self._bar is None:
            self._bar = tqdm(
                desc=text,
                total=100,
                initial=int(100 * progress.done),
                bar_format="{percentage:3.0f}%|{bar:12}| {desc}",
                mininterval=0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOGGED_BARS,
                miniters=0,
            )
        self._bar.set_description_str(text, refresh=False)
        self._bar.update(max(0, round(100 * progress.done) - self._bar.n))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def train_in_terminal(request: Request) -> None:
    terminal = Terminal()
    try:
        train(request, terminal)
    finally:
        terminal.close()


def run(args: Namespace) -> None:
    train_in_terminal(
        Request(
            train=args.train,
            out=args.out,
            valid=args.valid,
            minutes=args.minutes,
            epochs=args.epochs,
            seed=args.seed,
            bag=not args.no_bag,
            init=args.init,
            encoding=args.encoding,
            device=args.device,
            fairseq_flags=args.fairseq_flags,
            started=args.started,
        )
    )
