"""`bow-fairseq score`."""

import json
import sys
from argparse import Namespace

from ..evaluation.outputs import Outputs
from ..evaluation.verdict import Verdict
from ..files.reading import STANDARD_STREAM, descriptor_named
from .columns import as_columns
from .files import guard


def run(args: Namespace) -> None:
    # A page that is sent to standard output has it to itself.
    piped = args.html and (args.html == STANDARD_STREAM or descriptor_named(args.html) == 1)
    guard(
        [args.html, None if piped and not args.json else STANDARD_STREAM],
        [*args.hypotheses, *args.ref, args.source],
    )
    outputs = Outputs.read(args.hypotheses, args.ref, args.source, args.encoding)
    verdict = Verdict(outputs, args.lowercase, args.tokenize)
    if args.html:
        from ..evaluation.report import write_report

        write_report(verdict, args.html)
    text = json.dumps(verdict.rows, indent=2) if args.json else as_text(verdict)
    print(text, file=sys.stderr if piped else sys.stdout)


def as_text(verdict: Verdict) -> str:
    return "\n".join([as_columns(verdict.table()), "", *verdict.notes()])
