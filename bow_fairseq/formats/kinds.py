"""The one place where a file's format is chosen. A format's module is loaded when it is needed."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files.compression import kind_of
from .reading import Draft, Pairs, Reading

LINES, NIST = "lines", "NIST"
# Suffixes, what reads such a file's pairs, and what translates it as a document.
_TABLE = (
    (".tmx", "tmx:read_tmx", None),
    (".tbx", "tmx:read_tbx", None),
    (".xlf .xliff .sdlxliff .mqxliff", "xliff:read_xliff", "xliff:draft_xliff"),
    (".po .pot", "gettext_catalogues:read_po", "gettext_catalogues:draft_po"),
    (".mo .gmo", "gettext_catalogues:read_mo", None),
    (".xlsx .ods", "sheets:read_spreadsheet", None),
    (".jsonl .ndjson", "sheets:read_json_lines", None),
    (".tsv .csv", "tables:read_table", None),
    (".srt .vtt", None, "subtitles:draft_subtitles"),
    (".md .markdown", None, "markdown:draft_markdown"),
    (".html .htm .xhtml", None, "web_pages:draft_html"),
)
READERS = {suffix: own for suffixes, own, _ in _TABLE if own for suffix in suffixes.split()}
DRAFTERS = {suffix: own for suffixes, _, own in _TABLE if own for suffix in suffixes.split()}
_NIST = (".sgm", ".sgml", ".xml")
_ALSO_LINES = (".tsv", ".csv", ".jsonl", ".ndjson", ".md", ".markdown", ".html", ".htm")
_FOREIGN = (".xls", ".doc", ".docx", ".odt", ".pdf", ".zip", ".7z", ".tar", ".tgz")


def _loaded(name: str | None) -> Any:
    return name and pkgutil.resolve_name(f"{__package__}.{name}")


def reader_of(path: Path) -> Callable[[Path, Reading], Pairs] | None:
    return _loaded(READERS.get(kind_of(path)))


def drafter_of(path: Path) -> Callable[[bytes, str, Reading], Draft] | None:
    return _loaded(DRAFTERS.get(kind_of(path)))


def format_of(path: Path) -> str:
    """Of a file that is to hold one language's lines."""
    kind = kind_of(path)
    if kind in _FOREIGN:
        raise UserError(
            f"{path}: {kind} files are neither read nor written; export it as text, XLIFF or XLSX"
        )
    if kind in (READERS | DRAFTERS) and kind not in _ALSO_LINES:
        raise UserError(
            f"{path}: a {kind} file cannot stand for lines of text"
            + "; as a corpus, give it alone after its flag" * (kind in READERS)
        )
    return NIST if kind in _NIST else LINES
