"""XLIFF 1.2 and 2: its finished units as pairs, and its open ones filled."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from ..errors import UserError
from ..files.decoding import Decoded
from .languages import Languages, is_reversed
from .reading import Draft, Filled, Numbered, Pairs, Reading
from .xml_reading import (
    SAFE,
    Element,
    fill,
    inline_of,
    name_of_tag,
    parsing,
    require_root,
    streamed,
)

_OPEN_STATES = ("new", "needs-translation", "initial")


class _Unit(NamedTuple):
    element: Element  # 1.2's trans-unit, or 2's segment
    source: Element
    target: Element | None

    @classmethod
    def of(cls, element: Element) -> "_Unit | None":
        """None if it is not for translation."""
        sources = [element.find("{*}seg-source"), element.find("{*}source")]
        source = next((each for each in sources if each is not None), None)
        said = (each.get("translate") for each in (element, *element.iterancestors()))
        if source is None or next(filter(None, said), "yes") == "no":
            return None
        return cls(element, source, element.find("{*}target"))

    @property
    def is_new(self) -> bool:
        return name_of_tag(self.element) == "segment"

    @property
    def state(self) -> str:
        holder = self.element if self.is_new or self.target is None else self.target
        return f"{holder.get('state', '')} {holder.get('subState', '')}".strip()

    @property
    def holder_of_languages(self) -> tuple[Element, Sequence[str]]:
        if self.is_new:
            return self.element.getroottree().getroot(), ("srcLang", "trgLang")
        return next(self.element.iterancestors("{*}file"), self.element), (
            "source-language",
            "target-language",
        )

    @property
    def languages(self) -> Languages:
        holder, names = self.holder_of_languages
        return Languages(*(holder.get(name, "") for name in names))

    def texts(self) -> tuple[str, str]:
        source = inline_of(self.source)
        target = None if self.target is None else inline_of(self.target, source)
        filled = target and (re.sub("|".join(target.marks), "", target.text).strip())
        return source.text.strip(), target.text.strip() if target and filled else ""

    def finished(self) -> Numbered | None:
        source, target = self.texts()
        doubted = self.state.startswith((*_OPEN_STATES, "needs")) or "review" in self.state
        return (
            (self.element.sourceline, source, target) if source and target and not doubted else None
        )

    def is_open(self) -> bool:
        """Some tools start a target as a copy of its source."""
        source, target = self.texts()
        signed = self.element.get("approved") == "yes" or self.state in ("final", "signed-off")
        return not signed and (not target or (target == source and self.state in _OPEN_STATES))

    def emptied_target(self) -> Element:
        target = self.target
        if target is None:
            target = etree.Element(re.sub(r"[\w-]+$", "target", self.source.tag))
            target.tail, before = self.source.tail, self.element.text or ""
            self.source.tail = before if before.isspace() else target.tail
            self.source.addnext(target)
        del target[:]
        target.text = None
        if self.is_new:
            self.element.attrib.update({"state": "translated", "subState": "bow:needs-review"})
        else:
            target.attrib.update(
                {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
            )
        return target


def read_xliff(path: Path, reading: Reading) -> Pairs:
    known = None
    for element in streamed(path, ["xliff"], ["trans-unit", "unit"]):
        own = [element] if name_of_tag(element) == "trans-unit" else element.findall("{*}segment")
        for unit in filter(None, map(_Unit.of, own)):
            if unit.languages != known:
                known = unit.languages
                backwards = is_reversed(known, reading.languages, str(path))
                reading.found(known.reversed() if backwards else known)
            if pair := unit.finished():
                yield (pair[0], pair[2], pair[1]) if backwards else pair


def draft_xliff(content: bytes, name: str, reading: Reading) -> Draft:
    with parsing(name):
        tree = etree.parse(io.BytesIO(content), etree.XMLParser(strip_cdata=False, **SAFE))
    require_root(tree.getroot(), ["xliff"], name)
    document = Decoded.of(content, tree.docinfo.encoding or "utf-8", name)
    units = list(filter(None, map(_Unit.of, tree.iter("{*}trans-unit", "{*}segment"))))
    waiting = [
        (unit, text)
        for unit in units
        if unit.is_open() and (text := inline_of(unit.source)).text.strip()
    ]
    for unit, _ in waiting:
        holder, (_, attribute) = unit.holder_of_languages
        if target := reading.require_direction(unit.languages, name).target:
            holder.set(attribute, target)
        elif unit.is_new:
            raise UserError(f"{name} names no target language; give --languages SRC TGT")

    def filled(translations: Sequence[str]) -> Filled:
        unfilled = []
        for (unit, inline), translation in zip(waiting, translations, strict=True):
            if pieces := inline.pieces_of(translation):
                fill(unit.emptied_target(), pieces)
            else:
                unfilled.append(unit.element.sourceline)
        opening = re.match(r"(<\?xml\s.*?\?>\s*)?", document.text, re.S)
        body = etree.tostring(tree, encoding="unicode").replace("\n", document.line_end)
        text = (opening[0] if opening else "") + body + document.text[len(document.text.rstrip()) :]
        return Filled(document.encoded(text, "xmlcharrefreplace"), unfilled)

    known = list(filter(None, map(_Unit.finished, units)))
    return Draft([inline.text for _, inline in waiting], filled, known)
