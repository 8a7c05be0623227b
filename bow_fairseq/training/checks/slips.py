"""Where two files slip apart, from their lines' lengths, which need no good pairs to learn."""

from typing import NamedTuple

import numpy as np

LARGEST_OFFSET = 100
_BLOCK = 16  # lines
_CORRELATION = 0.6  # of a translation's length with its source's; most corpora have more
_MOST_EVIDENCE = 2.5  # nats, from one line
_CHANGE = 18.0  # nats that a change of offset costs
_BLOCKS_AT_ONCE = 2048


class Stretch(NamedTuple):
    start: int
    stop: int
    offset: int


def standardised(lengths: np.ndarray) -> np.ndarray:
    logs = np.log(lengths + 2, dtype=np.float32)
    filled = logs[lengths > 0] if lengths.any() else logs
    return ((logs - filled.mean()) / (filled.std() + 1e-6)).clip(-4, 4)


def evidence(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """In nats, that lines of these standardised lengths belong together."""
    rest = 1 - _CORRELATION**2
    fit = source * target * (2 * _CORRELATION) - (source**2 + target**2) * _CORRELATION**2
    return (fit / (2 * rest) - np.float32(np.log(rest) / 2)).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)


def slipped(source: np.ndarray, target: np.ndarray) -> list[Stretch]:
    """To within a block or two, for standardised lengths."""
    path = _likeliest_path(_by_block(source, target))
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    stops = [*(_BLOCK * starts[1:]), len(source)]
    offsets = path[starts] - LARGEST_OFFSET
    return [
        Stretch(int(_BLOCK * start), int(stop), int(offset))
        for start, stop, offset in zip(starts, stops, offsets, strict=True)
        if 0 < abs(offset) <= LARGEST_OFFSET
    ]


def _by_block(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(blocks, offsets), and a last column for lines that no offset explains."""
    spare = -len(source) % _BLOCK
    source = np.pad(source, (0, spare), constant_values=np.nan)
    target = np.pad(target, (LARGEST_OFFSET, LARGEST_OFFSET + spare), constant_values=np.nan)
    near = np.lib.stride_tricks.sliding_window_view(target, 2 * LARGEST_OFFSET + 1)
    lots = []
    for first in range(0, len(source), _BLOCK * _BLOCKS_AT_ONCE):
        rows = slice(first, first + _BLOCK * _BLOCKS_AT_ONCE)
        lines = np.nan_to_num(evidence(source[rows, None], near[rows]), copy=False)
        lots.append(lines.reshape(-1, _BLOCK, near.shape[1]).sum(1))
    return np.pad(np.concatenate(lots), ((0, 0), (0, 1)))


def _likeliest_path(scores: np.ndarray) -> np.ndarray:
    """Viterbi. Being in step is the best guess, so a path starts there, and is drawn to it."""
    scores[:, LARGEST_OFFSET] += 1
    best = np.full(scores.shape[1], -_CHANGE)
    best[LARGEST_OFFSET] = 0
    leaders, changed = np.empty(len(scores), int), np.empty(scores.shape, bool)
    for block, own in enumerate(scores):
        leaders[block] = best.argmax()
        best -= best[leaders[block]]
        changed[block] = best < -_CHANGE
        best = best.clip(-_CHANGE) + own
    path, state = np.empty(len(scores), int), best.argmax()
    for block in reversed(range(len(scores))):
        path[block], state = state, leaders[block] if changed[block, state] else state
    return path
