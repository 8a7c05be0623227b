"""A glossary: finding its terms in a source, and their translations, however inflected."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from ..text.literals import LETTER, Kind, Literal
from ..text.subwords import WORD_START
from ..text.tokenizer import Tokenizer
from .texts import plain

_UNIT = regex.compile(rf"{LETTER}++|\X", regex.V1)  # a word, a sign, or a character of Chinese
_MARKS = regex.compile(r"(?<=\p{Latin})\p{M}+")
_SHORTEST_INFLECTED = 4  # letters; a shorter word with an ending is often another word
_LONGEST_ENDING = 2
_USUAL_ENDING = 0.6  # of the commonest one's count


class Term(NamedTuple):
    literal: Literal  # as the source has it
    translation: str | None  # None if it stays as it is


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _units(text: str) -> list[regex.Match[str]]:
    return [unit for unit in _UNIT.finditer(text) if not unit[0].isspace()]


def _usual_endings(tokenizer: Tokenizer) -> list[str]:
    """Those that most often make one word of the dictionary into another, as English's s."""
    symbols = tokenizer.vocabulary.symbols
    words = {each for each in symbols if each.startswith(WORD_START) or not tokenizer.subwords}
    counts = Counter(
        word[-size:]
        for word in words
        for size in range(1, _LONGEST_ENDING + 1)
        if len(word) - size > _SHORTEST_INFLECTED and word[:-size] in words
    )
    most = max(counts.values(), default=0)
    return [ending for ending, count in counts.most_common() if count >= _USUAL_ENDING * most]


class Glossary:
    def __init__(self, entries: Iterable[tuple[str, str]], source: Tokenizer) -> None:
        """An entry with no translation, or with itself, stays untranslated. The last one wins."""
        self._translations: dict[tuple[str, ...], str | None] = {}
        for term, translation in (map(plain, entry) for entry in entries):
            if key := tuple(_folded(unit[0]) for unit in _units(term)):
                self._translations[key] = translation if translation not in ("", term) else None
        self._sizes = sorted({len(key) for key in self._translations}, reverse=True)
        self._endings = _usual_endings(source) if self._translations else []

    def terms_in(self, text: str, literals: Sequence[Literal]) -> list[Term]:
        """In order. The longest wins, and none cuts into a literal."""
        if not self._sizes:
            return []
        units = _units(text)
        keys = [_folded(unit[0]) for unit in units]
        found = []
        for size in self._sizes:
            for first in range(len(units) - size + 1):
                for key in self._readings(keys[first : first + size]):
                    start, end = units[first].start(), units[first + size - 1].end()
                    found.append(
                        Term(Literal(Kind.TERM, text[start:end], start), self._translations[key])
                    )
                    break
        terms: list[Term] = []
        for term in sorted(found, key=lambda term: -len(term.literal.text)):
            if not any(_overlap(term.literal, each.literal) for each in terms) and all(
                _may_hold(term.literal, each) for each in literals if _overlap(term.literal, each)
            ):
                terms.append(term)
        return sorted(terms, key=lambda term: term.literal.start)

    def _readings(self, keys: list[str]) -> Iterator[tuple[str, ...]]:
        *before, last = keys
        stems = [last.removesuffix(each) for each in self._endings]
        stems = [last, *(stem for stem in stems if len(stem) >= _SHORTEST_INFLECTED)]
        return (key for stem in stems if (key := (*before, stem)) in self._translations)


def _overlap(one: Literal, other: Literal) -> bool:
    return one.start < other.end and other.start < one.end


def _may_hold(term: Literal, literal: Literal) -> bool:
    """`Windows 11` holds a number and `macOS` looks like code, but `%s` is no term `s`."""
    return term.start <= literal.start and literal.end <= term.end


def _skeleton(text: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFD", _folded(text)))


def is_used(translation: str, text: str) -> bool:
    """True if `text` has each of its words, with any ending, umlaut or compound around it."""
    said = _skeleton(text)
    for word in _skeleton(translation).split():
        stem = word[: max(_SHORTEST_INFLECTED, len(word) - _LONGEST_ENDING)]
        if len(word) >= _SHORTEST_INFLECTED or not word.isascii():
            if stem not in said:
                return False
        elif not regex.search(rf"(?<![a-z]){regex.escape(word)}|{regex.escape(word)}\b", said):
            return False
    return True
