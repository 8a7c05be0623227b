"""`bow-fairseq variants fit`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from ...errors import UserError
from ...files.folders import require_vacant
from ...files.privacy import withheld_from, withhold
from ...files.reading import require_equal_counts
from ...formats.corpus import Corpus
from ...variants.fitting import fit_selector
from ..files import opening_corpora
from .outputs import engines_lines
from .standings import standings


def run(args: Namespace) -> None:
    require_vacant(args.out)
    with opening_corpora(args.encoding, args.languages) as corpus_of:
        corpora = {name: corpus_of([paths]) for name, paths in args.variants.items()}
        withhold(withheld_from(Corpus.joined(corpora.values()).paths, args.out))
        valid = list(corpus_of(args.valid).texts())
        selector = fit_selector(
            {name: corpus.texts() for name, corpus in corpora.items()},
            valid,
            _outputs(args, len(valid)),
            aligner=args.aligner,
            threads=args.threads or os.cpu_count() or 1,
        )
    selector.save(args.out)
    print(standings(selector.tuning))
    print(f"Wrote the selector to {args.out}", file=sys.stderr)


def _outputs(args: Namespace, count: int) -> dict[str, dict[str, list[str]]]:
    outputs: dict[str, dict[str, list[str]]] = {}
    for variant, engine, path in args.engine:
        if engine in outputs.setdefault(variant, {}):
            raise UserError(f"two engines are named {engine}; rename one")
        lines = outputs[variant][engine] = list(engines_lines(Path(path), args.encoding))
        require_equal_counts([(args.valid[0][0], count), (Path(path), len(lines))])
    return outputs
