"""A glossary's entries: a corpus in which a term may lack its translation."""

import os
from pathlib import Path

from .corpus import Corpus, GivenCorpus
from .tables import read_table


def read_glossary(given: GivenCorpus, encoding: str, scratch: Path) -> list[tuple[str, str]]:
    """A term that stands alone on its line has an empty translation."""
    if not isinstance(given, str | os.PathLike):
        return list(Corpus.of(given, encoding, scratch).texts())
    return [
        pair[1:] for pair in read_table(Path(given), encoding, lambda note: None, lone_cells=True)
    ]
