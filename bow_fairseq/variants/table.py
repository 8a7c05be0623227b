"""A lookup table that answers for all of a variant's models at once."""

from typing import NamedTuple

import numpy as np


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.astype(np.int64) << 32 | second


class Table(NamedTuple):
    keys: np.ndarray  # sorted
    values: np.ndarray  # (keys + 1, models): the last row answers for any other key

    @classmethod
    def filled(cls, keys: np.ndarray, models: int, default: float) -> "Table":
        return cls(keys, np.full((len(keys) + 1, models), default, np.float32))

    def rows(self, keys: np.ndarray) -> np.ndarray:
        places = self.keys.searchsorted(keys)
        return np.where(self.keys.take(places, mode="clip") == keys, places, len(self.keys))

    def at(self, keys: np.ndarray) -> np.ndarray:
        return self.values.take(self.rows(keys), axis=0)
