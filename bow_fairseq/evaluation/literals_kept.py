"""Which of a source's literals a translation has lost, and which it has made up."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ..text.conventions import ending_of
from ..text.literals import SLOT_MARKS, Kind, Literal, find_literals, paired_tags
from ..text.numbers import same_number

_NEVER_INVENTED = (Kind.PLACEHOLDER, Kind.TAG, Kind.ENTITY, Kind.URL, Kind.EMOJI)


def _is_never_invented(literal: Literal) -> bool:
    """The others may be plain words in the target's language: und/oder, 3 for three."""
    return literal.kind in _NEVER_INVENTED or literal.text.startswith(("--", *SLOT_MARKS))


def match_literals(
    wanted: Sequence[Literal], translation: str, tags: Collection[str] = ()
) -> tuple[list[Literal | None], list[Literal]]:
    """Where `translation` has each of `wanted`, and the other literals that it has."""
    others, uses = find_literals(translation, tags), Counter[str]()

    def take(literal: Literal) -> Literal | None:
        kind, text, _ = literal
        if kind == Kind.ENDING:
            names = [(ending_of(each) or [None])[0] for each in (text, translation)]
            return literal if names[0] == names[1] else None
        same = [each for each in others if each.text == text]
        if kind == Kind.NUMBER and not same:
            same = [each for each in others if each.kind == kind and same_number(text, each.text)]
        if same:
            others.remove(same[0])
            return same[0]
        uses[text] += 1  # these have no form by which to find them
        return (
            literal
            if kind in (Kind.NAME, Kind.SIGN) and translation.count(text) >= uses[text]
            else None
        )

    return list(map(take, wanted)), others


def invented(wanted: Sequence[Literal], others: Iterable[Literal]) -> list[Literal]:
    own = {literal.text for literal in wanted}
    return [each for each in others if each.text in own or _is_never_invented(each)]


def damaged(wanted: Sequence[Literal], translation: str) -> bool:
    found, others = match_literals(wanted, translation, paired_tags(translation))
    return not all(found) or bool(invented(wanted, others))


def shares_kept(
    sources: Sequence[str], translations: Sequence[str], references: Sequence[Sequence[str]]
) -> dict[str, dict[str, float]]:
    """For each kind, and for all: how many of the sources' literals some reference keeps, and
    the percentage of those that the translations keep."""
    counts, kept = Counter[str](), Counter[str]()
    for source, translation, *others in zip(sources, translations, *references, strict=True):
        if wanted := find_literals(source):
            found = (
                match_literals(wanted, t, paired_tags(source))[0] for t in (translation, *others)
            )
            for literal, ours, *theirs in zip(wanted, *found, strict=True):
                for key in ("all", literal.kind.value) * any(theirs):
                    counts[key] += 1
                    kept[key] += ours is not None
    return {key: {"count": n, "kept": 100 * kept[key] / n} for key, n in counts.most_common()}
