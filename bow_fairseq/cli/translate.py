"""`bow-fairseq translate`."""

import os
import stat
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..text.nist import has_set_suffix, read_segments
from ..text.reading import STANDARD_INPUT, read_lines
from ..text.streaming import windows, with_pauses
from ..workflows.translation import Translation
from ..workflows.translator import Translator
from .destinations import check_destinations, json_line, writing
from .tally import Tally

LINES_PICTURED = 200
PARTS_PICTURED = 10


def run(args: Namespace) -> None:
    check_destinations([args.output, args.html], [args.input])
    translator = Translator.load(args.model, args.device, fast=args.fast, rule=args.rule)
    pictured: list[Translation] = []
    total, tally = 0, Tally()
    with writing(args.output) as output:
        for window in windows(_lines(args.input, args.encoding)):
            room = LINES_PICTURED - len(pictured) if args.html else 0
            explained = args.json or room > 0
            results = translator.analyse(
                window, beam=args.beam, lenpen=args.lenpen, nbest=args.nbest, explained=explained
            )
            output.writelines(_format(result, args) + "\n" for result in results)
            output.flush()
            pictured += results[:room]
            total += len(results)
            tally.add(result.decision for result in results if result.decision)
    tally.report()
    if args.html:
        write_pictures(args.html, pictured, total)


def write_pictures(path: Path, translations: Sequence[Translation], total: int) -> None:
    from ..evaluation.pages import write_page

    write_page(
        path,
        "translations.jinja",
        translations=translations,
        total=total,
        parts_shown=PARTS_PICTURED,
    )


def _lines(path: Path, encoding: str) -> Iterable[str | None]:
    if has_set_suffix(path):
        return read_segments(path, encoding)
    status = os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat()
    lines = read_lines(path, encoding)
    return lines if stat.S_ISREG(status.st_mode) else with_pauses(lines)


def _format(result: Translation, args: Namespace) -> str:
    if args.json:
        return json_line(result.as_json())
    if args.nbest > 1:
        return "\t".join(alternative.text.replace("\t", " ") for alternative in result.nbest)
    return result.text
