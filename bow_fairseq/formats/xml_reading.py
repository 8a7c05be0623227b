"""XML, with no entity expanded and nothing fetched. libxml2 refuses a depth of over 256."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lxml import etree

from ..errors import UserError
from ..files.reading import reading_bytes
from .inline import Inline, Mark, Piece, Role

Element = Any

SAFE = {"resolve_entities": False, "no_network": True, "load_dtd": False, "huge_tree": False}
_HOLDING_TEXT = {"g", "pc", "mrk", "hi"}
_OPENING, _CLOSING = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_BREAK = re.compile(r"[ \t]*[\r\n]\s*")
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@contextmanager
def parsing(name: object) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        reason = re.sub(r",? (line \d+|use XML_PARSE|try XML_PARSE).*", "", error.msg or "no XML")
        raise UserError(
            f"{name}, line {max(1, error.lineno or 0)}: {reason}; mend the XML"
        ) from None


def name_of_tag(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def language_of(element: Element) -> str:
    return element.get("{http://www.w3.org/XML/1998/namespace}lang") or element.get("lang", "")


def streamed(path: Path, roots: Sequence[str], tags: Sequence[str]) -> Iterator[Element]:
    """Each element with one of `tags` as it ends. It is then let go, so memory stays flat."""
    with reading_bytes(path) as file, parsing(path):
        events = etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in tags], **SAFE)
        for _, element in events:
            yield element
            element.clear(keep_tail=True)
            while element.getprevious() is not None and element.getparent() is not None:
                del element.getparent()[0]
        require_root(events.root, roots, path)


def require_root(root: Element, names: Sequence[str], name: object) -> None:
    if name_of_tag(root) not in names:
        raise UserError(
            f"{name}, line {root.sourceline}: expected <{names[0]}>, not <{name_of_tag(root)}>"
        )


def inline_of(element: Element, like: Inline | None = None) -> Inline:
    """Of a segment in TMX or XLIFF."""
    return Inline(_pieces(element), like)


def _pieces(element: Element) -> Iterator[Piece]:
    yield _BREAK.sub(" ", element.text or "")
    for child in element:
        name, attributes = name_of_tag(child), child.attrib if name_of_tag(child) else {}
        keys = (attributes.get(each) for each in ("startRef", "rid", "i", "id", "mid", "x"))
        key = next(filter(None, keys), name)
        kept = attributes.get("translate") == "no" or attributes.get("mtype") == "protected"
        if name in _HOLDING_TEXT and not kept:
            yield Mark(Role.OPENS, (name, key), child)
            yield from _pieces(child)
            yield Mark(Role.CLOSES, (name, key), child)
        else:
            role = (
                Role.OPENS if name in _OPENING else Role.CLOSES if name in _CLOSING else Role.ALONE
            )
            yield Mark(role, key, (child,))
        yield _BREAK.sub(" ", child.tail or "")


def fill(element: Element, pieces: Sequence[Piece]) -> None:
    """Give an empty `element` this content."""
    inside = [element]
    for piece in pieces:
        parent = inside[-1]
        if isinstance(piece, str) and len(parent):
            parent[-1].tail = (parent[-1].tail or "") + NOT_IN_XML.sub(" ", piece)
        elif isinstance(piece, str):
            parent.text = (parent.text or "") + NOT_IN_XML.sub(" ", piece)
        elif isinstance(piece.content, tuple):
            parent.append(copy.deepcopy(piece.content[0]))
            parent[-1].tail = None
        elif piece.role == Role.OPENS:
            inside.append(etree.SubElement(parent, piece.content.tag, piece.content.attrib))
        else:
            inside.pop()
