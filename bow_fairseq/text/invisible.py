"""Characters that no reader sees, and that must not change a translation or a score."""

import re

from ..errors import UserError
from .scripts import spaces_sentences_only

_WORD_BREAK = "\u200b"
# Soft hyphens, word joiners, and marks of direction. Joiners and variation selectors are
# spelling in Arabic and Indic scripts and in emoji, so they stay after those.
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u206f\ufeff]"
    "|(?<![\u0590-\u1dff\u200c\u200d\u2100-\u2bff\ua000-\uabff\ufb00-\ufeff\U00010000-\U0001ffff])"
    "(?<![©®‼⁉〰〽㊗㊙])(?!\ufe0f\u20e3)[\u200c\u200d\ufe00-\ufe0f]+"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def visible(text: str, word_breaks: bool = False) -> str:
    """With `word_breaks`, a zero-width space stays where Thai, Lao, Burmese or Khmer has one."""
    if text.isascii():
        return text
    return _INVISIBLE.sub(lambda found: found[0] * _stays(found, word_breaks), text)


def visible_places(text: str, word_breaks: bool = False) -> list[int]:
    """Where each character of `visible(text)` stands in `text`."""
    hidden = (each for each in _INVISIBLE.finditer(text) if not _stays(each, word_breaks))
    gone = {place for each in hidden for place in range(*each.span())}
    return [place for place in range(len(text)) if place not in gone]


def _stays(found: re.Match[str], word_breaks: bool) -> bool:
    before = found.string[found.start() - 1 : found.start()]
    return word_breaks and found[0] == _WORD_BREAK and spaces_sentences_only(before)


def require_text(text: object, where: str) -> None:
    """For strings from a program, which no decoder has checked."""
    if not isinstance(text, str):
        raise TypeError(f"{where} is {text!r:.60}, where a string is expected")
    if not text.isascii() and (found := _SURROGATE.search(text)):
        raise UserError(
            f"{where} holds the lone surrogate U+{ord(found[0]):X}, so it was decoded wrongly; "
            "read it again in its own encoding"
        )
