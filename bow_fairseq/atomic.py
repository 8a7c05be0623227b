"""Writing a file or a folder so that it is whole or absent."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError

_DRAFTS = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block ends well."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be renamed over
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f"{_DRAFTS}-{path.name}")
    try:
        yield draft
        with draft.open("ab") as written:  # or a power cut could keep the name and lose the bytes
            os.fsync(written.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def staged(folder: Path, last: str) -> Iterator[Path]:
    """Yield a folder whose content moves into `folder`, the files that match `last` last.

    Renaming the folder itself would fail where it is a mount point.
    """
    draft = folder / _DRAFTS / "new"
    with locked(folder / _DRAFTS / "lock", f"another command is writing {folder}"):
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            (folder / _DRAFTS / "moving").touch()
            for path in sorted(draft.iterdir(), key=lambda path: path.match(last)):
                if path.is_dir():  # from an earlier move that was cut short
                    shutil.rmtree(folder / path.name, ignore_errors=True)
                os.replace(path, folder / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(folder / _DRAFTS, ignore_errors=True)


def half_moved(folder: Path) -> bool:
    """True if a kill came while `staged` was moving its files."""
    return (folder / _DRAFTS / "moving").exists()


def require_vacant(folder: Path) -> None:
    """What a killed `staged` left behind does not count."""
    if not half_moved(folder) and _holds_more_than(folder, "*", {folder / _DRAFTS}):
        raise UserError(f"{folder} exists already; choose another --out")


def require_only_a_run(folder: Path, mark: Path) -> None:
    """Refuse a folder in use, unless a run marked it, or was killed on its way to doing so."""
    on_the_way = {mark.parent, mark.with_name("lock"), mark.with_name(f"{_DRAFTS}-{mark.name}")}
    if not mark.exists() and _holds_more_than(folder, "**/*", on_the_way):
        raise UserError(f"{folder} exists and is not empty; choose another --out")


def _holds_more_than(folder: Path, pattern: str, harmless: set[Path]) -> bool:
    if not folder.is_dir():
        return folder.exists()
    return any(path not in harmless for path in folder.glob(pattern))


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
