"""fairseq's dictionary files, read and written without fairseq."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import UserError
from ..files.reading import read_lines
from ..symbols import SPECIAL_SYMBOLS, UNK


def fingerprint(symbols: Sequence[str]) -> str:
    """Tells dictionaries apart by their symbols and order; counts do not matter."""
    return hashlib.sha256("\n".join(symbols).encode()).hexdigest()


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.symbols = [*SPECIAL_SYMBOLS, *words]
        # Text that spells a special symbol must not act as one.
        self._indices = {word: index for index, word in enumerate(self.symbols) if index > UNK}

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        words = []
        for number, line in enumerate(read_lines(path), 1):
            word, _, count = line.removesuffix(" #fairseq:overwrite").rstrip().rpartition(" ")
            if not word or not count.lstrip("-").isdigit():
                raise UserError(f"{path}, line {number}: expected a word, a space and a count")
            words.append(word)
        return cls(words)

    def save(self, path: Path) -> None:
        lines = (f"{word} 1\n" for word in self.symbols[len(SPECIAL_SYMBOLS) :])
        path.write_text("".join(lines), "utf-8", newline="\n")

    def __len__(self) -> int:
        return len(self.symbols)

    def has(self, word: str) -> bool:
        return word in self._indices

    def indices(self, words: Iterable[str]) -> list[int]:
        return [self._indices.get(word, UNK) for word in words]
