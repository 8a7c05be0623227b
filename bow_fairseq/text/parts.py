"""Cutting a long line into parts that a model can translate, and joining the results."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from .scripts import is_unspaced

_CLOSERS = "\"'”’」』）)\\]"
_SENTENCE_END = re.compile(f"[。！？][。！？{_CLOSERS}]*|[.!?][{_CLOSERS}]*\\s+(?![a-z])")
_WEAKER_BREAKS = (re.compile(r"[，；：、]|[,;:]\s"), re.compile(r"\s"))


def split_line(line: str, length: Callable[[str], int], familiar: int) -> list[str]:
    """A line of `familiar` length as it is, and a longer one as its sentences.

    Cutting inside a sentence costs more, so only one of over twice that length is halved, at
    clauses or words.
    """
    if length(line) <= familiar:
        return [line]

    def fits(text: str) -> bool:
        return length(text) <= 2 * familiar

    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(line)), len(line)]
    return [part for start, end in pairwise(cuts) for part in _halves(line[start:end], fits)]


def _halves(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    text = text.strip()
    if len(text) <= 1 or fits(text):
        yield from filter(None, [text])
        return
    cut = middle = len(text) // 2
    margin = len(text) // 8 + 1  # cuts near an end would make scraps, and take quadratic time
    for pattern in _WEAKER_BREAKS:
        if cuts := [found.end() for found in pattern.finditer(text, margin, len(text) - margin)]:
            cut = min(cuts, key=lambda place: abs(place - middle))
            break
    yield from _halves(text[:cut], fits)
    yield from _halves(text[cut:], fits)


def join_parts(parts: Iterable[str]) -> str:
    joined: list[str] = []
    for part in filter(None, parts):
        if joined and not (is_unspaced(joined[-1][-1]) or is_unspaced(part[0])):
            joined.append(" ")
        joined.append(part)
    return "".join(joined)
