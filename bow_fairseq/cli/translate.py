"""`bow-fairseq translate`."""

import gzip
import json
import os
import stat
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..atomic import replacing
from ..text.nist import has_set_suffix, read_segments
from ..text.reading import STANDARD_INPUT, read_lines
from ..text.streaming import windows, with_pauses
from ..workflows.translation import Translation
from ..workflows.translator import Translator
from .destinations import check_destinations

LINES_PICTURED = 200
PARTS_PICTURED = 10
# JSON may leave these bare, but some readers break lines at them.
_ESCAPE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def run(args: Namespace) -> None:
    check_destinations([args.output, args.html], [args.input])
    translator = Translator.load(args.model, args.device, fast=args.fast)
    pictured: list[Translation] = []
    total = 0
    with _writing(args.output) as output:
        for window in windows(_lines(args.input, args.encoding)):
            room = LINES_PICTURED - len(pictured) if args.html else 0
            explained = args.json or room > 0
            results = translator.analyse(
                window, beam=args.beam, nbest=args.nbest, explained=explained
            )
            output.writelines(_format(result, args) + "\n" for result in results)
            output.flush()
            pictured += results[:room]
            total += len(results)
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


@contextmanager
def _writing(path: Path) -> Iterator[IO[str]]:
    if str(path) == "-":
        yield sys.stdout
        return
    opener = gzip.open if path.suffix == ".gz" else open
    with replacing(path) as draft, opener(draft, "wt", encoding="utf-8", newline="\n") as file:
        yield file


def _format(result: Translation, args: Namespace) -> str:
    if args.json:
        return json.dumps(result.as_json(), ensure_ascii=False).translate(_ESCAPE_BREAKS)
    if args.nbest > 1:
        return "\t".join(alternative.text.replace("\t", " ") for alternative in result.nbest)
    return result.text
