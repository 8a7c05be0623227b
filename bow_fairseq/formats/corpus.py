"""A user's corpus, from wherever it comes, as pairs that can be read again and again."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UserError
from ..files.reading import STANDARD_STREAM, can_reread, name_of
from ..text.invisible import require_text
from .documents import Document
from .pairs import numbered_pairs

File = str | os.PathLike[str]
type GivenCorpus = File | Sequence[File] | Iterable[tuple[str, str]] | Corpus


class Pair(NamedTuple):
    file: str  # without its folder, which is nobody else's business
    line: int
    source: str
    target: str


@dataclass(frozen=True)
class _Part:
    name: str
    paths: Sequence[Path]
    encoding: str
    kept: Path | None = None  # the pairs as JSON lines, if their origin can be read only once


@dataclass(frozen=True)
class Corpus:
    parts: tuple[_Part, ...]
    swapped: bool = False

    @classmethod
    def of(
        cls,
        given: GivenCorpus,
        encoding: str,
        scratch: Path,
        say: Callable[[str], None] = lambda note: None,
    ) -> "Corpus":
        """From a path, two paths, or pairs. The private folder `scratch` must outlast it."""
        if isinstance(given, Corpus):
            return given
        items: Any = [given] if isinstance(given, str | os.PathLike) else given
        if isinstance(items, Sequence) and items and isinstance(items[0], str | os.PathLike):
            paths = [Path(item) for item in items]
            name = " and ".join(map(name_of, paths))
            if paths.count(STANDARD_STREAM) > 1:
                raise UserError("standard input can hold only one side; pipe a TSV instead")
            pairs = numbered_pairs(paths, encoding, say)
            if all(map(can_reread, paths)):
                next(pairs, None)  # for its remarks and complaints
                return cls((_Part(name, paths, encoding),))
        else:
            name, paths, pairs = "the given pairs", [], _checked(items)
        with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=scratch, delete=False) as kept:
            kept.writelines(f"{json.dumps(pair)}\n" for pair in pairs)
        return cls((_Part(name, paths, encoding, Path(kept.name)),))

    @classmethod
    def of_lines(cls, given: File | Iterable[str], encoding: str, scratch: Path) -> "Corpus":
        """Text in one language, with each line as both sides."""
        if not isinstance(given, str | os.PathLike):
            return cls.of(((line, line) for line in given), encoding, scratch)
        path = Path(given)
        (part,) = cls.of_lines(Document.open(path, encoding).segments(), encoding, scratch).parts
        return cls((replace(part, name=name_of(path), paths=[path]),))

    def reversed(self) -> "Corpus":
        return replace(self, swapped=not self.swapped)

    @classmethod
    def joined(cls, corpora: Iterable["Corpus"]) -> "Corpus":
        return cls(tuple(part for corpus in corpora for part in corpus.parts))

    @property
    def name(self) -> str:
        return ", ".join(part.name for part in self.parts)

    @property
    def paths(self) -> list[Path]:
        return [path for part in self.parts for path in part.paths]

    def __iter__(self) -> Iterator[Pair]:
        return self._pairs(padded=False)

    def padded(self) -> Iterator[Pair]:
        """With blank lines at the end of a file that is too short."""
        return self._pairs(padded=True)

    def _pairs(self, padded: bool) -> Iterator[Pair]:
        for part in self.parts:
            file = part.paths[0].name if part.paths else "-"
            pairs = (
                _kept(part.kept)
                if part.kept
                else numbered_pairs(part.paths, part.encoding, padded=padded)
            )
            for line, *sides in pairs:
                yield Pair(file, line, *(sides[::-1] if self.swapped else sides))

    def texts(self) -> Iterator[tuple[str, str]]:
        return ((pair.source, pair.target) for pair in self)


def _kept(path: Path) -> Iterator[Any]:
    with path.open(encoding="ascii") as lines:
        yield from map(json.loads, lines)


def _checked(pairs: Iterable[Any]) -> Iterator[tuple[int, str, str]]:
    for number, pair in enumerate(pairs, 1):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise UserError(f"pair {number} is no (source, target) tuple: {pair!r:.60}")
        for text in pair:
            if not isinstance(text, str):
                raise UserError(f"pair {number} holds {text!r:.60}, where a string is expected")
            require_text(text, f"pair {number}")
        source, target = (text.replace("\r", " ").replace("\n", " ").strip() for text in pair)
        yield number, source, target
