"""A user's corpus, from wherever it comes, as pairs that can be read again and again."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UserError
from ..files.compression import kind_of
from ..files.reading import STANDARD_STREAM, can_reread, name_of
from ..text.invisible import require_text
from .documents import Document
from .kinds import READERS
from .languages import Languages, OtherLanguages
from .pairs import numbered_pairs
from .reading import Numbered, Reading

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
    reading: Reading
    languages: Languages = Languages()  # that the file names
    kept: Path | None = None  # the pairs as JSON lines, if their origin can be read only once


@dataclass(frozen=True)
class Corpus:
    parts: tuple[_Part, ...]
    swapped: bool = False

    @classmethod
    def of(cls, given: GivenCorpus, reading: Reading, scratch: Path) -> "Corpus":
        """From a path, two paths, or pairs. The private folder `scratch` must outlast it."""
        if isinstance(given, Corpus):
            return given
        items: Any = [given] if isinstance(given, str | os.PathLike) else given
        if not (isinstance(items, Sequence) and items and isinstance(items[0], str | os.PathLike)):
            return cls(
                (
                    _Part(
                        "the given pairs",
                        [],
                        Reading(languages=reading.languages),
                        kept=_keep(_checked(items), scratch),
                    ),
                )
            )
        paths = [Path(item) for item in items]
        if paths.count(STANDARD_STREAM) > 1:
            raise UserError("standard input can hold only one side; pipe a TSV instead")
        if len(paths) == 1 and paths[0].is_dir():
            return cls._of_folder(paths[0], reading, scratch)
        found = [Languages()]
        pairs = numbered_pairs(paths, replace(reading, found=found.append))
        kept = None if all(map(can_reread, paths)) else _keep(pairs, scratch)
        next(pairs, None)  # for its remarks and complaints
        quietly = Reading(reading.encoding, reading.languages, lone_cells=reading.lone_cells)
        return cls((_Part(" and ".join(map(name_of, paths)), paths, quietly, found[-1], kept),))

    @classmethod
    def _of_folder(cls, folder: Path, reading: Reading, scratch: Path) -> "Corpus":
        """Its files of pairs, at any depth, but for hidden ones and those in other languages."""
        corpora, others, seen = [], 0, set()
        for path in sorted(folder.rglob("*")):
            hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
            # A locale folder has links to its own catalogues.
            if (
                kind_of(path) in READERS
                and path.is_file()
                and not (hidden or path.resolve() in seen)
            ):
                seen.add(path.resolve())
                try:
                    corpora.append(cls.of(path, reading, scratch))
                except OtherLanguages:
                    others += 1
        if others:
            reading.say(f"{folder}: {others:,} file(s) in other languages are skipped")
        if not corpora:
            raise UserError(f"{folder} has no file of pairs to use; those are {', '.join(READERS)}")
        return cls.joined(corpora)

    @classmethod
    def of_lines(cls, given: File | Iterable[str], encoding: str, scratch: Path) -> "Corpus":
        """Text in one language, with each line as both sides."""
        if not isinstance(given, str | os.PathLike):
            return cls.of(((line, line) for line in given), Reading(), scratch)
        path = Path(given)
        (part,) = cls.of_lines(Document.open(path, encoding).segments(), encoding, scratch).parts
        return cls((replace(part, name=name_of(path), paths=[path]),))

    def reversed(self) -> "Corpus":
        return replace(self, swapped=not self.swapped)

    @classmethod
    def joined(cls, corpora: Iterable["Corpus"]) -> "Corpus":
        parts = tuple(part for corpus in corpora for part in corpus.parts)
        named = {part.languages: part for part in parts}
        for one, other in combinations(named.values(), 2):
            if not (all(one.reading.languages) or one.languages.agrees_with(other.languages)):
                raise UserError(
                    f"{one.name} is from {one.languages}, but {other.name} from {other.languages}; "
                    "name the two to use with --languages SRC TGT"
                )
        return cls(parts)

    @property
    def languages(self) -> Languages:
        """Those asked for, or else those that its files name."""
        known = [each for part in self.parts for each in (part.reading.languages, part.languages)]
        found = reduce(Languages.filled_from, known, Languages())
        return found.reversed() if self.swapped else found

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

    def counted(self, say: Callable[[str], None], padded: bool = False) -> Iterator[Pair]:
        """It tells how many pairs each file gave, unless that is all of one plain file's lines."""
        for part in self.parts:
            count = 0
            for pair in replace(self, parts=(part,))._pairs(padded):
                count += bool(pair.source and pair.target)
                yield pair
            if len(self.parts) > 1 or any(part.languages):
                say(f"{part.name}: {count:,} pairs")

    def _pairs(self, padded: bool) -> Iterator[Pair]:
        for part in self.parts:
            file = part.paths[0].name if part.paths else "-"
            pairs = (
                _kept(part.kept)
                if part.kept
                else numbered_pairs(part.paths, replace(part.reading, padded=padded))
            )
            for line, *sides in pairs:
                yield Pair(file, line, *(sides[::-1] if self.swapped else sides))

    def texts(self) -> Iterator[tuple[str, str]]:
        return ((pair.source, pair.target) for pair in self)


def _keep(pairs: Iterable[Numbered], scratch: Path) -> Path:
    with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=scratch, delete=False) as kept:
        kept.writelines(f"{json.dumps(pair)}\n" for pair in pairs)
    return Path(kept.name)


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
