"""`bow-fairseq translate`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..errors import UserError
from ..files.reading import is_live
from ..files.streaming import windows, with_pauses
from ..files.writing import writing
from ..formats.documents import LINES, Document, format_of
from ..translation.results import Translation
from ..translation.translator import Translator
from .files import guard, json_line, opening_corpora, say
from .tally import Tally

LINES_PICTURED = 200
PARTS_PICTURED = 10


def run(args: Namespace) -> None:
    wording = [*chain(*args.memory or ()), args.glossary]
    guard(
        [args.output, args.html],
        [args.input, *wording, args.model if args.model.is_file() else None],
    )
    if format_of(args.output) != LINES and (args.json or args.nbest > 1):
        raise UserError(f"{args.output} would be a NIST set, which holds no --json or --nbest")
    with opening_corpora(args.encoding) as corpus_of:
        translator = Translator.load(
            args.model, args.device, fast=args.fast, rule=args.rule, glossary=args.glossary,
            memory=args.memory and corpus_of(args.memory), corpus_memory=not args.no_memory,
            encoding=args.encoding,
        )  # fmt: skip
    document, live = Document.open(args.input, args.encoding), is_live(args.input)
    write, seen = document.writer_for(args.output), _Seen(LINES_PICTURED if args.html else 0)
    segments = with_pauses(document.segments()) if live else document.segments()
    with writing(args.output) as output:
        for line in write(_translated(translator, segments, args, seen)):
            print(line, file=output, flush=live)
    seen.tally.report()
    if seen.warned:
        say(
            f"{seen.warned:,} line(s) could not keep every literal or term, from line "
            f"{seen.first_warned:,} on; --json has them under `warnings`"
        )
    if args.html:
        write_pictures(args.html, seen.pictured, seen.total)


class _Seen:
    """What is kept of the results, for the page and the closing remarks."""

    def __init__(self, room: int) -> None:
        self.room, self.total, self.tally = room, 0, Tally()
        self.pictured: list[Translation] = []
        self.warned = self.first_warned = 0

    def add(self, results: Sequence[Translation]) -> None:
        self.pictured += results[: self.room]
        self.room = max(0, self.room - len(results))
        for result in results:
            self.total += 1
            if result.warnings:
                self.warned, self.first_warned = self.warned + 1, self.first_warned or self.total
        self.tally.add(result.decision for result in results if result.decision)


def _translated(
    translator: Translator, segments: Iterable[str | None], args: Namespace, seen: _Seen
) -> Iterator[str]:
    for window in windows(segments):
        explained = args.json or seen.room > 0
        results = translator.analyse(
            window, beam=args.beam, lenpen=args.lenpen, nbest=args.nbest, explained=explained
        )
        seen.add(results)
        yield from (_format(result, args) for result in results)


def write_pictures(path: Path, translations: Sequence[Translation], total: int) -> None:
    from ..evaluation.pages import write_page

    write_page(
        path,
        "translations.jinja",
        translations=translations,
        total=total,
        parts_shown=PARTS_PICTURED,
    )


def _format(result: Translation, args: Namespace) -> str:
    if args.json:
        return json_line(result.as_json())
    if args.nbest > 1:
        return "\t".join(alternative.text.replace("\t", " ") for alternative in result.nbest)
    return result.text
