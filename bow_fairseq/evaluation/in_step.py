"""Noticing that translations do not stand on the lines of their references."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ..text.scripts import plain_words

_CLEARLY = 0.25  # by which one reference's share of common words must beat another's
_LINES_IN_A_ROW = 6
_SHUFFLED_SHARE = 0.3
_MOST_LINES = 20_000


class Slip(NamedTuple):
    line: int  # of a translation
    reference_line: int  # that it translates


def first_slip(hypotheses: Sequence[str], references: Sequence[str]) -> Slip | None:
    """Where lines begin to be shifted, or the first of many that are in another order."""
    matches = list(_matches(hypotheses[:_MOST_LINES], references[:_MOST_LINES]))
    for shift, run in groupby(matches, lambda match: match.reference_line - match.line):
        first, *others = run
        if shift and 1 + len(others) >= _LINES_IN_A_ROW:
            return first
    moved = [match for match in matches if match.line != match.reference_line]
    least = max(_LINES_IN_A_ROW, _SHUFFLED_SHARE * min(len(references), _MOST_LINES))
    return moved[0] if len(moved) >= least and len(moved) > 0.9 * len(matches) else None


def _matches(hypotheses: Sequence[str], references: Sequence[str]) -> Iterator[Slip]:
    """Each line that shares phrases with just one reference, unless its own is about as close."""
    ours, theirs = (list(map(_phrases, lines)) for lines in (hypotheses, references))
    owners: dict[object, int] = {}
    for place, phrases in enumerate(theirs):
        for phrase in phrases:
            owners[phrase] = -1 if phrase in owners else place
    for place, phrases in enumerate(ours):
        named = Counter(sorted(owners.get(phrase, -1) for phrase in phrases))
        named.pop(-1, None)
        for other, _ in named.most_common(1):
            lead = _shared(phrases, theirs[other]) - _shared(phrases, theirs[place])
            if other == place or lead > _CLEARLY:
                yield Slip(place + 1, other + 1)


def _phrases(line: str) -> set[object]:
    words = plain_words(line)
    return {*words, *pairwise(words)}


def _shared(first: set[object], second: set[object]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))
