"""Tables that are no plain text: spreadsheets, and lines of JSON."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files.reading import read_document, read_lines
from .reading import Pairs, Reading, on_one_line
from .tables import Record, pairs_in

_MOST_UNPACKED = 2**30  # bytes
_MOST_CELLS = 50_000_000  # in the rectangle around those that are filled
_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_spreadsheet(path: Path, reading: Reading) -> Pairs:
    """Every visible sheet with two columns or more. A row's number stands for its line."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = read_document(path)
    try:
        _require_modest(content, path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = [
            each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
        ]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
    except (CalamineError, zipfile.BadZipFile, RuntimeError, EOFError) as error:
        raise UserError(f"{path} is cut off, locked, or no spreadsheet: {error}") from None
    for sheet in sheets:
        if sheet.width > 1 or (reading.lone_cells and sheet.width):
            rows = sheet.to_python(skip_empty_area=False)
            records = ((line, list(map(_text, row))) for line, row in enumerate(rows, 1))
            name = f"{path}, sheet {sheet.name}" if len(sheets) > 1 else str(path)
            yield from pairs_in(records, name, reading)


def _require_modest(content: bytes, path: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(each.file_size for each in archive.infolist()) > _MOST_UNPACKED:
            raise UserError(f"{path} holds over 1 GiB when unpacked; save it as CSV")
        for name in filter(re.compile(r"xl/worksheets/.*\.xml").fullmatch, archive.namelist()):
            columns = rows = 0
            for cell in _CELL.finditer(archive.read(name)):
                columns = max(columns, sum((c - 64) * 26**n for n, c in enumerate(cell[1][::-1])))
                rows = max(rows, int(cell[2]))
            if columns * rows > _MOST_CELLS:
                raise UserError(f"{path} spans over {_MOST_CELLS:,} cells; clear the stray ones")


def _text(cell: Any) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return "" if cell is None else on_one_line(str(int(cell) if whole else cell)).strip()


def read_json_lines(path: Path, reading: Reading) -> Pairs:
    """Lists, or objects whose keys are a header. One under `translation` stands for its line."""
    keys: list[str] = []

    def records() -> Iterator[Record]:
        for line, text in enumerate(read_lines(path, reading.encoding), 1):
            try:
                item = json.loads(text) if text.strip() else None
            except (ValueError, RecursionError):
                item = 0
            if isinstance(item, dict):
                item = item["translation"] if isinstance(item.get("translation"), dict) else item
                keys.extend(() if keys else item)
                item = list(map(item.get, keys))
            if isinstance(item, list):
                yield (
                    line,
                    [
                        _text(each).encode(errors="replace").decode()
                        if isinstance(each, str)
                        else ""
                        for each in item
                    ],
                )
            elif item is not None:
                raise UserError(f"{path}, line {line}: expected a JSON object or list on the line")

    return pairs_in(records(), str(path), reading, keys)
