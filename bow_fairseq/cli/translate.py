"""`bow-fairseq translate`."""

from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ..errors import UserError
from ..files.reading import is_live, read_document
from ..files.streaming import windows, with_pauses
from ..files.writing import writing, writing_bytes
from ..formats.documents import Document
from ..formats.kinds import LINES, drafter_of, format_of
from ..formats.reading import Filled
from ..translation.results import Translation
from ..translation.translator import Translator, load_model
from ..translation.whole_documents import opened
from ..translation.wording import Wording
from .files import guard, json_line, opening_corpora, say
from .tally import Tally

LINES_PICTURED = 200
PARTS_PICTURED = 10
_LINES_NAMED = 20


def run(args: Namespace) -> None:
    guard([args.output, args.html], [args.input])
    translate = _translate_document if drafter_of(args.input) else _translate_lines
    seen = _Seen(LINES_PICTURED if args.html else 0)
    translate(translator_for(args, [args.output, args.html]), args, seen)
    seen.tally.report()
    if seen.warned:
        say(
            f"{seen.warned:,} line(s) could not keep every literal or term, from line "
            f"{seen.first_warned:,} on; --json has them under `warnings`"
        )
    if args.html:
        write_pictures(args.html, seen.pictured, seen.total)


def translator_for(args: Namespace, outputs: Sequence[Path | None]) -> Translator:
    """With the user's wording, which `outputs` must neither replace nor expose."""
    model = load_model(args.model, not args.no_memory, args.languages)
    with opening_corpora(args.encoding, model.languages) as corpus_of:
        memory = corpus_of(args.memory or ())
        glossary = corpus_of([[args.glossary]] if args.glossary else (), lone_cells=True)
        guard(
            outputs, [*memory.paths, *glossary.paths, args.model if args.model.is_file() else None]
        )
        deque(memory.counted(say), maxlen=0)
        wording_for = partial(Wording, pairs=memory, glossary=list(glossary.texts()))
        return Translator(model, args.device, args.fast, args.rule, wording_for)


def _translate_lines(translator: Translator, args: Namespace, seen: "_Seen") -> None:
    if format_of(args.output) != LINES and (args.json or args.nbest > 1):
        raise UserError(f"{args.output} would be a NIST set, which holds no --json or --nbest")
    document, live = Document.open(args.input, args.encoding), is_live(args.input)
    write = document.writer_for(args.output)
    segments = with_pauses(document.segments()) if live else document.segments()
    with writing(args.output) as output:
        for line in write(_translated(translator, segments, args, seen)):
            print(line, file=output, flush=live)


def _translate_document(translator: Translator, args: Namespace, seen: "_Seen") -> None:
    """With --json or --nbest, its texts are given back as lines."""
    as_lines = args.json or args.nbest > 1
    if drafter_of(args.output) not in (None, None if as_lines else drafter_of(args.input)):
        raise UserError(f"{args.output} would not hold what its name says; give it another suffix")
    draft, translator = opened(read_document(args.input), args.input, translator, args.encoding)
    lines = list(_translated(translator, draft.texts, args, seen))
    filled = (
        Filled("".join(f"{line}\n" for line in lines).encode()) if as_lines else draft.filled(lines)
    )
    with writing_bytes(args.output) as output:
        output.write(filled.content)
    say(f"Translated {len(lines):,} texts, with {len(draft.known):,} of the file's own as a memory")
    if filled.unfilled:
        places = ", ".join(map(str, filled.unfilled[:_LINES_NAMED]))
        say(
            f"{len(filled.unfilled):,} are left as they were, since their translations would "
            f"break the file; at lines {places}"
        )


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
