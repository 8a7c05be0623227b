"""`bow-fairseq variants fit`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from ...atomic import require_vacant
from ...errors import UserError
from ...selection.fitting import fit_selector
from ...text.reading import read_lines, read_pairs, require_equal_counts
from .standings import standings


def run(args: Namespace) -> None:
    require_vacant(args.out)
    valid = list(read_pairs(args.valid, args.encoding))
    outputs: dict[str, dict[str, list[str]]] = {}
    for variant, engine, path in args.engine:
        if engine in outputs.setdefault(variant, {}):
            raise UserError(f"two engines are named {engine}; rename one")
        lines = outputs[variant][engine] = list(read_lines(Path(path), args.encoding))
        require_equal_counts([(args.valid[0], len(valid)), (Path(path), len(lines))])
    corpora = {name: read_pairs(paths, args.encoding) for name, paths in args.variants.items()}
    threads = args.threads or os.cpu_count() or 1
    selector = fit_selector(corpora, valid, outputs, aligner=args.aligner, threads=threads)
    selector.save(args.out)
    print(standings(selector.tuning))
    print(f"Wrote the selector to {args.out}", file=sys.stderr)
