"""Markdown: its paragraphs, headings and cells, with code, links and emphasis as marks."""

import html
import re
from collections.abc import Iterator
from itertools import accumulate

from markdown_it import MarkdownIt

from ..files.decoding import Decoded
from .inline import Mark, Piece, Role
from .reading import Draft, Reading
from .splicing import Passage, draft_of, passage_of

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\r?\n[\w#\[].*?\n\1\r?$", re.S | re.M)
_TARGET = r"(?:\((?:[^()\\]|\\.|\([^()]*\))*\)|\[[^\[\]]*\])"
_MARKUP = re.compile(
    r"(?P<soft>(?<![ \\])[ \t]?\r?\n[ \t>]*)"
    r"|(?P<entity>&#?\w{1,32};)"
    r"|(?P<spare>(?: {2,}|\\)\r?\n[ \t>]*|\A\[[ xX]\] |\A\[![A-Z]+\]\r?\n[ \t>]*)"
    r"|(?<!`)(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)|<[A-Za-z/!][^<>]*>|\\[!-/:-@\[-`{-~]"
    rf"|!\[[^\[\]]*\]{_TARGET}|\[[^\[\]]*\](?:\[\]|(?![(\[]))|\$[^\s$][^$\n]*\$(?!\d)"
    r"|\bhttps?://[^\s<>()\[\]]*[\w/]"
    rf"|(?P<opens>\[)|(?P<closes>\]{_TARGET})"
    r"|(?P<emphasis>\*+|~~|(?<![^\W_])_+|_+(?![^\W_]))|[\]`]",
    re.S,
)
_WOULD_BE_MARKUP = re.compile(
    r"[*`\[\]|]|\\(?![^\W_])|<(?=\S)|~(?=~)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])"
)
_WOULD_BE_A_BLOCK = re.compile(r"\A(?:\d+(?=[.)] )|(?=[#>+-]+ |[=-]+$|>))")


def _escaped(text: str) -> str:
    return _WOULD_BE_A_BLOCK.sub(r"\g<0>\\", _WOULD_BE_MARKUP.sub(r"\\\g<0>", text))


def _pieces(text: str) -> Iterator[tuple[str, Piece]]:
    place, unclosed = 0, list[str]()
    for found in _MARKUP.finditer(text):
        yield text[place : found.start()], text[place : found.start()]
        raw, place = found[0], found.end()
        if found["soft"] or (found["entity"] and html.unescape(raw) != raw):
            yield raw, " " if found["soft"] else html.unescape(raw)
        elif found["opens"] or found["closes"]:
            yield raw, Mark(Role.OPENS if found["opens"] else Role.CLOSES, "[", raw)
        elif found["emphasis"]:
            closes = raw in unclosed and not text[found.start() - 1].isspace()
            (unclosed.remove if closes else unclosed.append)(raw)
            yield raw, Mark(Role.CLOSES if closes else Role.OPENS, raw, raw)
        else:
            yield raw, Mark(Role.ALONE, None if found["spare"] else raw, raw)
    yield text[place:], text[place:]


def _passages(text: str) -> Iterator[Passage]:
    shadow = _FRONT_MATTER.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    starts = [0, *accumulate(map(len, re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", text)))]
    parser, place, before = MarkdownIt("commonmark").enable("table").disable("inline"), 0, ""
    for token in parser.parse(shadow):
        if token.type == "inline" and token.content and token.map:
            content = token.content.replace("|", "\\|") if before in ("th", "td") else token.content
            start = end = max(place, starts[token.map[0]])
            for number, line in enumerate(content.split("\n")):
                at = text.find(line.strip(), end, starts[token.map[1]])
                start, end = at if not number else start, at + len(line.strip())
                if at < 0:
                    break
            else:
                place = end
                yield passage_of(start, list(_pieces(text[start:end])), _escaped)
        before = token.tag


def draft_markdown(content: bytes, name: str, reading: Reading) -> Draft:
    document = Decoded.of(content, reading.encoding, name)
    return draft_of(document, _passages(document.text))
