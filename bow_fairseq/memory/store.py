"""A translation memory, and the gathering of its pairs in compact arrays."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..formats.corpus import Pair
from ..text.conventions import Conventions
from .pairs import Pairs, Spellings
from .ragged import Ragged
from .texts import KEYS, Texts, keys_of, plain


@dataclass(frozen=True)
class Memory:
    pairs: Pairs
    texts: Texts


class _Rows:
    def __init__(self, kind: str) -> None:
        self._values, self._lengths = array(kind), array("q")

    def add(self, row: Sequence[int]) -> None:
        self._values.extend(array(self._values.typecode, row))
        self._lengths.append(len(row))

    def ragged(self) -> Ragged:
        return Ragged.from_lengths(np.array(self._values), self._lengths)


class Gatherer:
    def __init__(self, conventions: Conventions) -> None:
        self._conventions = conventions
        self._sources, self._targets, self._written = _Rows("i"), _Rows("i"), _Rows("B")
        self._origins, self._keys = array("i"), array("Q")
        self._files: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._keys) // KEYS

    def add(self, pair: Pair, source: Sequence[int], target: Sequence[int]) -> None:
        """With the indices of its tokens, end-of-sentence included."""
        self._sources.add(source)
        self._targets.add(target)
        self._written.add(pair.source.encode())
        self._written.add(pair.target.encode())
        self._origins.extend((self._files.setdefault(pair.file, len(self._files)), pair.line))
        text = plain(pair.source)
        self._keys.extend(keys_of(text, self._conventions.literals_in(text)))

    def memory(
        self, spellings: Spellings, general: np.ndarray | None = None, latest_only: bool = False
    ) -> Memory:
        keys = np.array(self._keys).reshape(-1, KEYS).T
        owners = np.ascontiguousarray(keys.argsort(kind="stable"))
        origins = np.array(self._origins).reshape(-1, 2)
        keys = np.ascontiguousarray(np.take_along_axis(keys, owners, 1))
        texts = Texts(self._written.ragged(), origins, list(self._files), keys, owners)
        sides = self._sources.ragged(), self._targets.ragged()
        return Memory(Pairs.of(*sides, spellings, general, latest_only), texts)
