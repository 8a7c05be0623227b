"""The one place where users' text is read."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import IO

from ..errors import UserError

LONGEST_LINE = 1_000_000  # characters
STANDARD_INPUT = Path("-")
_QUOTED = re.compile('"[^"]*(""[^"]*)*"')

# Decoders work on whole buffers. Marking bad bytes, with the one character that text may not
# hold anyway, lets the complaint name their line.
_NOT_TEXT = "\0"
codecs.register_error("bow_fairseq.mark", lambda error: (_NOT_TEXT, error.end))


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def _open_bytes(path: Path) -> IO[bytes]:
    if path == STANDARD_INPUT:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return gzip.open(path) if path.suffix == ".gz" else open(path, "rb")  # type: ignore[return-value]


def exact_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Stream lines without their LF or CRLF, or a byte-order mark. Nothing else ends a line."""
    name = name_of(path)
    try:
        with (
            _open_bytes(path) as raw,
            io.TextIOWrapper(raw, encoding, "bow_fairseq.mark", newline="\n") as stream,
        ):
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE + 3), ""), 1):
                if _NOT_TEXT in line:
                    raise UserError(
                        f"{name}, line {number}: this is not {encoding} text; save the file as "
                        "UTF-8, or give bow-fairseq its --encoding (gb18030, utf-16, cp1252...)"
                    )
                if number == 1 and line.count("\r") > 1 and not line.endswith("\n"):
                    raise UserError(f"{name} ends its lines with CR alone; save it with LF or CRLF")
                text = line.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
                if len(text) > LONGEST_LINE:
                    raise UserError(
                        f"{name}, line {number}: over {LONGEST_LINE:,} characters; split the line"
                    )
                if line != "\ufeff":  # an empty file, as Notepad saves it
                    yield text
    except LookupError:
        raise UserError(f"unknown encoding {encoding!r}; try utf-8, gb18030 or utf-16") from None
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise UserError(
            f"cannot read {name}: {getattr(error, 'strerror', None) or error}"
        ) from None


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Stream the lines of a plain or gzipped file. A stray CR reads as a space."""
    return (line.replace("\r", " ") for line in exact_lines(path, encoding))


def require_equal_counts(counts: Sequence[tuple[Path, int]]) -> None:
    first, expected = counts[0]
    for path, count in counts[1:]:
        if count != expected:
            raise UserError(
                f"{name_of(first)} has {expected} lines but {name_of(path)} has {count}; "
                "they must match line by line, blank lines included"
            )


def read_pairs(paths: Sequence[Path], encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """Stream (source, target) from two aligned files or one TSV, trimmed of white space."""
    if len(paths) == 1:
        yield from _tsv_pairs(paths[0], encoding)
        return
    for source, target in aligned(paths, [read_lines(path, encoding) for path in paths]):
        yield source.strip(), target.strip()


def aligned(paths: Sequence[Path], streams: Sequence[Iterable[str]]) -> Iterator[tuple[str, ...]]:
    """A line of each stream at a time; at the end, a refusal if their counts differ."""
    whole, beyond = 0, [0] * len(streams)
    for lines in zip_longest(*streams):
        if None in lines:
            beyond = [n + (line is not None) for n, line in zip(beyond, lines, strict=True)]
        else:
            whole += 1
            yield lines
    require_equal_counts([(path, whole + n) for path, n in zip(paths, beyond, strict=True)])


def _quoted_by_a_spreadsheet(path: Path, encoding: str) -> bool:
    """Quotation marks are text, unless all of a file's are as a spreadsheet's export puts them."""
    doubled = bare_comma = False
    for line in read_lines(path, encoding):
        for field in map(str.strip, line.split("\t")):
            if '"' not in field:
                bare_comma |= "," in field
            elif _QUOTED.fullmatch(field):
                doubled |= '"' in field[1:-1]
            else:
                return False
    return doubled or not bare_comma


def _tsv_pairs(path: Path, encoding: str) -> Iterator[tuple[str, str]]:
    quoted = _quoted_by_a_spreadsheet(path, encoding)
    for number, line in enumerate(read_lines(path, encoding), 1):
        fields = [field.strip() for field in line.split("\t")]
        if quoted:
            fields = [f[1:-1].replace('""', '"').strip() if '"' in f else f for f in fields]
        if not any(fields):
            yield "", ""
        elif len(fields) < 2 or any(fields[2:]):
            raise UserError(
                f"{path}, line {number}: expected source, a tab and target, but found "
                f"{len(fields)} column(s); mend the line, or give two aligned files"
            )
        else:
            yield fields[0], fields[1]
