"""One language's text: plain lines, or the segments of a NIST set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ..errors import UserError
from ..files.reading import name_of, read_lines
from . import nist
from .kinds import LINES, NIST, format_of
from .tables import looks_like_a_table

_TELLING_LINES = 50


@dataclass(frozen=True)
class Document:
    """A file's text. A NIST set may hold several versions of it, each segment under a key."""

    path: Path
    lines: Iterator[str]  # none if it has sets
    sets: dict[str, list[nist.Segments]] = field(default_factory=dict)

    @classmethod
    def open(cls, path: Path, encoding: str = "utf-8") -> "Document":
        named = format_of(path)
        lines, opening = read_lines(path, encoding), []
        for line in lines:  # one is enough: its writer may be waiting for our answer
            opening.append(line)
            break
        if named == NIST or nist.opens_a_set("".join(opening)):
            return cls(path, iter(()), nist.read_sets("\n".join(chain(opening, lines)), path))
        return cls(path, chain(opening, lines))

    def single_texts(self) -> Iterator[str]:
        """Its lines, for a reader to whom a line with several fields would be one text."""
        first = list(islice(self.lines, _TELLING_LINES))
        if looks_like_a_table(self.path, first) or "".join(first[:1]).startswith('{"source": '):
            raise UserError(
                f"{name_of(self.path)} has several fields on a line, as a table of pairs and the "
                "output of --nbest and --json do; give one text a line (`cut -f` takes a column), "
                "or, for a table as a corpus, give each after a flag of its own"
            )
        return chain(first, self.lines)

    def versions(self, kind: str) -> Sequence[nist.Segments | list[str]]:
        """From a file with several kinds of set, only those of this `kind`."""
        if not self.sets:
            return [list(self.lines if kind == "srcset" else self.single_texts())]
        return self._sets_of(kind)

    def _sets_of(self, kind: str) -> list[nist.Segments]:
        return self.sets.get(kind) or [*chain(*self.sets.values())]

    def keyed(self, kind: str = "srcset") -> nist.Segments:
        """The one version in a NIST set."""
        versions = self._sets_of(kind)
        if len(versions) > 1:
            raise UserError(f"{self.path} holds {len(versions)} versions of the text; give one")
        return versions[0]

    def segments(self, kind: str = "srcset") -> Iterable[str]:
        return self.keyed(kind).values() if self.sets else self.lines

    def writer_for(self, output: Path) -> Callable[[Iterable[str]], Iterable[str]]:
        """What turns a text for each segment into the lines of `output`."""
        if format_of(output) == LINES:
            return iter
        if not self.sets:
            raise UserError(
                f"{output} would be a NIST set, whose ids {name_of(self.path)} lacks; "
                "give a srcset, or name the output as plain text"
            )
        return partial(nist.write_set, self.keyed())
