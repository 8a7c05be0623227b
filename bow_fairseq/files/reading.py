"""The one place where users' text is read."""

import codecs
import io
import json
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

from ..errors import UserError
from .compression import unpacked

LONGEST_LINE = 1_000_000  # characters
LARGEST_DOCUMENT = 2**28  # bytes, of a format that is read whole
STANDARD_STREAM = Path("-")
_MARKED = ("utf-8-sig", "utf-16", "utf-32")

# Decoders work on whole buffers. Marking bad bytes, with the one character that text may not
# hold anyway, lets the complaint name their line.
_NOT_TEXT = "\0"
codecs.register_error("bow_fairseq.mark", lambda error: (_NOT_TEXT, error.end))


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def status_of(path: Path) -> os.stat_result:
    with _complaining(path):
        return os.fstat(sys.stdin.fileno()) if path == STANDARD_STREAM else path.stat()


def is_live(path: Path) -> bool:
    """True of a pipe or a terminal, whose next line may wait for our answer to this one."""
    return not stat.S_ISREG(status_of(path).st_mode)


def can_reread(path: Path) -> bool:
    """Also in another process, where `/dev/stdin` is another file."""
    return path != STANDARD_STREAM and descriptor_named(path) is None and not is_live(path)


def descriptor_named(path: Path) -> int | None:
    """The number of the open file for which a name like `/dev/stdout` or `/dev/fd/3` stands."""
    if path.parent.as_posix() in ("/dev/fd", "/proc/self/fd") and path.name.isdigit():
        return int(path.name)
    return {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}.get(path.as_posix())


@contextmanager
def _complaining(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"cannot read {name_of(path)}: {reason}") from None


def _open_bytes(path: Path) -> Any:
    standard = path == STANDARD_STREAM
    return open(sys.stdin.fileno() if standard else path, "rb", closefd=not standard)


@contextmanager
def reading_bytes(path: Path) -> Iterator[Any]:
    """A file, unpacked by its name."""
    with _complaining(path), _open_bytes(path) as raw, unpacked(raw, path) as data:
        yield data


def read_document(path: Path) -> bytes:
    with reading_bytes(path) as file:
        content = file.read(LARGEST_DOCUMENT + 1)
    if len(content) > LARGEST_DOCUMENT:
        raise UserError(f"{name_of(path)} has over {LARGEST_DOCUMENT >> 20} MiB; split it")
    return content


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Stream a file's lines, unpacked by its name. A byte-order mark wins over `encoding`.

    A line ends with LF or CRLF, or with CR in a file without LF. Any other CR reads as a space.
    """
    try:
        "".encode(encoding)
    except LookupError:
        raise UserError(f"unknown encoding {encoding!r}; try utf-8, gb18030 or utf-16") from None
    with reading_bytes(path) as data:
        marked = json.detect_encoding(data.peek(4))
        encoding = marked if marked in _MARKED else encoding
        stream = io.TextIOWrapper(data, encoding, "bow_fairseq.mark", newline="\n")
        for line in _checked(_ended_either_way(stream), path, encoding):
            yield line.replace("\r", " ")


def plain_lines(path: Path) -> Iterator[str]:
    """The lines that a program sees which knows only UTF-8 and LF. Stray CRs are left in."""
    with _complaining(path), _open_bytes(path) as raw:
        stream = io.TextIOWrapper(raw, "utf-8", "bow_fairseq.mark", newline="\n")
        yield from _checked(_bounded_lines(stream), path, "utf-8")


def _bounded_lines(stream: IO[str]) -> Iterator[str]:
    return iter(lambda: stream.readline(LONGEST_LINE + 3), "")


def _ended_either_way(stream: IO[str]) -> Iterator[str]:
    lines = _bounded_lines(stream)
    text = next(lines, "")
    if text.endswith("\n") or "\r" not in text:
        yield from filter(None, [text])
        yield from lines
        return
    while text:
        more = next(lines, "")
        found = list(io.StringIO(text, newline=""))
        text = found.pop() + more if more and len(found) > 1 else more
        yield from found


def _checked(lines: Iterable[str], path: Path, encoding: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if _NOT_TEXT in line:
            raise UserError(
                f"{name_of(path)}, line {number}: this is not {encoding} text; save the file as "
                "UTF-8, or give bow-fairseq its --encoding (gb18030, utf-16-le, cp1252...)"
            )
        text = line.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
        if len(text) > LONGEST_LINE:
            raise UserError(
                f"{name_of(path)}, line {number}: over {LONGEST_LINE:,} characters; split the line"
            )
        yield text


def output_encoding(path: Path, encoding: str) -> str:
    """For a file of translations: ours are UTF-8, whatever the encoding of the other files."""
    if encoding != "utf-8" and can_reread(path):
        try:
            sum(1 for _ in read_lines(path))
        except UserError:
            return encoding
    return "utf-8"


def require_equal_counts(counts: Sequence[tuple[Path, int]], advice: str = "") -> None:
    first, expected = counts[0]
    for path, count in counts[1:]:
        if count != expected:
            raise UserError(
                f"{name_of(first)} has {expected} lines but {name_of(path)} has {count}; "
                f"they must match line by line, blank lines included{advice}"
            )


def aligned[T](
    paths: Sequence[Path], streams: Sequence[Iterable[T]], advice: str = ""
) -> Iterator[tuple[T, ...]]:
    """A line of each stream at a time; at the end, a refusal if their counts differ."""
    whole, beyond = 0, [0] * len(streams)
    for lines in zip_longest(*streams):
        if None in lines:
            beyond = [n + (line is not None) for n, line in zip(beyond, lines, strict=True)]
        else:
            whole += 1
            yield lines
    require_equal_counts([(path, whole + n) for path, n in zip(paths, beyond, strict=True)], advice)
