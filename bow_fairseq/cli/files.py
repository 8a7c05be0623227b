"""A command's inputs and outputs: checked before any work."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..files.destinations import check_destinations
from ..files.privacy import withheld_from, withhold
from ..formats.corpus import Corpus
from ..formats.languages import Languages
from ..formats.reading import Reading
from ..storage.headers import require_not_stored

# JSON may leave these bare, but some readers break lines at them.
_ESCAPE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def guard(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Refuse outputs that would destroy something, and keep them as private as the inputs."""
    written, read = list(filter(None, outputs)), list(filter(None, inputs))
    check_destinations(written, read)
    for path in written:
        require_not_stored(path)
        withhold(withheld_from(read, path))


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def opening_corpora(
    encoding: str, languages: Sequence[str] | None
) -> Iterator[Callable[..., Corpus]]:
    """Yield a function that makes one corpus of the files after each repetition of a flag."""
    reading = Reading(encoding, Languages.given(languages), say)
    with tempfile.TemporaryDirectory() as scratch:

        def corpus_of(given: Sequence[Sequence[Path]], lone_cells: bool = False) -> Corpus:
            own = replace(reading, lone_cells=lone_cells)
            return Corpus.joined(Corpus.of(paths, own, Path(scratch)) for paths in given)

        yield corpus_of


def json_line(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False).translate(_ESCAPE_BREAKS)
