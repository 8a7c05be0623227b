"""`bow-fairseq variants train`."""

import sys
from argparse import Namespace
from contextlib import closing

from ...workflows.training.monitor import Progress
from ...workflows.variants.training import train_system
from ..train import Terminal
from .standings import standings

_PASSED_ON = ("engines", "minutes", "epochs", "seed", "aligner", "encoding", "device")


def run(args: Namespace) -> None:
    with closing(Terminal()) as terminal:
        selector = train_system(
            args.variants,
            args.valid,
            args.out,
            merged=not args.no_merged,
            show=lambda done: terminal.show(Progress(done)),
            **{name: getattr(args, name) for name in _PASSED_ON},
        )
    print(standings(selector.tuning))
    print(f"The system is in {args.out}, and each engine's model in engines/", file=sys.stderr)
