"""HTML: the text between its block tags, with the inline ones as marks."""

import html
import re
from collections.abc import Iterator
from functools import partial
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple

from ..files.decoding import Decoded
from .inline import Mark, Piece, Role
from .reading import Draft, Reading
from .splicing import Passage, draft_of, passage_of

_CODE = {"code", "kbd", "samp", "var", "tt", "svg", "math"}
_UNTOUCHED = {*_CODE, "script", "style", "pre", "textarea", "template"}
_VOID = {"br", "img", "wbr", "input", "hr", "meta", "link", "source", "area", "col", "embed"}
_INLINE = {
    *_CODE, "a", "abbr", "b", "bdi", "bdo", "big", "br", "cite", "data", "del", "dfn", "em", "font",
    "i", "img", "ins", "mark", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time",
    "u", "wbr", "!",
}  # fmt: skip
_NEAREST = 256  # open elements among which a closing tag seeks its own
_CHARSET = re.compile(rb"""<meta\s[^>]*charset\s*=\s*["']?([\w.:-]+)""", re.I)
_LANGUAGE = re.compile(r"""<html\b[^>]*?\slang\s*=\s*["']?([\w-]+)""", re.I)


class _Event(NamedTuple):
    start: int
    tag: str  # none for text
    role: Role = Role.ALONE
    kept: bool = False  # with all that it holds


class _Scanner(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self.events: list[_Event] = []
        self.feed(text)
        self.close()

    def _add(self, tag: str, role: Role = Role.ALONE, kept: bool = False) -> None:
        line, column = self.getpos()
        self.events.append(_Event(self._lines[line - 1] + column, tag, role, kept))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        kept = given.get("translate") == "no" or "notranslate" in (given.get("class") or "").split()
        self._add(tag, Role.ALONE if tag in _VOID else Role.OPENS, kept or tag in _UNTOUCHED)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._add(tag)

    def handle_endtag(self, tag: str) -> None:
        self._add(tag, Role.CLOSES)

    def handle_data(self, data: str) -> None:
        if not self.events or self.events[-1].tag:
            self._add("")

    def handle_comment(self, data: str) -> None:
        self._add("!")

    def handle_decl(self, decl: str) -> None:
        self._add("?")

    handle_pi = unknown_decl = handle_decl  # type: ignore[assignment]


def _events(text: str) -> list[_Event]:
    """An element that is kept is one. If it is never closed, it ends with its parent."""
    found, inside, around = list[_Event](), list[str](), list[str]()
    for event in _Scanner(text).events:
        closes = event.role == Role.CLOSES
        if inside and closes and event.tag not in inside and event.tag in around[-_NEAREST:]:
            inside.clear()
        stack = inside if inside or (event.kept and event.role == Role.OPENS) else around
        if not inside:
            found.append(event._replace(role=Role.ALONE) if stack is inside else event)
        if event.role == Role.OPENS:
            stack.append(event.tag)
        elif closes and event.tag in stack[-_NEAREST:]:
            while stack.pop() != event.tag:
                pass
    return found


def _passages(text: str) -> Iterator[Passage]:
    events = [*_events(text), _Event(len(text), "?")]
    start, pieces = 0, list[tuple[str, Piece]]()
    for event, following in zip(events, [*events[1:], events[-1]], strict=True):
        raw = text[event.start : following.start]
        start = start if pieces else event.start
        if not event.tag:
            pieces.append((raw, html.unescape(raw)))
        elif event.tag in _INLINE:
            spare = event.tag in ("br", "!")
            pieces.append((raw, Mark(event.role, None if spare else event.tag, raw)))
        elif pieces:
            yield passage_of(start, pieces, partial(html.escape, quote=False))
            pieces = []


def draft_html(content: bytes, name: str, reading: Reading) -> Draft:
    declared = _CHARSET.search(content[:4096])
    document = Decoded.of(content, declared[1].decode() if declared else reading.encoding, name)
    stated, target = _LANGUAGE.search(document.text), reading.languages.target
    also = [(*stated.span(1), target)] if stated and target else []
    return draft_of(document, _passages(document.text), also, "xmlcharrefreplace")


def draft_fragment(text: str) -> Draft:
    return draft_of(Decoded(text, "utf-8"), _passages(text))
