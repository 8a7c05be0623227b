"""Telling which of a file's languages is the source's, and which the target's."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..errors import UserError

_TAG = re.compile(r"[A-Za-z]{2,8}([-_@][A-Za-z0-9]{1,10})*")


class OtherLanguages(UserError):
    """A file lacks the languages that were asked for."""


class Languages(NamedTuple):
    """BCP 47 tags. An empty one is unknown."""

    source: str = ""
    target: str = ""

    @classmethod
    def given(cls, tags: Sequence[str] | None) -> "Languages":
        if tags is None or isinstance(tags, Languages):
            return tags or cls()
        if isinstance(tags, str) or len(tags) != 2 or not all(map(_TAG.fullmatch, tags)):
            raise UserError(f"languages are two tags, such as en and pt-BR, not {tags!r}")
        return cls(*(tag.replace("_", "-") for tag in tags))

    def reversed(self) -> "Languages":
        return Languages(self.target, self.source)

    def filled_from(self, other: Sequence[str]) -> "Languages":
        return Languages(*(own or theirs for own, theirs in zip(self, other, strict=True)))

    def agrees_with(self, other: "Languages") -> bool:
        return all(not (a and b) or is_kin(a, b) for a, b in zip(self, other, strict=True))

    def __str__(self) -> str:
        return " to ".join(tag or "an unnamed language" for tag in self)


def folded(tag: str) -> str:
    return tag.strip().replace("_", "-").lower()


def is_kin(one: str, other: str) -> bool:
    """As `en` is of `en-US`, which `en-GB` is not."""
    shorter, longer = sorted((folded(one), folded(other)), key=len)
    return longer == shorter or longer.startswith(f"{shorter}-")


def matching(wanted: str, tags: Collection[str]) -> list[str]:
    """The same tag, or else all that are akin to it."""
    return [tag for tag in tags if folded(tag) == folded(wanted)] or [
        tag for tag in tags if is_kin(tag, wanted)
    ]


def choose(found: Collection[str], wanted: Languages, name: str, source: str = "") -> Languages:
    """Two of the tags `found` in a file, which may itself name the `source`."""
    found = sorted({folded(tag): tag for tag in found}.values(), key=folded)
    listed = f"{name} has the languages {', '.join(found) or '(none)'}"
    sources = matching(wanted.source or source, found) if wanted.source or source else found
    others = [tag for tag in found if [tag] != sources]
    targets = matching(wanted.target, others) if wanted.target else others
    if (wanted.source and not sources) or (wanted.target and not targets):
        raise OtherLanguages(f"{listed}, and not {wanted}")
    if len(sources) != 1 or len(targets) != 1:
        raise UserError(f"{listed}; name the two to use with --languages SRC TGT")
    return Languages(sources[0], targets[0])


def is_reversed(stated: Languages, wanted: Languages, name: str) -> bool:
    """For a file with one direction of its own."""
    if not (stated.agrees_with(wanted) or stated.reversed().agrees_with(wanted)):
        raise OtherLanguages(f"{name} is from {stated}, and not from {wanted}")
    return not stated.agrees_with(wanted)
