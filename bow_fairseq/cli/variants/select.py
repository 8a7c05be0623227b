"""`bow-fairseq variants select`."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ...errors import UserError
from ...files.reading import aligned, can_reread
from ...files.writing import writing
from ...formats.documents import Document
from ...formats.kinds import LINES, format_of
from ...variants.selector import Selector
from ..files import guard, json_line
from ..tally import Tally
from .outputs import engines_lines

_LINES_AT_ONCE = 1024

Rows = Iterator[tuple[str, ...]]


def run(args: Namespace) -> None:
    paths = [args.input, *(Path(path) for _, path in args.engine)]
    guard([args.output], paths)
    if args.json and format_of(args.output) != LINES:
        raise UserError(f"{args.output} would be a NIST set, which holds no --json")
    selector, tally = Selector.load(args.selector), Tally()
    selector.check([name for name, _ in args.engine], args.rule)
    if all(map(can_reread, paths)):  # a missing line shifts all that follow it
        deque(_rows(paths, args.encoding)[1], 0)
    source, rows = _rows(paths, args.encoding)
    write = source.writer_for(args.output)
    with writing(args.output) as output:
        output.writelines(f"{line}\n" for line in write(_selected(selector, rows, args, tally)))
    tally.report()


def _rows(paths: Sequence[Path], encoding: str) -> tuple[Document, Rows]:
    source = Document.open(paths[0], encoding)
    outputs = (engines_lines(path, encoding, source) for path in paths[1:])
    return source, aligned(paths, [source.segments(), *outputs])


def _selected(selector: Selector, rows: Rows, args: Namespace, tally: Tally) -> Iterator[str]:
    while window := list(islice(rows, _LINES_AT_ONCE)):
        sources, *texts = zip(*window, strict=True)
        outputs = {name: own for (name, _), own in zip(args.engine, texts, strict=True)}
        decisions = selector.select(sources, outputs, rule=args.rule, explained=args.json)
        tally.add(decisions)
        for source, each in zip(sources, decisions, strict=True):
            record = {"source": source, "translation": each.text, **each.as_json()}
            yield json_line(record) if args.json else each.text
