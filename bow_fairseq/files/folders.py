"""Writing a folder so that it is whole or absent, and never over something else."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import UserError
from .writing import DRAFTS, locked


@contextmanager
def staged(folder: Path, last: str) -> Iterator[Path]:
    """Yield a folder whose content moves into `folder`, the files that match `last` last.

    Renaming the folder itself would fail where it is a mount point.
    """
    draft = folder / DRAFTS / "new"
    with locked(folder / DRAFTS / "lock", f"another command is writing {folder}"):
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            (folder / DRAFTS / "moving").touch()
            for path in sorted(draft.iterdir(), key=lambda path: path.match(last)):
                if path.is_dir():  # from an earlier move that was cut short
                    shutil.rmtree(folder / path.name, ignore_errors=True)
                os.replace(path, folder / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(folder / DRAFTS, ignore_errors=True)


@contextmanager
def new_folder(folder: Path, last: str) -> Iterator[Path]:
    """`staged`, for a folder that must hold nothing yet."""
    require_vacant(folder)
    with staged(folder, last) as draft:
        require_vacant(folder)  # again, now that no other command can fill it
        yield draft


def half_moved(folder: Path) -> bool:
    """True if a kill came while `staged` was moving its files."""
    return (folder / DRAFTS / "moving").exists()


def require_vacant(folder: Path) -> None:
    """What a killed `staged` left behind does not count."""
    if not half_moved(folder) and holds_more_than(folder, "*", {folder / DRAFTS}):
        raise UserError(f"{folder} exists already; choose another --out")


def holds_more_than(folder: Path, pattern: str, harmless: set[Path]) -> bool:
    if not folder.is_dir():
        return folder.exists()
    return any(path not in harmless for path in folder.glob(pattern))
