"""`bow-fairseq export`."""

import sys
from argparse import Namespace
from pathlib import Path

from ..files.privacy import withheld_from, withhold
from ..storage.export import export


def run(args: Namespace) -> None:
    withhold(
        withheld_from([*filter(Path.exists, args.checkpoints), *args.data.glob("dict.*")], args.out)
    )
    export(args.checkpoints, args.data, args.out, args.subwords)
    reads = "raw text" if args.subwords else "text that is tokenised as its training data was"
    print(f"Wrote the model to {args.out}. It translates {reads}.", file=sys.stderr)
