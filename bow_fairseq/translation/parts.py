"""Which stretches of a line a model is given, one at a time, and how it reads each."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ..memory.glossary import Term
from ..storage.model_folder import Model
from ..text.case import from_capitals, from_title
from ..text.conventions import ending_of
from ..text.invisible import visible, visible_places
from ..text.literals import Kind, Literal, closes, paired_tags
from ..text.sentences import Span, halved, sentence_spans
from ..text.slots import replaced

LONGEST_SPELLED = 40  # characters of a literal that a model without slots reads and writes
_FAMILIAR_LENGTHS = (16, 256)  # the bounds to which a model's own figure is held
_PARAGRAPH = 56  # tokens; a corpus with such lines is taken to have several sentences in them
_SHADOWED = re.compile("（+|）+|Ẋ+")


class Sentence(NamedTuple):
    text: str  # as the user wrote it
    read: str  # without invisible characters, and in the usual case
    literals: tuple[Literal, ...] = ()  # placed in `read`
    tags: frozenset[str] = frozenset()  # those that its line closes
    capitals: bool = False
    has_words: bool = True
    terms: tuple[Term, ...] = ()  # placed in `read`, each with a translation

    def with_terms(self, terms: Sequence[Term]) -> "Sentence":
        """One that stays untranslated is a name. A term takes in the literals that it holds."""
        if not terms:
            return self
        seen = visible(self.text)
        written = seen if len(seen) == len(self.read) else self.read  # in the user's own case
        names = [
            Literal(Kind.NAME, written[at.start : at.end], at.start)
            for at, translation in terms
            if translation is None
        ]
        outside = [
            each
            for each in self.literals
            if not any(at.start <= each.start < at.end for at, _ in terms)
        ]
        literals = tuple(sorted(names + outside, key=lambda each: each.start))
        return self._replace(literals=literals, terms=tuple(t for t in terms if t.translation))


class Cutter:
    """A model omits much of an input with more sentences, or more tokens, than it is used to."""

    def __init__(self, model: Model) -> None:
        self._source, self._conventions = model.source, model.working_conventions
        least, most = _FAMILIAR_LENGTHS
        self._familiar = min(max(int(model.network.familiar_length), least), most)
        untried = model.whole_lines is None
        self._whole_lines = self._familiar >= _PARAGRAPH if untried else model.whole_lines

    def __call__(self, line: str) -> list[tuple[int, Sentence]]:
        """Each part, and where it starts in `line`."""
        seen = visible(line, self._source.word_breaks)
        literals, tags = self._conventions.literals_in(seen, self._source), paired_tags(seen)
        places: Sequence[int] = range(len(line))
        if len(seen) < len(line):
            places = visible_places(line, self._source.word_breaks)
        starts, found = [each.start for each in literals], []
        for start, end in self._spans(seen, literals):
            inside = literals[bisect_left(starts, start) : bisect_left(starts, end)]
            own = [each._replace(start=each.start - start) for each in inside]
            written = line[places[start] : places[end - 1] + 1]
            found.append((places[start], self._read(written, seen[start:end], own, tags)))
        return found

    def _spans(self, seen: str, literals: Sequence[Literal]) -> list[Span]:
        shadow = replaced(seen, literals, list(map(_shadow, literals)))
        spans = sentence_spans(shadow, self._source.knows)

        @cache
        def length(text: str) -> int:
            return len(self._source.split(_SHADOWED.sub(" x ", text) if literals else text))

        if self._whole_lines and len(spans) > 1 and length(shadow) <= self._familiar:
            spans = [(spans[0][0], spans[-1][1])]
        # Cutting inside a sentence costs more, so only a very long one is halved.
        most = 2 * self._familiar
        parts: list[Span] = []
        uncut = {place for each in literals for place in range(each.start + 1, each.end)}
        for span in spans:
            for start, end in halved(shadow, span, lambda text: length(text) <= most):
                parts.append((parts.pop()[0] if start in uncut else start, end))
        return parts

    def _read(
        self, text: str, seen: str, literals: list[Literal], tags: frozenset[str]
    ) -> Sentence:
        words = replaced(seen, literals, [""] * len(literals))
        if not any(map(str.isalpha, words)):
            return Sentence(text, seen, tuple(literals), has_words=False)
        usual = from_capitals(seen, literals, self._source) if words.isupper() else seen
        read = from_title(seen, literals, self._source) if usual == seen else usual
        name, written = ending_of(seen) or ("", "")
        start = len(seen) - len(written)
        if name in self._conventions.endings and not (literals and literals[-1].end > start):
            literals.append(Literal(Kind.ENDING, written, start))
        return Sentence(text, read, tuple(literals), tags, capitals=usual != seen)


def _shadow(literal: Literal) -> str:
    """As long, with no sentence's end in it. Closing tags and emoji cling to what they follow."""
    if closes(literal) or literal.kind == Kind.EMOJI:
        return "）" * len(literal.text)
    if literal.kind == Kind.NUMBER:
        return literal.text
    return ("（" if literal.kind == Kind.TAG else "Ẋ") * len(literal.text)
