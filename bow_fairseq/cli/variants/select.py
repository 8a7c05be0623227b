"""`bow-fairseq variants select`."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ...selection.selector import Selector
from ...text.nist import has_set_suffix, read_segments
from ...text.reading import aligned, read_lines
from ..destinations import check_destinations, json_line, writing
from ..tally import Tally

_LINES_AT_ONCE = 1024


def run(args: Namespace) -> None:
    engines = [name for name, _ in args.engine]
    paths = [args.input, *(Path(path) for _, path in args.engine)]
    check_destinations([args.output], paths)
    selector, tally = Selector.load(args.selector), Tally()
    selector.check(engines, args.rule)
    if all(path.is_file() for path in paths):  # a missing line shifts all that follow it
        deque(_rows(paths, args.encoding), 0)
    rows = _rows(paths, args.encoding)
    with writing(args.output) as output:
        while window := list(islice(rows, _LINES_AT_ONCE)):
            sources, *texts = zip(*window, strict=True)
            outputs = dict(zip(engines, texts, strict=True))
            decisions = selector.select(sources, outputs, rule=args.rule, explained=args.json)
            for source, each in zip(sources, decisions, strict=True):
                record = {"source": source, "translation": each.text, **each.as_json()}
                print(json_line(record) if args.json else each.text, file=output)
            tally.add(decisions)
    tally.report()


def _rows(paths: Sequence[Path], encoding: str) -> Iterator[tuple[str, ...]]:
    read_source = read_segments if has_set_suffix(paths[0]) else read_lines
    outputs = (read_lines(path, encoding) for path in paths[1:])
    return aligned(paths, [read_source(paths[0], encoding), *outputs])
