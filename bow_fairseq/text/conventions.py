"""What a corpus does with numbers, names and a line's last sign, and so which are literals."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import regex

from .literals import LETTER, Kind, Literal, find_literals
from .numbers import forms_of
from .scripts import main_script, script_of
from .slots import replaced
from .tokenizer import Tokenizer

COLON, ELLIPSIS = "colon", "ellipsis"
_ENDING = re.compile(rf"(?:(?P<{COLON}>[:：])|(?P<{ELLIPSIS}>\.{{3,6}}|…{{1,2}}))$")
_LATIN = regex.compile(r"\p{Latin}[\p{Latin}\p{M}\d]*+(?:[ '’.-][\p{Latin}\p{M}\d]++)*+")
_WORD_OR_SIGN = regex.compile(rf"(?P<word>{LETTER}++)|\X", regex.V1)
_CAPITALISED = regex.compile(r"(?<=[\p{L},] )\p{Lu}\p{Ll}{2,}+(?![\w'’-])")
_LETTERS_A_STRANGE_PIECE = 2.2
_PUNCTUATION = frozenset(".,;:!?'\"()。、「」『』《》【】¿¡„‚")  # each language has its own


def ending_of(text: str) -> tuple[str, str] | None:
    """Its name, and how it is written."""
    found = _ENDING.search(text[-6:])
    return (str(found.lastgroup), found[0]) if found else None


@dataclass(frozen=True)
class Conventions:
    source_script: str = "LATIN"
    target_script: str = "LATIN"
    letters: str | None = None  # all that the sources had, in lower case, if that is known
    swaps_marks: bool = False  # 2.5 becomes 2,5, or the other way round
    # Numbers that are often written out, with the words for them. None if that is not known.
    number_words: Mapping[str, Sequence[str]] | None = None
    translated_names: Collection[str] = ()  # Latin words in another script's text
    endings: Mapping[str, str] = field(default_factory=dict)  # those kept, with their spellings
    copies_names: bool = False  # a rare word with a capital, inside a sentence, mostly stays

    @classmethod
    def guessed(cls, source: Tokenizer, target: Tokenizer) -> "Conventions":
        """For a model of whose corpus only the dictionaries are left."""
        sides = (
            [each for each in side.vocabulary.symbols if each[0] != "<"]
            for side in (source, target)
        )
        scripts = [main_script(symbols) for symbols in sides]
        names = [each.removeprefix("▁") for each in source.vocabulary.symbols if each[-1].isascii()]
        return cls(scripts[0], scripts[1], translated_names=frozenset(names))

    @cached_property
    def _letters(self) -> frozenset[str]:
        return frozenset(self.letters or "")

    def may_be_written_out(self, literal: Literal) -> bool:
        if literal.kind != Kind.NUMBER:
            return False
        if self.number_words is None:  # as hours and days are
            return len(literal.text) < 3 and literal.text.isdigit() and int(literal.text) <= 31
        return literal.text in self.number_words

    def forms_of(self, literal: Literal) -> tuple[str | None, str | None]:
        if literal.kind == Kind.ENDING:
            return None, self.endings[COLON if literal.text in ":：" else ELLIPSIS]
        if literal.kind != Kind.NUMBER:
            return literal.text, None
        return forms_of(literal.text, self.swaps_marks, self.target_script == "CJK")

    def literals_in(self, source: str, tokenizer: Tokenizer | None = None) -> list[Literal]:
        """In order. With the source's `tokenizer`, also what it cannot read."""
        literals = find_literals(source)
        if self.source_script != "LATIN":
            literals = _joined(literals, self._names(_blanked(source, literals)))
        if tokenizer and not tokenizer.alphabet.issuperset(source):
            literals = _joined(literals, self._unread(_blanked(source, literals), tokenizer))
        if tokenizer and self.copies_names:
            words = capitalised_words(_blanked(source, literals))
            literals = _joined(
                literals, (each for each in words if _is_strange(each.text, tokenizer))
            )
        return literals

    def _names(self, text: str) -> Iterator[Literal]:
        for found in _LATIN.finditer(text):
            if len(found[0]) > 1 and found[0] not in self.translated_names:
                yield Literal(Kind.NAME, found[0], found.start())

    def _unread(self, text: str, tokenizer: Tokenizer) -> Iterator[Literal]:
        """A word with a new letter is kept whole, and new signs in a row as one."""
        run: Literal | None = None
        for found in _WORD_OR_SIGN.finditer(text):
            folded = unicodedata.normalize("NFKC", found[0])
            if tokenizer.alphabet.issuperset(folded) or not any(
                self._is_new(each, tokenizer) for each in folded
            ):
                continue
            kind = Kind.NAME if found[0][0].isalpha() else Kind.SIGN
            if run and (run.kind, run.end) == (kind, found.start()):
                run = run._replace(text=run.text + found[0])
                continue
            yield from filter(None, [run])
            run = Literal(kind, found[0], found.start())
        yield from filter(None, [run])

    def _is_new(self, character: str, tokenizer: Tokenizer) -> bool:
        category = unicodedata.category(character)
        if category[0] in "ZCN" or category in ("Pi", "Pf", "Pd") or character in _PUNCTUATION:
            return False
        if category[0] in "LM":
            usual = category[0] == "M" or script_of(character) == self.source_script
            if character.lower() in self._letters or (self.letters is None and usual):
                return False
        return not (tokenizer.has(character) or tokenizer.has(character.lower()))


def capitalised_words(text: str) -> Iterator[Literal]:
    """Those that begin no sentence."""
    for found in _CAPITALISED.finditer(text) if not text[1:].islower() else ():
        yield Literal(Kind.NAME, found[0], found.start())


def _is_strange(word: str, tokenizer: Tokenizer) -> bool:
    """A new word of the language itself is made of longer pieces."""
    pieces = min(len(tokenizer.split(each)) for each in (word, word.lower()))
    return pieces > 2 and len(word) <= _LETTERS_A_STRANGE_PIECE * pieces


def _blanked(text: str, literals: Sequence[Literal]) -> str:
    return replaced(text, literals, ["\n" * len(each.text) for each in literals])


def _joined(literals: list[Literal], more: Iterator[Literal]) -> list[Literal]:
    return sorted([*literals, *more], key=lambda literal: literal.start)
