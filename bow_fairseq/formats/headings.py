"""Telling a table's header from its first pair."""

import re
from collections.abc import Sequence
from functools import cache

from .languages import choose
from .reading import Reading

_SOURCE = {"source", "src", "original", "input", "msgid", "原文"}
_TARGET = {"target", "tgt", "trg", "translation", "translated", "output", "msgstr", "译文"}
_TAG = re.compile(r"([a-z]{2,3})([_-][a-z0-9]{2,4})*")
_QUALIFIER = re.compile(r"\s*\(.*\)$|[ _](text|sentence|string)s?$|^(text|sentence)[ _]")
_LONGEST = 40  # characters
_NAMING_LANGUAGES = ("en", "de", "es", "fr", "pt", "ru", "zh")


def is_heading(cells: Sequence[str]) -> bool:
    """True if two of the cells name different sides or languages."""
    names = {_QUALIFIER.sub("", cell.casefold()) for cell in cells if 0 < len(cell) < _LONGEST}
    short = [name for name in names if len(name.split()) < 3 and name[-1:].isalnum()]
    return bool(named_columns(cells)) or (len(short) > 1 and sum(map(_names_a_side, short)) > 1)


def named_columns(cells: Sequence[str]) -> Sequence[int]:
    """The places of source and target, if the header has one of each."""
    names = [_QUALIFIER.sub("", cell.casefold()) for cell in cells]
    sides = [[i for i, name in enumerate(names) if name in side] for side in (_SOURCE, _TARGET)]
    return [places[0] for places in sides] if all(sides) else ()


def language_columns(cells: Sequence[str], name: str, reading: Reading) -> Sequence[int]:
    """The places of source and target, if the header names languages. Two are in that order."""
    tags = [_language_named(cell) for cell in cells]
    found = [tag for tag in tags if tag]
    if len(found) > 2 and tags[0] == "id":  # a key, and not Indonesian
        tags[0], found = "", found[1:]
    if len(set(found)) < 2:
        return ()
    chosen = choose(found, reading.languages, name, found[0] if len(found) == 2 else "")
    reading.found(chosen)
    return [tags.index(tag) for tag in chosen]


def _language_named(cell: str) -> str:
    name = _QUALIFIER.sub("", cell.casefold()) if 0 < len(cell) < _LONGEST else ""
    if (tag := _TAG.fullmatch(name)) and tag[1] in _languages().values():
        return name.replace("_", "-")
    return _languages().get(name, "") if name else ""


def _names_a_side(name: str) -> bool:
    return name in {*_SOURCE, *_TARGET, "text"} or bool(_language_named(name))


@cache
def _languages() -> dict[str, str]:
    """Each name's code."""
    from babel import Locale

    names = (Locale(code).languages.items() for code in _NAMING_LANGUAGES)
    return {name.casefold(): code.replace("_", "-") for each in names for code, name in each}
