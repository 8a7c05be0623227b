"""The tokens that stand in for literals, so that a network places them and never spells them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from .literals import SLOT_MARKS, Kind, Literal, closes

_ORDINALS = 4  # a fifth literal of one sort has the first one's slot again, and keeps its turn
_SORTS = {
    Kind.PLACEHOLDER: "value",
    Kind.NAME: "value",
    Kind.TERM: "value",
    Kind.NUMBER: "number",
    Kind.TAG: "open",
    **dict.fromkeys((Kind.URL, Kind.OPTION, Kind.CODE), "code"),
    **dict.fromkeys((Kind.ENTITY, Kind.EMOJI, Kind.SIGN), "sign"),
}


def _slot(sort: str, earlier: int) -> str:
    return f"{SLOT_MARKS[0]}{sort}{'abcd'[earlier % _ORDINALS]}{SLOT_MARKS[1]}"


SLOTS = [
    _slot(sort, earlier)
    for sort in (*dict.fromkeys(_SORTS.values()), "close", "reformed")
    for earlier in range(_ORDINALS)
]


def slots_for(literals: Iterable[Literal]) -> list[str]:
    counts, slots = Counter[str](), []
    for literal in literals:
        sort = "close" if closes(literal) else _SORTS[literal.kind]
        slots.append(_slot(sort, counts[sort]))
        counts[sort] += 1
    return slots


def reformed(slot: str) -> str:
    """In a target: the number of this slot, in the target's own form."""
    return slot.replace("number", "reformed")


def replaced(text: str, literals: Sequence[Literal], stand_ins: Sequence[str]) -> str:
    if not literals:
        return text
    pieces, place = list[str](), 0
    for literal, stand_in in sorted(
        zip(literals, stand_ins, strict=True), key=lambda x: x[0].start
    ):
        pieces += text[place : literal.start], stand_in
        place = literal.end
    return "".join(pieces) + text[place:]
