"""What every reader of pairs is told, and what every format's translation goes through."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import UserError
from .languages import Languages

Numbered = tuple[int, str, str]  # a pair's line, source and target
Pairs = Iterator[Numbered]


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Reading:
    encoding: str = "utf-8"  # unless a file declares its own
    languages: Languages = Languages()
    say: Callable[[str], None] = _ignore
    found: Callable[[Languages], None] = _ignore  # told those that a file names
    padded: bool = False  # the shorter of two files, with blank lines
    lone_cells: bool = False  # a row may end after its source

    def require_direction(self, stated: Languages, name: str) -> Languages:
        """For a file that is to be translated."""
        if not stated.agrees_with(self.languages):
            raise UserError(f"{name} is from {stated}, and the model from {self.languages}")
        return stated.filled_from(self.languages)


class Filled(NamedTuple):
    content: bytes
    unfilled: Sequence[int] = ()  # lines at which a translation would have broken the file


@dataclass(frozen=True)
class Draft:
    """A document that waits for the translations of its texts, each of them one line."""

    texts: list[str]
    filled: Callable[[Sequence[str]], Filled]
    known: Sequence[Numbered] = field(default=())  # its own finished pairs


def on_one_line(text: str) -> str:
    """Line breaks in marked-up text are layout."""
    return " ".join(filter(None, (line.strip(" \t") for line in text.splitlines())))
