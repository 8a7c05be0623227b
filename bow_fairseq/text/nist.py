"""NIST evaluation sets (`srcset`, `refset`, `tstset`), in their SGML and XML forms.

The SGML form is no XML: it leaves `&` and `<` bare, and attributes unquoted. So both are
scanned for the few tags that matter, and no declared entity is ever expanded.
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import UserError
from .reading import read_lines

Key = tuple[str, str]  # document id and segment id
Segments = dict[Key, str]

_SETS = ("srcset", "refset", "tstset")
_IDS = ("id", "docid", "refid", "sysid")
_SUFFIXES = {".sgm", ".sgml", ".xml"}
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


def has_set_suffix(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES


def read_versions(
    path: Path, encoding: str = "utf-8", kind: str = "srcset"
) -> list[Segments] | list[list[str]]:
    """Each reference or system in a NIST set, or the lines of a plain file as the only one.

    From a file with several kinds of set, only those of this `kind`.
    """
    lines = list(read_lines(path, encoding))
    if has_set_suffix(path) or _OPENING.match(next(filter(str.strip, lines), "")):
        return _parse("\n".join(lines), path, kind)
    return [lines]


def read_segments(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The segments of a source set, in order."""
    versions = _parse("\n".join(read_lines(path, encoding)), path, "srcset")
    if len(versions) > 1:
        raise UserError(f"{path} holds {len(versions)} versions of the text; give the srcset")
    yield from versions[0].values()


def _parse(text: str, path: Path, kind: str) -> list[Segments]:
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
            opened[tag] = {name.lower(): "".join(values) for name, *values in found}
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
    wanted = [segments for name, segments in versions.items() if name[0] == kind]
    return wanted or list(versions.values())


def _unescape(segment: str) -> str:
    text = _ESCAPED.sub(lambda found: found[1] or html.unescape(found[2] or ""), segment)
    return " ".join(text.split())
