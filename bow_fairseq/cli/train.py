"""`bow-fairseq train`, and its progress bar."""

import sys
import tempfile
import threading
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..formats.corpus import Corpus
from ..training.clock import Clock
from ..training.progress import Progress
from ..training.single import run_stage
from ..training.stage import Stage
from .files import opening_corpora, say

_SECONDS_BETWEEN_LOGGED_BARS = 30


class Terminal:
    def __init__(self) -> None:
        self._bar: Any = None
        tqdm.set_lock(threading.RLock())  # its own starts a helper process

    def show(self, progress: Progress) -> None:
        if progress.message:
            self.close()
            say(progress.message)
        elif progress.done < 1 or self._bar is not None:
            self._draw(progress)

    def _draw(self, progress: Progress) -> None:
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


def run(args: Namespace) -> None:
    with (
        opening_corpora(args.encoding, args.languages) as corpus_of,
        tempfile.TemporaryDirectory() as scratch,
        closing(Terminal()) as terminal,
    ):
        lines = args.monolingual and Corpus.of_lines(args.monolingual, args.encoding, Path(scratch))
        stage = Stage(
            train=corpus_of(args.train),
            out=args.out,
            valid=args.valid and corpus_of(args.valid),
            monolingual=lines,
            init=args.init,
            clock=Clock(args.minutes, args.started),
            epochs=args.epochs,
            seed=args.seed,
            bag=not args.no_bag,
            memory=not args.no_memory,
            device=args.device,
            fairseq_flags=args.fairseq_flags,
        )
        run_stage(stage, args.threads, terminal.show)
