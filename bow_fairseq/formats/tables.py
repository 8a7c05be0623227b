"""Tables of pairs, as programs and spreadsheets save them: TSV and CSV."""

import csv
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from ..errors import UserError
from ..files.compression import kind_of
from ..files.reading import can_reread, name_of, read_lines
from .headings import is_heading, language_columns, named_columns
from .reading import Pairs, Reading

Record = tuple[int, list[str]]  # the line on which it starts, and its cells

_FIRST_ROWS = 100  # from which the layout is told
_MOST_TITLE_ROWS = 10
_NUMBER = re.compile(r"[-+]?[\d.,:/ -]*\d")
_KEY = re.compile(r"(?a)[\w./:#-]*(\d|\w[._/:]\w)[\w./:#-]*")


def read_table(path: Path, reading: Reading) -> Pairs:
    name = name_of(path)
    with _rereading(path, reading.encoding) as lines:
        is_csv = kind_of(path) == ".csv"
        delimiter = _delimiter(list(islice(lines(), _FIRST_ROWS))) if is_csv else "\t"
        quoted = delimiter != "\t" or _quoted_by_a_program(lines())
        between = f", between {'tabs' if delimiter == '\t' else repr(delimiter)},"
        yield from pairs_in(
            _records(lines(), delimiter, quoted, name), name, reading, between=between
        )


def pairs_in(
    records: Iterator[Record],
    name: str,
    reading: Reading,
    keys: Sequence[str] = (),
    between: str = ",",
) -> Pairs:
    """`keys`, which are known once the first record is read, take a header's place."""
    first = list(islice(records, _FIRST_ROWS))
    skipped, heading = (0, list(keys)) if keys else _opening(first)
    skipped *= bool(heading) or not reading.lone_cells
    rows = [cells for _, cells in first[skipped:] if any(cells)]
    widths = Counter(sorted(map(len, rows))).most_common(1)
    width = max(2, len(heading), *(usual for usual, _ in widths))
    source, target = (
        named_columns(heading)
        or language_columns(heading, name, reading)
        or _text_columns(rows, width)
    )
    if skipped:
        reading.say(
            f"{name}: line {first[skipped - 1][0]} ends a title or header, which is skipped"
        )
    if any(cell for row in rows for i, cell in enumerate(row) if i not in (source, target)):
        reading.say(
            f"{name}: column {source + 1} is read as the source, {target + 1} as the target"
        )
    for line, cells in chain(first[skipped:], records):
        if not any(cells):
            yield line, "", ""
        elif reading.lone_cells and len(cells) == source + 1 <= target:
            yield line, cells[source], ""
        elif len(cells) <= max(source, target) or any(cells[width:]):
            raise UserError(
                f"{name}, line {line}: expected {width} columns{between} but found {len(cells)} "
                "column(s); mend the line, or give two aligned files"
            )
        else:
            yield line, cells[source], cells[target]


def looks_like_a_table(path: Path, lines: Sequence[str]) -> bool:
    """For a file that should have one text a line, given its first lines."""
    filled = [line.strip() for line in lines if line.strip()]
    delimiter = _delimiter(filled) if kind_of(path) == ".csv" else "\t"
    return sum(delimiter in line for line in filled) > 0.8 * len(filled)


@contextmanager
def _rereading(path: Path, encoding: str) -> Iterator[Callable[[], Iterator[str]]]:
    """Whether quotation marks are text shows only in the whole file, so a pipe's is kept."""
    if can_reread(path):
        yield lambda: read_lines(path, encoding)
        return
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as kept:
        kept.writelines(f"{line}\n" for line in read_lines(path, encoding))

        def lines() -> Iterator[str]:
            kept.seek(0)
            return (line[:-1] for line in kept)

        yield lines


def _delimiter(lines: Sequence[str]) -> str:
    """The one that gives most lines the same number of columns. Text has commas of its own."""

    def fit(delimiter: str) -> int:
        widths = Counter(map(len, csv.reader(lines, delimiter=delimiter)))
        return max((count for width, count in widths.items() if width > 1), default=0)

    return max("\t;,", key=fit)


def _records(lines: Iterable[str], delimiter: str, quoted: bool, name: str) -> Iterator[Record]:
    if not quoted:
        for line, text in enumerate(lines, 1):
            yield line, [cell.strip() for cell in text.split(delimiter)]
        return
    reader = csv.reader((f"{text}\n" for text in lines), delimiter=delimiter, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.replace("\n", " ").strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{name}, line {line}: {error}; mend its quotation marks") from None


def _quoted_by_a_program(lines: Iterable[str]) -> bool:
    """In a TSV, quotation marks are text unless all of them stand as a CSV writer puts them:
    where they are needed, around every text, or around just the cells with a comma."""
    unread: list[str] = []
    marked, needed, around_all, around_commas = False, False, True, True

    def with_marks() -> Iterator[str]:
        nonlocal around_all, around_commas
        for line in lines:
            if unread or '"' in line:
                unread.append(f"{line}\n")
                yield unread[-1]
            elif "\t" in line.strip():  # a title says nothing
                around_all = False
                around_commas &= "," not in line

    try:
        for cells in csv.reader(with_marks(), delimiter="\t", strict=True):
            marked, text, place = True, "".join(unread), 0
            unread.clear()
            for cell in cells:
                quoted = text[place] == '"'
                # With a tab and a line end, it is a speech that runs over several pairs.
                if ('"' in cell and not quoted) or ("\t" in cell and "\n" in cell):
                    return False
                needed |= any(sign in cell for sign in '"\t\n')
                around_all &= quoted or not cell or bool(_NUMBER.fullmatch(cell))
                around_commas &= quoted == ("," in cell)
                place += len(cell) + cell.count('"') + 2 * quoted + 1
    except csv.Error:
        return False
    return marked and (needed or around_all or around_commas)


def _opening(first: Sequence[Record]) -> tuple[int, list[str]]:
    """How many rows are a title or a header, and the header's cells."""
    rows = [cells for _, cells in first[:_MOST_TITLE_ROWS]]
    start = next((i for i, cells in enumerate(rows) if sum(map(bool, cells)) > 1), None)
    if start is None:
        return 0, []
    if is_heading(rows[start]):
        return start + 1, rows[start]
    titled = any(len(cells) == 1 and cells[0] for cells in rows[:start])
    return start * titled, []


def _text_columns(rows: Sequence[list[str]], width: int) -> Sequence[int]:
    """The first two that hold neither numbers or keys, nor one label over and over."""

    def holds_text(column: int) -> bool:
        cells = [row[column] for row in rows if column < len(row) and row[column]]
        keys = sum(bool(_NUMBER.fullmatch(cell) or _KEY.fullmatch(cell)) for cell in cells)
        return 2 * keys < len(cells) and (len(cells) < 3 or len(set(cells)) > 1)

    found = [column for column in range(width) if holds_text(column)]
    return found[:2] if len(found) > 1 else (0, 1)
