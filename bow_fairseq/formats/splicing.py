"""Putting translations into a document's own text, which otherwise stays as it was."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..files.decoding import Decoded
from .inline import Inline, Mark, Piece, Role
from .reading import Draft, Filled

_SPACE = re.compile(r"[ \t\r\n\f]+")


class Passage(NamedTuple):
    start: int
    end: int
    inline: Inline  # whose marks hold their text
    escaped: Callable[[str], str]


def passage_of(
    start: int, pieces: Sequence[tuple[str, Piece]], escaped: Callable[[str], str]
) -> Passage:
    """From each piece as written and as read. Markup and space at its edges stay out."""
    pieces = list(pieces)

    def is_spare(at: int) -> bool:
        piece = pieces[at][1]
        return not piece.strip() if isinstance(piece, str) else piece.key is None

    while pieces and (is_spare(0) or is_spare(-1) or _is_wrapped(pieces)):
        if is_spare(-1):
            pieces.pop()
        else:
            wrapped = not is_spare(0)
            start += len(pieces.pop(0)[0])
            del pieces[len(pieces) - wrapped :]
    written = "".join(raw for raw, _ in pieces)
    inline = Inline(
        _SPACE.sub(" ", piece) if isinstance(piece, str) else piece for _, piece in pieces
    )
    inline.text = inline.text.strip(" ")
    space = " \t\r\n\f"
    return Passage(
        start + len(written) - len(written.lstrip(space)),
        start + len(written.rstrip(space)),
        inline,
        escaped,
    )


def _is_wrapped(pieces: Sequence[tuple[str, Piece]]) -> bool:
    first, last = pieces[0][1], pieces[-1][1]
    if not (isinstance(first, Mark) and isinstance(last, Mark)):
        return False
    again = any(isinstance(each, Mark) and each.key == first.key for _, each in pieces[1:-1])
    return (first.role, last.role, first.key) == (Role.OPENS, Role.CLOSES, last.key) and not again


def spliced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    parts, place = list[str](), 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        parts += text[place:start], new
        place = end
    return "".join(parts) + text[place:]


def draft_of(
    document: Decoded,
    passages: Iterable[Passage],
    also: Sequence[tuple[int, int, str]] = (),
    errors: str = "strict",
) -> Draft:
    """`also` are further changes. A passage whose marks come back wrong stays as it was."""
    passages = [each for each in passages if each.inline.has_words]

    def filled(translations: Sequence[str]) -> Filled:
        changes, unfilled = list(also), []
        for (start, end, inline, escaped), translation in zip(passages, translations, strict=True):
            if pieces := inline.pieces_of(translation):
                new = (escaped(each) if isinstance(each, str) else each.content for each in pieces)
                changes.append((start, end, "".join(new)))
            else:
                unfilled.append(start)
        breaks = [found.start() for found in re.finditer("\n", document.text)] if unfilled else []
        content = document.encoded(spliced(document.text, changes), errors)
        return Filled(content, [1 + bisect(breaks, start - 1) for start in unfilled])

    return Draft([each.inline.text for each in passages], filled)
