"""`bow-fairseq variants train`."""

import sys
from argparse import Namespace
from contextlib import closing

from ...training.systems import train_system
from ..files import opening_corpora
from ..train import Terminal
from .standings import standings

_PASSED_ON = ("engines", "minutes", "epochs", "seed", "aligner", "device", "threads")


def run(args: Namespace) -> None:
    with (
        opening_corpora(args.encoding, args.languages) as corpus_of,
        closing(Terminal()) as terminal,
    ):
        selector = train_system(
            {name: corpus_of([paths]) for name, paths in args.variants.items()},
            corpus_of(args.valid),
            args.out,
            merged=not args.no_merged,
            progress=terminal.show,
            **{name: getattr(args, name) for name in _PASSED_ON},
        )
    print(standings(selector.tuning))
    print(f"The system is in {args.out}, and each engine's model in engines/", file=sys.stderr)
