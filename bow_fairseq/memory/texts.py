"""A memory's pairs as they were written, and which of them a sentence repeats."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from ..formats.corpus import Pair
from ..text.invisible import visible
from ..text.literals import Literal, closes, takes_next_argument
from ..text.slots import replaced
from .ragged import Ragged

KEYS = 2  # of a source: as it stands, and but for its literals


def plain(text: str) -> str:
    """Without the differences that no reader sees."""
    return " ".join(unicodedata.normalize("NFC", visible(text)).split())


def keys_of(source: str, literals: Sequence[Literal]) -> list[int]:
    """For a `plain` source."""
    marks = [f"\0{each.kind}{closes(each):d}{takes_next_argument(each):d}" for each in literals]
    hashes = (
        blake2b(text.encode(), digest_size=8)
        for text in (source, replaced(source, literals, marks))
    )
    return [int.from_bytes(each.digest()) for each in hashes]


@dataclass(frozen=True)
class Texts:
    written: Ragged  # UTF-8: each pair's source, and then its target
    origins: np.ndarray  # (pairs, 2): the number of its file, and its line
    files: list[str]
    keys: np.ndarray  # (KEYS, pairs), each row ascending
    owners: np.ndarray  # the pair of each key

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, row: int) -> Pair:
        file, line = self.origins[row].tolist()
        sides = (self.written[2 * row + side].tobytes().decode(errors="replace") for side in (0, 1))
        return Pair(self.files[file], line, *sides)

    def rows_with(self, kind: int, key: int) -> list[int]:
        """The latest first."""
        keys = self.keys[kind]
        start, end = (keys.searchsorted(np.uint64(key), side) for side in ("left", "right"))
        return self.owners[kind, start:end][::-1].tolist()
