"""A program's message as texts to translate: without its access key, wrapping and columns."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ..text.literals import find_literals
from ..text.scripts import is_unspaced

_MARKERS = "_&~"
# A line break is wrapping if a sentence runs over it. Other breaks, tabs and gaps are layout.
_WRAPPING = r"(?<=[^\W\d]|,) ?\n(?=[^\W\dA-Z])"
_LAYOUT = re.compile(r"((?:\A\s+|\s+\Z|\s*[\n\t\r\f\v]\s*|(?<![.!?]) {2,}| {3,}))")
_SHORTEST_WRAPPED = 40  # characters of a line; shorter ones are a list
_KEYED = re.compile(rf"(\w*?)([{_MARKERS}])([^\W_]\w*)")
_JOINED = "\ufdd2"


class AccessKeys:
    """The sign before a menu's underlined letter, as one catalogue uses it."""

    def __init__(self, sources: Iterable[str]) -> None:
        sources = list(sources)
        self._words = {word for text in sources for word in re.findall(r"\w+", text.lower())}
        self._used = {
            found[2]
            for text in sources
            for found in _KEYED.finditer(text)
            if not found[1] and found[3].istitle() and self._is_alone(found, text)
        }

    def _is_alone(self, found: re.Match[str], text: str) -> bool:
        entity = found[2] == "&" and text[found.end() :].startswith(";")
        return text.count(found[2]) == 1 and not entity

    def place_in(self, text: str) -> int | None:
        """An underscore inside a word may be an identifier's, as in max_len."""
        for found in _KEYED.finditer(text) if self._used else ():
            before, marker, after = found.groups()
            word = before + after
            known = (
                not before
                or word.lower() in self._words
                or (word.istitle() and " " not in text[: found.start()])
            )
            holders = (
                each for each in find_literals(text) if each.start <= found.start(2) < each.end
            )
            inside = any(each.text != found[0] for each in holders)
            if marker in self._used and self._is_alone(found, text) and known and not inside:
                return found.start(2)
        return None


class Message:
    def __init__(self, source: str, keys: AccessKeys) -> None:
        place = keys.place_in(source)
        self._key = "" if place is None else source[place : place + 2]
        plain = source if place is None else source[:place] + source[place + 1 :]
        self._width = max(map(len, plain.split("\n")))
        self._parts = _parts(plain)
        self.texts = _texts(self._parts)

    def pairs_with(self, target: str) -> list[tuple[str, str]]:
        if self._key:
            marker = re.escape(self._key[0])
            target = re.sub(rf" ?\({marker}\w\)|{marker}(?=\w)", "", target, count=1)
        others = _texts(_parts(target))
        if len(others) == len(self.texts):
            return list(zip(self.texts, others, strict=True))
        return [(" ".join(self.texts), " ".join(others))] if others and self.texts else []

    def translated(self, translations: Iterator[str]) -> str:
        """It takes one translation for each of its texts."""
        parts = list(self._parts)
        for at in range(0, len(parts), 2):
            if parts[at]:
                wrapped, parts[at] = _JOINED in parts[at], next(translations)
                if wrapped and not any(" " in each.text for each in find_literals(parts[at])):
                    parts[at] = textwrap.fill(
                        parts[at], self._width, break_long_words=False, break_on_hyphens=False
                    )
        return self._with_key("".join(parts)) if self._key else "".join(parts)

    def _with_key(self, text: str) -> str:
        marker, letter = self._key[0], self._key[1]
        taken = {at for each in find_literals(text) for at in range(each.start, each.end + 1)}
        free = [
            at
            for at, each in enumerate(text)
            if each.isalnum() and at not in taken and not is_unspaced(each)
        ]
        same = [at for at in free if text[at].lower() == letter.lower()]
        if free:
            return f"{text[: (same or free)[0]]}{marker}{text[(same or free)[0] :]}"
        end = len(text.rstrip(".…:： \n"))
        return f"{text[:end]}({marker}{letter.upper()}){text[end:]}"


def _parts(text: str) -> list[str]:
    """Texts and the layout between them, in turn."""
    long = max(map(len, text.split("\n"))) >= _SHORTEST_WRAPPED
    return _LAYOUT.split(re.sub(_WRAPPING, _JOINED, text) if long else text)


def _texts(parts: Sequence[str]) -> list[str]:
    return [part.replace(_JOINED, " ") for part in parts[::2] if part]
