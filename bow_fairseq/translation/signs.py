"""The target's tokens with which a network could spell a literal of its own making."""

from functools import cached_property

import regex
import torch
from torch import Tensor

from ..text.literals import SLOT_MARKS
from ..text.slots import replaced
from ..text.tokenizer import BYTE, Tokenizer
from .keeping import Attempt, Strictness

# Banned in a guided search, unless the source has them outside its literals.
_SIGNS = [*map(regex.escape, "%{}$<>&@`\\_/"), r"\d", "--"]
_NEVER = rf"[{SLOT_MARKS}\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}\p{{RI}}\u20e3\ufdd1]|www"
_IN_A_BARE_SEARCH = r"[-:\ufffd]"


class Signs:
    def __init__(self, target: Tokenizer, device: torch.device) -> None:
        self._symbols, self._device = target.vocabulary.symbols, device

    @cached_property
    def _tokens(self) -> Tensor:
        """(signs, words), with a row each for the slots and the two last patterns."""
        texts = [_text_of(symbol) for symbol in self._symbols]
        patterns = map(regex.compile, [f"[{SLOT_MARKS}]", _NEVER, _IN_A_BARE_SEARCH, *_SIGNS])
        rows = [[pattern.search(text) is not None for text in texts] for pattern in patterns]
        return torch.tensor(rows, dtype=torch.float32, device=self._device)

    def banned(self, attempts: list[Attempt]) -> Tensor:
        chosen = [self._chosen(attempt) for attempt in attempts]
        return self._tokens.new_tensor(chosen) @ self._tokens > 0

    def _chosen(self, attempt: Attempt) -> list[bool]:
        if not attempt.strictness:
            return [True, *[False] * (2 + len(_SIGNS))]
        bare, sentence = attempt.strictness == Strictness.BARE, attempt.sentence
        words = replaced(sentence.read, sentence.literals, [" "] * len(sentence.literals))
        return [True, True, bare, *(bare or not regex.search(sign, words) for sign in _SIGNS)]


def _text_of(token: str) -> str:
    byte = BYTE.fullmatch(token)
    return bytes.fromhex(byte[1]).decode(errors="replace") if byte else token
