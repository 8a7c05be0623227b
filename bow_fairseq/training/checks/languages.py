"""Whether a line is in its side's language, by the letter trigrams of both sides."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...memory.index import mixed
from ...variants.sentences import sums_within

_BITS = 20
_ORDERS = np.array([0.1, 0.3, 0.6], np.float32)  # weights of letters, bigrams and trigrams
_LONGEST = 200  # characters that are looked at
_UNSEEN = 1e-6


class Surprise(NamedTuple):
    """In nats for each line, under its own side's model and under the other's."""

    own: np.ndarray
    other: np.ndarray
    sizes: np.ndarray


def _ngrams(lines: Sequence[str]) -> tuple[list[np.ndarray], np.ndarray]:
    texts = [f"{line[:_LONGEST]} " for line in lines]
    letters = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
    hashes = [mixed(letters)]
    for _ in _ORDERS[1:]:
        hashes.append(mixed(np.roll(hashes[-1], 1) + letters))
    slots = [(each >> np.uint64(64 - _BITS)).astype(np.intp) for each in hashes]
    return slots, np.array(list(map(len, texts)))


class LetterModels:
    def __init__(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Of lines in lower case, without their literals."""
        self._counts = [
            [np.bincount(each, minlength=2**_BITS).astype(np.float32) for each in _ngrams(side)[0]]
            for side in (sources, targets)
        ]

    def surprise(self, lines: Sequence[str], side: int) -> Surprise:
        """Each line is taken to be among those counted, so its own side's counts are one less."""
        slots, sizes = _ngrams(lines)

        def under(counts: list[np.ndarray], less: int) -> np.ndarray:
            seen = [(table[each] - less).clip(0) for table, each in zip(counts, slots, strict=True)]
            before = [counts[0].sum(), *(np.roll(each, 1) for each in seen[:-1])]
            terms = zip(_ORDERS, seen, before, strict=True)
            chances: Any = sum(weight * own / (total + 1) for weight, own, total in terms)
            return -sums_within(np.log(chances + _UNSEEN), sizes)

        return Surprise(under(self._counts[side], 1), under(self._counts[1 - side], 0), sizes)
