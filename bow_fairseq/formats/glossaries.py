"""A glossary's entries: a corpus in which a term may lack its translation."""

from dataclasses import replace
from pathlib import Path

from .corpus import Corpus, GivenCorpus
from .reading import Reading


def read_glossary(given: GivenCorpus, reading: Reading, scratch: Path) -> list[tuple[str, str]]:
    """A term that stands alone on its line has an empty translation."""
    return list(Corpus.of(given, replace(reading, lone_cells=True), scratch).texts())
