"""When a stored translation can be given back whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ..formats.corpus import Pair
from ..text.conventions import Conventions
from ..text.literals import Literal, takes_next_argument
from ..text.masking import answers_to
from ..text.scripts import plain_words
from ..text.slots import replaced
from .texts import Texts, keys_of, plain

_MOST_READ = 200  # of the pairs with one key


class Reused(NamedTuple):
    text: str
    pair: Pair


def percent_alike(source: str, other: str) -> int:
    """By edits of words and signs. Only the same text gets 100."""
    if plain(source) == plain(other):
        return 100
    words = (plain_words(plain(text)) for text in (source, other))
    return min(99, round(100 * Levenshtein.normalized_similarity(*words)))


class Lookup:
    """One source, ready to be sought in any memory."""

    def __init__(self, source: str, conventions: Conventions) -> None:
        self.source, self._conventions = plain(source), conventions
        self.literals = conventions.literals_in(self.source)
        self._keys = keys_of(self.source, self.literals)

    def _pairs(self, texts: Texts, kind: int) -> Iterator[Pair]:
        return (texts[row] for row in texts.rows_with(kind, self._keys[kind])[:_MOST_READ])

    def equals(self, texts: Texts) -> Iterator[Pair]:
        """The latest first."""
        return (pair for pair in self._pairs(texts, 0) if plain(pair.source) == self.source)

    def latest(self, memories: Sequence[Texts]) -> Reused | None:
        """The same source, or else one that differs only in literals that can be put right."""
        for texts in memories:
            for pair in self.equals(texts):
                return Reused(pair.target, pair)
        for texts in memories if self.literals else ():
            for pair in self._pairs(texts, 1):
                if text := self._with_own_literals(pair):
                    return Reused(text, pair)
        return None

    def _with_own_literals(self, pair: Pair) -> str | None:
        stored = self._conventions.literals_in(plain(pair.source))
        answers = dict(answers_to(stored, pair.target))
        changes: dict[Literal, str] = {}
        for old, new in zip(stored, self.literals, strict=True):
            if old.text == new.text:
                continue
            same, reformed = self._conventions.forms_of(new)
            # Two equal literals could have changed places.
            if (
                old not in answers
                or sum(each.text == old.text for each in stored) > 1
                and not takes_next_argument(old)
            ):
                return None
            preferred = (same, reformed) if answers[old].text == old.text else (reformed, same)
            changes[answers[old]] = preferred[0] or preferred[1] or new.text
        return replaced(pair.target, [*changes], [*changes.values()])


def commonest(pairs: Sequence[Pair]) -> Reused | None:
    """Of equally common translations, the first."""
    for text, _ in Counter(pair.target for pair in pairs).most_common(1):
        return Reused(text, next(pair for pair in pairs if pair.target == text))
    return None
