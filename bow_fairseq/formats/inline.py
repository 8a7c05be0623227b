"""A format's inline markup as plain tags, which a translation keeps as it keeps any literal."""

import re
from collections.abc import Hashable, Iterable, Iterator
from enum import Enum
from typing import Any, NamedTuple


class Role(Enum):
    OPENS = "<{}g{}>"
    CLOSES = "</{}g{}>"
    ALONE = "<{}x{}/>"


class Mark(NamedTuple):
    role: Role
    key: Hashable  # the same for both of a pair, and in a source and its translation
    content: Any = None  # what the format needs in order to write it again


Piece = str | Mark


def _paired(pieces: Iterable[Piece]) -> list[Piece]:
    """Marks that are not rightly nested stand alone."""
    result, unclosed = list(pieces), list[tuple[int, Mark]]()
    matched = set()
    for place, piece in enumerate(result):
        if isinstance(piece, Mark) and piece.role == Role.OPENS:
            unclosed.append((place, piece))
        elif isinstance(piece, Mark) and piece.role == Role.CLOSES:
            depths = [depth for depth, (_, each) in enumerate(unclosed) if each.key == piece.key]
            if depths:
                matched |= {unclosed[depths[-1]][0], place}
                del unclosed[depths[-1] :]
    return [
        piece._replace(role=Role.ALONE) if isinstance(piece, Mark) and at not in matched else piece
        for at, piece in enumerate(result)
    ]


class Inline:
    """One text. Its translation in a memory is numbered `like` it."""

    def __init__(self, pieces: Iterable[Piece], like: "Inline | None" = None) -> None:
        pieces = _paired(pieces)
        words = "".join(each for each in pieces if isinstance(each, str))
        self._prefix: str = like._prefix if like else ""
        while re.search(rf"</?{self._prefix}[gx]\d+/?>", words):  # the text's own stay text
            self._prefix += "z"
        self.marks: dict[str, Mark] = {}
        self._numbers: dict[Hashable, list[int]] = {}
        self.text = "".join(self._written(pieces, like))
        self.has_words = any(map(str.isalpha, words))

    def _written(self, pieces: list[Piece], like: "Inline | None") -> Iterator[str]:
        theirs = {key: list(numbers) for key, numbers in like._numbers.items()} if like else {}
        count, unclosed = sum(map(len, theirs.values())), list[int]()
        for piece in pieces:
            if isinstance(piece, str):
                yield piece
                continue
            if piece.role == Role.CLOSES:
                number = unclosed.pop()
            else:
                number = theirs[piece.key].pop(0) if theirs.get(piece.key) else (count := count + 1)
                self._numbers.setdefault(piece.key, []).append(number)
                unclosed += [number] * (piece.role == Role.OPENS)
            self.marks[tag := piece.role.value.format(self._prefix, number)] = piece
            yield tag

    def pieces_of(self, translation: str) -> list[Piece] | None:
        """None unless it has each mark once, and rightly nested."""
        parts = re.split(rf"(</?{self._prefix}[gx]\d+/?>)", self._snug(translation))
        if sorted(parts[1::2]) != sorted(self.marks):
            return None
        unclosed = []
        for tag in parts[1::2]:
            if self.marks[tag].role == Role.OPENS:
                unclosed.append(tag)
            elif self.marks[tag].role == Role.CLOSES and unclosed[-1:] != [tag.replace("/", "")]:
                return None
            elif self.marks[tag].role == Role.CLOSES:
                unclosed.pop()
        return [self.marks[part] if at % 2 else part for at, part in enumerate(parts) if part]

    def _snug(self, text: str) -> str:
        """A space that the source has outside a pair goes outside: `* word*` is no emphasis."""
        for tag, mark in reversed(self.marks.items()):
            if mark.role == Role.OPENS and f"{tag} " not in self.text:
                text = re.sub(rf" *{tag} +", f" {tag}", text)
        for tag, mark in self.marks.items():
            if mark.role == Role.CLOSES and f" {tag}" not in self.text:
                text = re.sub(rf" +{tag} *", f"{tag} ", text)
        return text.strip(" ") if self.text == self.text.strip(" ") else text
