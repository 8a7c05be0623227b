"""Sharing the cores and the time among a system's engines."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..errors import UserError
from .survey import Survey

_LEAST_SECONDS = 20  # for an engine
# Kept back from the engines, in seconds: once, and for a million characters.
_STARTING, _FITTING, _TRANSLATING = 6.0, 3.0, 110.0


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


def minutes_for(
    lanes: Sequence[Lane],
    minutes: float | None,
    surveys: Iterable[Survey],
    tuning: Sequence[tuple[str, str]],
) -> dict[str, float | None]:
    """Each engine's. They follow from the command alone, so a resumed run has the same."""
    if minutes is None:
        return {name: None for lane in lanes for name in lane.engines}
    times: dict[str, float | None] = {}
    needed = 0.0
    fitting = _FITTING * sum(survey.characters for survey in surveys) / 1e6
    translating = _TRANSLATING * sum(len(target) for _, target in tuning) / 1e6
    for names, shares, _ in lanes:
        kept = _STARTING + fitting + translating * len(names)
        needed = max(needed, (kept + _LEAST_SECONDS / min(shares)) / 60)
        times |= {name: (minutes - kept / 60) * s for name, s in zip(names, shares, strict=True)}
    if minutes < needed:
        raise UserError(
            f"these engines need --minutes {math.ceil(needed)}; or give fewer --engines"
        )
    return times
