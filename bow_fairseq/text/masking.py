"""A training pair as a network is to see it: with slots for the literals that both sides have."""

from collections.abc import Iterator

from .case import from_title
from .conventions import Conventions
from .literals import Kind, Literal, find_literals, is_letter
from .numbers import same_number
from .slots import reformed, replaced, slots_for
from .tokenizer import Tokenizer


def masked_pair(
    source: str, target: str, conventions: Conventions, tokenizer: Tokenizer | None = None
) -> tuple[str, str]:
    """With the source's `tokenizer`, its case is also that in which a translator would read it."""
    literals = conventions.literals_in(source)
    source = from_title(source, literals, tokenizer) if tokenizer else source
    wanted = [each for each in literals if not conventions.may_be_written_out(each)]
    if not wanted or (tokenizer and not tokenizer.has_slots):
        return source, target
    matches = dict(answers_to(wanted, target))
    slots = slots_for(matches)
    answers = [
        reformed(slot) if answer.text != conventions.forms_of(literal)[0] else slot
        for slot, (literal, answer) in zip(slots, matches.items(), strict=True)
    ]
    return replaced(source, [*matches], slots), replaced(target, [*matches.values()], answers)


def answers_to(literals: list[Literal], target: str) -> Iterator[tuple[Literal, Literal]]:
    """Those of a source's `literals` that `target` has, each with its place there."""
    unused = find_literals(target)
    taken = replaced(target, unused, [" " * len(each.text) for each in unused])
    for literal in literals:
        kind, text, _ = literal
        if kind == Kind.NAME:
            start = taken.find(text)
            edges = taken[max(0, start - 1) : start] + taken[start + len(text) :][:1]
            if start >= 0 and not any(map(is_letter, edges)):
                taken = taken.replace(text, " " * len(text), 1)
                yield literal, Literal(kind, text, start)
            continue
        same = [each for each in unused if each.text == text]
        if kind == Kind.NUMBER and not same:
            same = [each for each in unused if each.kind == kind and same_number(text, each.text)]
        if same:
            unused.remove(same[0])
            yield literal, same[0]
