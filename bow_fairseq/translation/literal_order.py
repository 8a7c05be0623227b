"""Which orders of a sentence's literals a translation may have."""

from collections.abc import Sequence
from typing import NamedTuple

from ..text.literals import Kind, Literal, tag_pairs, takes_next_argument

_RANGE_MARKS = (":", "-", "–")


class Order(NamedTuple):
    """For one literal, by the others' places. The source's own order always meets all of them."""

    after: set[int]
    not_between: list[tuple[int, int]]
    apart_from: int | None


def orders_of(text: str, literals: Sequence[Literal], slots: Sequence[str | None]) -> list[Order]:
    """Literals with one slot keep their order, as do `%s %d`. Paired tags stay nested, and
    around the same literals. None passes an unpaired tag, whose other half may be elsewhere."""
    pairs = tag_pairs(literals)
    openings = {closing: opening for opening, closing in pairs.items()}
    tags = [place for place, each in enumerate(literals) if each.kind == Kind.TAG]
    after: list[set[int]] = [set() for _ in literals]
    latest: dict[object, int] = {}
    for place, literal in enumerate(literals):
        for chain in filter(None, (slots[place], takes_next_argument(literal))):
            after[place].update([latest[chain]] if chain in latest else ())
            latest[chain] = place
        if place and text[literals[place - 1].end : literal.start] in _RANGE_MARKS:
            after[place].add(place - 1)
        if literal.kind == Kind.ENDING:
            after[place].update(range(place))
    for loose in set(tags) - {*pairs, *openings}:
        for other in set(range(len(literals))) - {loose}:
            after[max(loose, other)].add(min(loose, other))
    for opening, closing in sorted(pairs.items(), reverse=True):
        for inner in range(opening + 1, closing + 1):
            # What an inner one waits for must not be shut out by the opening.
            after[opening].update(earlier for earlier in after[inner] if earlier < opening)
            after[inner].add(opening)
        after[closing].update(range(opening, closing))

    def order(place: int) -> Order:
        outside = [(a, b) for a, b in pairs.items() if not a <= place <= b]
        opening = openings.get(place)
        filled = opening is not None and literals[opening].end < literals[place].start
        return Order(after[place], outside, opening if filled else None)

    return list(map(order, range(len(literals))))
