"""Writing a file so that it is whole or absent."""

import io
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from ..errors import UserError
from .compression import unpacked
from .reading import STANDARD_STREAM, descriptor_named

DRAFTS = ".partial"
_LONGEST_NAME = 200  # bytes; a draft's name is longer than its file's


def draft_of(path: Path) -> Path:
    name = os.fsencode(path.name)
    return path.with_name(
        f"{DRAFTS}-{path.name if len(name) < _LONGEST_NAME else zlib.crc32(name)}"
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block ends well."""
    path = path.resolve()
    draft = draft_of(path)
    draft.unlink(missing_ok=True)
    try:
        if path.exists():
            _give_same_readers(draft, path.stat())
        yield draft
        with draft.open("ab") as written:  # or a power cut could keep the name and lose the bytes
            os.fsync(written.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _give_same_readers(draft: Path, before: os.stat_result) -> None:
    draft.touch(0o600, exist_ok=False)
    mode = stat.S_IMODE(before.st_mode) | stat.S_IWUSR
    if draft.stat().st_gid != before.st_gid:
        try:
            os.chown(draft, -1, before.st_gid)
        except PermissionError:
            mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # some file systems have no modes
        draft.chmod(mode)


@contextmanager
def locked(path: Path, complaint: str) -> Iterator[None]:
    """Hold a lock that ends with the process, however that ends."""
    import filelock  # as slow to import as a short command is to run

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise UserError(f"{complaint}; wait for it") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def replacing_alone(path: Path) -> Iterator[Path]:
    """`replacing`, for a file outside our folders, which have locks of their own."""
    lock = Path(f"{draft_of(path.resolve())}.lock")
    with locked(lock, f"another command is writing {path}"):
        try:
            with replacing(path) as draft:
                yield draft
        finally:
            with suppress(OSError):
                lock.unlink()


def descriptor_of(path: Path) -> int | None:
    """The number under which the shell has opened this output for us, if it has."""
    if path == STANDARD_STREAM:
        return sys.stdout.fileno()
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return descriptor_named(path)


@contextmanager
def writing_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A user's output, packed by its name. A stream or device is written in place."""
    with ExitStack() as stack:
        if (descriptor := descriptor_of(path)) is not None:
            raw = stack.enter_context(open(descriptor, "wb", closefd=False))
        elif path.exists() and not path.is_file():
            raw = stack.enter_context(path.open("wb"))
        else:
            raw = stack.enter_context(stack.enter_context(replacing_alone(path)).open("wb"))
        yield stack.enter_context(unpacked(raw, path, "wb"))


@contextmanager
def writing(path: Path) -> Iterator[IO[str]]:
    # A file's name, which a page may show, need not be Unicode.
    with (
        writing_bytes(path) as data,
        io.TextIOWrapper(data, "utf-8", "replace", newline="\n") as text,
    ):
        yield text
