"""Rows of unequal lengths in two flat arrays, which can be mapped from a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """All places from each start on, for as long as its length."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def places_among_equals(ordered: np.ndarray) -> np.ndarray:
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


def sorted_distinct(values: np.ndarray) -> np.ndarray:
    """Sorts `values` in place. `np.unique` hashes, which is several times slower."""
    values.sort()
    return values[firsts(values)]


def firsts(ordered: np.ndarray) -> np.ndarray:
    """True where a value differs from the one before."""
    new = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=new[1:])
    return new


def look_up(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first place of each of `wanted`, and whether it has one."""
    if not len(ordered):
        return np.zeros(wanted.shape, int), np.zeros(wanted.shape, bool)
    places = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return places, ordered[places] == wanted


@dataclass(frozen=True)
class Ragged:
    values: np.ndarray
    starts: np.ndarray  # and, last, the end

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: np.ndarray | Sequence[int]) -> "Ragged":
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        return cls.from_lengths(np.fromiter(chain(*rows), np.int32), list(map(len, rows)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.starts[row] : self.starts[row + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def lengths_of(self, rows: np.ndarray) -> np.ndarray:
        return self.starts[rows + 1] - self.starts[rows]

    def take(self, rows: np.ndarray) -> "Ragged":
        lengths = self.lengths_of(rows)
        return Ragged.from_lengths(self.values[runs(self.starts[rows], lengths)], lengths)

    def through(self, table: np.ndarray) -> "Ragged":
        return Ragged(table[self.values], self.starts)

    def sums(self) -> np.ndarray:
        """Of unsigned values, wrapping around."""
        totals = np.zeros(len(self.values) + 1, self.values.dtype)
        np.cumsum(self.values, out=totals[1:])
        return np.diff(totals[self.starts])

    def pieces(self, rows: int) -> Iterator[tuple[int, "Ragged"]]:
        """So many rows at a time, each lot with the number of its first."""
        for first in range(0, len(self), rows):
            starts = self.starts[first : first + rows + 1]
            yield first, Ragged(self.values[starts[0] : starts[-1]], starts - starts[0])
