"""Which source words each target word comes and goes with."""

import numpy as np

from .ragged import Ragged, places_among_equals


def partners(
    sources: Ragged, targets: Ragged, words: int, count: int, least_dice: float, least_pairs: int
) -> np.ndarray:
    """(words, count): for each target word the source words of highest Dice, or else -1."""
    from scipy import sparse

    def presence(rows: Ragged, columns: int) -> sparse.csr_array:
        ones = np.ones(len(rows.values), np.float32)
        table = sparse.csr_array((ones, rows.values, rows.starts), (len(rows), columns), copy=True)
        table.sum_duplicates()
        return table.sign()

    given, wanted = presence(sources, 1 + sources.values.max(initial=0)), presence(targets, words)
    together = (wanted.T @ given).tocoo()
    dice = 2 * together.data / (wanted.sum(0)[together.row] + given.sum(0)[together.col])
    sure = np.flatnonzero((dice >= least_dice) & (together.data >= least_pairs))
    sure = sure[np.lexsort((-dice[sure], together.row[sure]))]
    ranks = places_among_equals(together.row[sure])
    kept, table = sure[ranks < count], np.full((words, count), -1, np.int32)
    table[together.row[kept], ranks[ranks < count]] = together.col[kept]
    return table
