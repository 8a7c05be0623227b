"""Faults that show in one pair, with no look at the others."""

import re
from collections import Counter
from collections.abc import Sequence

from ...evaluation.literals_kept import invented, match_literals
from ...text.literals import Kind, Literal, paired_tags

# UTF-8's later bytes, as Windows-1252 and Latin-1 show them.
_LATER = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MISREAD = re.compile(
    rf"[ÂÃ]{_LATER}|(?<=[a-z])[ÄÅ]{_LATER}|(?:[ÄÅÎÏÐÑ×ØÙ]{_LATER}){{2}}"
    rf"|[â-ï]{_LATER}{{2}}(?![»«“”])|[àá][\xa4-\xbb\x80-\x9f€‚ƒŽ]{_LATER}|\ufffd"
)
_MUST_AGREE = (Kind.PLACEHOLDER, Kind.TAG, Kind.URL)


def is_misread(text: str) -> bool:
    return not text.isascii() and bool(_MISREAD.search(text))


def differing_literal(literals: Sequence[Literal], source: str, target: str) -> str:
    """One that is lost or made up, or a number that has given way to another; else nothing."""
    found, others = match_literals(literals, target, paired_tags(source))
    spare = Counter(each.kind for each in others)
    for literal, match in zip(literals, found, strict=True):
        changed = literal.kind == Kind.NUMBER and spare[Kind.NUMBER] and len(literal.text) > 1
        if not match and (literal.kind in _MUST_AGREE or changed):
            return literal.text
    return next((each.text for each in invented(literals, others) if each.kind in _MUST_AGREE), "")
