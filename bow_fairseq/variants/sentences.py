"""Text as flat arrays of word numbers, so that no corpus is held as Python objects."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..text.scripts import plain_words

BOUNDARY = 0  # starts and ends a sentence, and is the aligners' empty word
UNSEEN = 1


@dataclass(frozen=True)
class Sentences:
    ids: np.ndarray  # one sentence after another
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> "Sentences":
        ids, lengths = array("i"), array("q")
        for row in rows:
            ids.extend(row)
            lengths.append(len(row))
        return cls(np.asarray(ids), np.asarray(lengths))

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.ids[a:b] for a, b in pairwise([0, *self.lengths.cumsum().tolist()]))

    def take(self, rows: np.ndarray, longest: int | None = None) -> "Sentences":
        """These sentences, each cut to `longest` words."""
        lengths = self.lengths[rows].clip(max=longest)
        places = starts_of(self.lengths)[rows].repeat(lengths) + places_within(lengths)
        return Sentences(self.ids[places], lengths)

    def after_boundary(self) -> "Sentences":
        return Sentences(np.insert(self.ids, starts_of(self.lengths), BOUNDARY), self.lengths + 1)


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return lengths.cumsum() - lengths


def places_within(lengths: np.ndarray) -> np.ndarray:
    """0, 1, 0, 1, 2 for the lengths 2 and 3."""
    return np.arange(lengths.sum()) - starts_of(lengths).repeat(lengths)


def sums_within(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The sum of each run of `values`. A run may be empty."""
    sums = np.zeros((len(lengths), *values.shape[1:]), values.dtype)
    sums[lengths > 0] = np.add.reduceat(values, starts_of(lengths)[lengths > 0])
    return sums


class Words:
    """Numbers for the words of one language, which all variants share."""

    def __init__(self, known: Iterable[str] = ("", " ")) -> None:
        self.numbers = {word: number for number, word in enumerate(known)}

    def __len__(self) -> int:
        return len(self.numbers)

    def learn(self, line: str) -> list[int]:
        numbers = self.numbers
        return [numbers.setdefault(word, len(numbers)) for word in plain_words(line)]

    def sort(self) -> np.ndarray:
        """Number the words in the order of their spelling, and return each old number's new one."""
        before = list(self.numbers)
        self.numbers = Words([*before[: UNSEEN + 1], *sorted(before[UNSEEN + 1 :])]).numbers
        return np.array([self.numbers[word] for word in before], np.int32)

    def encode(self, lines: Iterable[str]) -> Sentences:
        find = self.numbers.get
        return Sentences.of([find(word, UNSEEN) for word in plain_words(line)] for line in lines)


@dataclass(frozen=True)
class Bitext:
    source: Sentences
    target: Sentences

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]], source: Words, target: Words) -> "Bitext":
        """The pairs that have words on both sides. `source` and `target` learn those words."""
        sides = (
            words.learn(line)
            for pair in pairs
            if all(map(str.strip, pair))
            for words, line in zip((source, target), pair, strict=True)
        )
        both = Sentences.of(sides)
        return cls(*(both.take(np.arange(side, len(both), 2)) for side in (0, 1)))

    def __len__(self) -> int:
        return len(self.source)

    def renumbered(self, source: np.ndarray, target: np.ndarray) -> "Bitext":
        sides = zip((source, target), (self.source, self.target), strict=True)
        return Bitext(*(Sentences(numbers[side.ids], side.lengths) for numbers, side in sides))

    def take(self, rows: np.ndarray, longest: int | None = None) -> "Bitext":
        return Bitext(self.source.take(rows, longest), self.target.take(rows, longest))
