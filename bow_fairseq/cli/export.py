"""`bow-fairseq export`."""

import sys
from argparse import Namespace

from ..workflows.export import export


def run(args: Namespace) -> None:
    export(args.checkpoints, args.data, args.out, args.subwords)
    reads = "raw text" if args.subwords else "text that is tokenised as its training data was"
    print(f"Wrote the model to {args.out}. It translates {reads}.", file=sys.stderr)
