"""One language's way from text to a network's indices and back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..symbols import EOS, UNK
from .scripts import is_unspaced
from .slots import SLOTS
from .subwords import WORD_START, Subwords
from .vocabulary import Vocabulary

_BREAKS_A_LINE = re.compile("[\0\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
BYTE = re.compile("<0x([0-9A-F]{2})>")
_LATER_BYTE = re.compile("<0x[89AB][0-9A-F]>")  # of a character that is spelled in UTF-8


def on_one_line(text: str) -> str:
    return _BREAKS_A_LINE.sub(" ", text)


class Word(NamedTuple):
    text: str
    tokens: slice


@dataclass(frozen=True)
class Tokenizer:
    vocabulary: Vocabulary
    subwords: Subwords | None  # without them, tokens are what white space separates
    word_breaks: bool = False  # learned with the zero-width spaces of Khmer and its like

    def split(self, text: str) -> list[str]:
        """Every character counts, as it must in a target."""
        return self.subwords.split(text) if self.subwords else text.split()

    def encode(self, text: str) -> list[int]:
        """As a network reads it: indices, and end-of-sentence."""
        return [*self.vocabulary.indices(self.split(text)), EOS]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where each token of `split` stands in `text` as it was written, not as it is folded."""
        if self.subwords:
            return self.subwords.spans(text)
        return [word.span() for word in re.finditer(r"\S+", text)]

    def knows(self, word: str) -> bool:
        """True if `word` is one token, and so was common in training."""
        tokens = self.split(word)
        return len(tokens) == 1 and self.vocabulary.indices(tokens) != [UNK]

    def rarity(self, word: str) -> tuple[int, int]:
        """Less for a commoner word: subwords and dictionaries are both ordered by frequency."""
        indices = self.vocabulary.indices(self.split(word))
        return len(indices) + len(word) * (UNK in indices), sum(indices)

    def has(self, character: str) -> bool:
        """False if it would be spelled in bytes, or is in no token."""
        tokens = self.split(character)
        return not any(map(BYTE.fullmatch, tokens)) and self.alphabet.issuperset("".join(tokens))

    @cached_property
    def alphabet(self) -> frozenset[str]:
        own = self.vocabulary.symbols[UNK + 1 :]
        return frozenset(" ".join(t for t in own if not BYTE.fullmatch(t) and t not in SLOTS) + " ")

    @cached_property
    def has_slots(self) -> bool:
        return UNK not in self.vocabulary.indices(SLOTS)

    def join(self, tokens: Sequence[str]) -> str:
        """The text of `tokens`, always on one line."""
        text = self.subwords.join(tokens) if self.subwords else " ".join(tokens)
        return on_one_line(text).strip()

    def words(self, tokens: Sequence[str]) -> list[Word]:
        """Group tokens into words. Punctuation, and each piece of unspaced text, stands alone."""
        starts = [i for i in range(len(tokens)) if i == 0 or self._begins_word(tokens, i)]
        spans = map(slice, starts, [*starts[1:], len(tokens)])
        return [Word(self.join(tokens[span]), span) for span in spans]

    def _begins_word(self, tokens: Sequence[str], i: int) -> bool:
        before, token = tokens[i - 1], tokens[i]
        if not self.subwords:
            return True
        if before == WORD_START or _LATER_BYTE.fullmatch(token):
            return False
        return any(not edge.isalnum() or is_unspaced(edge) for edge in (before[-1], token[0]))
