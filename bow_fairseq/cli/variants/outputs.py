"""Reading an engine's translations."""

from collections.abc import Iterable
from pathlib import Path

from ...files.reading import output_encoding
from ...formats.documents import Document
from ...formats.nist import in_order


def engines_lines(path: Path, encoding: str, source: Document | None = None) -> Iterable[str]:
    document = Document.open(path, output_encoding(path, encoding))
    if not document.sets:
        return document.single_texts()
    segments = document.keyed("tstset")
    return in_order(segments, source.keyed() if source and source.sets else segments, path)
