"""NIST evaluation sets (`srcset`, `refset`, `tstset`), in their SGML and XML forms.

The SGML form is no XML: it leaves `&` and `<` bare, and attributes unquoted. So both are
scanned for the few tags that matter, and no declared entity is ever expanded.
"""

import html
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from ..errors import UserError

Key = tuple[str, str]  # document id and segment id
Segments = dict[Key, str]

_SETS = ("srcset", "refset", "tstset")
_IDS = ("id", "docid", "refid", "sysid")
_OPENING = re.compile(r"\s*<(\?xml|!doctype\s+mteval|mteval|(src|ref|tst)set)\b", re.I)
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
    r"|<(?P<closing>/?)(?P<tag>(?:src|ref|tst)set|doc|seg)(?P<attributes>(?:\s[^<>]*)?/?)>",
    re.I | re.S | re.A,  # or `ſ` would pass for `s`
)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")
_ESCAPED = re.compile(
    r"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|(&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-f]{1,6});)",
    re.I | re.S,
)


def opens_a_set(line: str) -> bool:
    return bool(_OPENING.match(line))


def write_set(keys: Iterable[Key], texts: Iterable[str]) -> Iterator[str]:
    """The lines of a `tstset`, which read as SGML and as XML."""
    yield '<tstset sysid="bow_fairseq">'
    for document, segments in groupby(zip(keys, texts, strict=True), lambda each: each[0][0]):
        yield f'<doc docid="{html.escape(document)}" sysid="bow_fairseq">'
        for (_, number), text in segments:
            yield f'<seg id="{html.escape(number)}">{html.escape(text, quote=False)}</seg>'
        yield "</doc>"
    yield "</tstset>"


def read_sets(text: str, path: Path) -> dict[str, list[Segments]]:
    """For each kind of set in `text`, its versions: a reference or a system each."""

    def refuse(offset: int, problem: str) -> UserError:
        line = text.count("\n", 0, offset) + 1
        return UserError(f"{path}, line {line}: {problem}; this is no whole NIST set")

    versions: dict[tuple[str, ...], Segments] = {}
    opened: dict[str, dict[str, str]] = {}  # the attributes of the open set, doc and seg
    start = 0
    for markup in _MARKUP.finditer(text):
        if not markup["tag"]:
            continue
        tag = "set" if markup["tag"].lower() in _SETS else markup["tag"].lower()
        depth = ("set", "doc", "seg").index(tag)
        if len(opened) != depth + bool(markup["closing"]):
            raise refuse(markup.start(), f"<{markup['closing']}{markup['tag']}> is out of place")
        if not markup["closing"]:
            found = _ATTRIBUTE.findall(markup["attributes"])
            opened[tag] = {name.lower(): _unescape("".join(values)) for name, *values in found}
            opened[tag] = {name: opened[tag][name] for name in _IDS if name in opened[tag]}
            opened[tag][f"<{tag}>"] = markup["tag"].lower()
            start = markup.end()
            if not markup["attributes"].endswith("/"):
                continue
        if tag == "seg":
            names = {**opened["set"], **opened["doc"]}
            segments = versions.setdefault(
                tuple(names.get(name, "") for name in ("<set>", "refid", "sysid")), {}
            )
            key = (names.get("docid", ""), opened["seg"].get("id", str(len(segments) + 1)))
            if key in segments:
                raise refuse(start, f"segment {key[1]} of document {key[0]} comes twice")
            segments[key] = _unescape(text[start : markup.start()])
        del opened[tag]
    if opened or not versions:
        raise refuse(
            len(text), f"<{[*opened][-1]}> is never closed" if opened else "no <seg> found"
        )
    sets: dict[str, list[Segments]] = {}
    for (kind, *_), segments in versions.items():
        sets.setdefault(kind, []).append(segments)
    return sets


def in_order(version: Segments, keys: Collection[Key], path: Path) -> list[str]:
    for document, segment in keys:
        if (document, segment) not in version:
            raise UserError(
                f"{path} lacks segment {segment} of document {document}; "
                "all files must be of the same test set"
            )
    return [version[key] for key in keys]


def _unescape(segment: str) -> str:
    text = _ESCAPED.sub(lambda found: found[1] or html.unescape(found[2] or ""), segment)
    return " ".join(text.split())
