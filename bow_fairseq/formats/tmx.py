"""Translation memories in TMX, and term bases in TBX."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from .languages import Languages, choose, folded, matching
from .reading import Pairs, Reading
from .xml_reading import NOT_IN_XML, Element, inline_of, language_of, name_of_tag, streamed

_UNITS_SCANNED = 10_000  # for the file's languages
_REJECTED = ("deprecated", "superseded", "notRecommended", "obsolete", "forbidden")


def _picker(
    path: Path, tags: Iterable[str], source: str, reading: Reading
) -> Callable[..., list[Element]]:
    """A function that gives a unit's source and target, or less if it lacks one."""
    chosen = choose(set(filter(None, tags)), reading.languages, str(path), source)
    reading.found(chosen)

    @cache
    def places(own: tuple[str, ...]) -> list[int]:
        found = [
            matching(side, [t for t in own if t != folded(other)])
            for side, other in (chosen, chosen.reversed())
        ]
        return [own.index(each[0]) for each in found if each]

    return lambda variants: [
        variants[at] for at in places(tuple(folded(language_of(v)) for v in variants))
    ]


def read_tmx(path: Path, reading: Reading) -> Pairs:
    tags, source = set[str](), ""
    for element in islice(streamed(path, ["tmx"], ["header", "tu"]), _UNITS_SCANNED):
        tags.update(map(language_of, element.iterchildren("{*}tuv")))
        source = source or element.get("srclang", "").replace("*all*", "")
    if not tags:
        return
    pick = _picker(path, tags, source, reading)
    for unit in streamed(path, ["tmx"], ["tu"]):
        segments = [each.find("{*}seg") for each in pick(list(unit.iterchildren("{*}tuv")))]
        if len(segments) == 2 and all(each is not None for each in segments):
            first = inline_of(segments[0])
            sides = first.text.strip(), inline_of(segments[1], first).text.strip()
            if all(sides):
                yield unit.sourceline, *sides


def read_tbx(path: Path, reading: Reading) -> Pairs:
    """Each of a concept's source terms, with its preferred target term."""

    def concepts() -> Iterator[tuple[Element, list[Element]]]:
        for concept in streamed(path, ["martif", "tbx"], ["termEntry", "conceptEntry"]):
            yield concept, list(concept.iterchildren("{*}langSet", "{*}langSec"))

    tags, source = set[str](), ""
    for concept, variants in concepts():
        tags.update(map(language_of, variants))
        source = language_of(concept.getroottree().getroot())
    pick = _picker(path, tags, source, reading)
    for concept, variants in concepts():
        if len(sides := list(map(_terms, pick(variants)))) == 2 and sides[1]:
            yield from ((concept.sourceline, term, sides[1][0]) for term in sides[0])


def _terms(variant: Element) -> list[str]:
    ranked = []
    for term in variant.iter("{*}term"):
        notes = [each.text or "" for each in term.getparent() if name_of_tag(each) == "termNote"]
        if not any(note.startswith(_REJECTED) for note in notes):
            preferred = any(note.startswith("preferred") for note in notes)
            ranked.append((not preferred, " ".join("".join(term.itertext()).split())))
    return [text for _, text in sorted(ranked, key=lambda each: each[0]) if text]


def as_tmx(pairs: Mapping[str, str], languages: Languages) -> str:
    def variant(tag: str, text: str) -> str:
        return (
            f"<tuv xml:lang={quoteattr(tag)}><seg>{escape(NOT_IN_XML.sub(' ', text))}</seg></tuv>"
        )

    header = (
        '<header creationtool="bow_fairseq" creationtoolversion="1" datatype="plaintext" '
        f'segtype="sentence" adminlang="en" o-tmf="jsonl" srclang={quoteattr(languages.source)}/>'
    )
    units = "".join(
        f"<tu>{''.join(map(variant, languages, pair))}</tu>\n" for pair in pairs.items()
    )
    declaration = '<?xml version="1.0" encoding="UTF-8"?>'
    return f'{declaration}\n<tmx version="1.4">\n{header}\n<body>\n{units}</body>\n</tmx>\n'
