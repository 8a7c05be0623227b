"""Sharing the cores and the time among a system's engines."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Lane(NamedTuple):
    """Engines that train one after another. Lanes run side by side."""

    engines: Sequence[str]
    shares: Sequence[float]  # of the time
    threads: int


def lanes_for(engines: Sequence[str], merged: str | None, threads: int) -> list[Lane]:
    """A `merged` engine gets as much as all the others, so that the two can be compared.

    Small networks make poor use of a second thread, so engines get a lane each where they can.
    """
    if merged and threads == 1:
        return [Lane([*engines, merged], [*[0.5 / len(engines)] * len(engines), 0.5], 1)]
    if merged:
        return [Lane([merged], [1.0], threads // 2), *lanes_for(engines, None, (threads + 1) // 2)]
    rounds = math.ceil(len(engines) / threads)
    count = math.ceil(len(engines) / rounds)
    groups = [engines[first::count] for first in range(count)]
    return [Lane(own, [1 / len(own)] * len(own), threads // count) for own in groups]
