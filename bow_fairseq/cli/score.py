"""`bow-fairseq score`."""

import json
from argparse import Namespace

from ..evaluation.outputs import Outputs
from ..evaluation.verdict import Verdict
from .columns import as_columns
from .destinations import check_destinations


def run(args: Namespace) -> None:
    check_destinations([args.html], [*args.hypotheses, *args.ref, args.source])
    outputs = Outputs.read(args.hypotheses, args.ref, args.source, args.encoding)
    verdict = Verdict(outputs, args.lowercase, args.tokenize)
    if args.html:
        from ..evaluation.report import write_report

        write_report(verdict, args.html)
    print(json.dumps(verdict.rows, indent=2) if args.json else as_text(verdict))


def as_text(verdict: Verdict) -> str:
    return "\n".join([as_columns(verdict.table()), "", *verdict.notes()])
