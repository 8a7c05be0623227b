"""Checking, before any work, that a command's outputs destroy nothing."""

import os
import stat
from collections.abc import Hashable, Sequence
from pathlib import Path

from ..errors import UserError
from .reading import STANDARD_STREAM, name_of, status_of
from .writing import descriptor_of


def check_destinations(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Compares open files, not names: the shell may have put a file behind a standard stream."""
    if inputs.count(STANDARD_STREAM) > 1:
        raise UserError("standard input is named twice, and can be read once; give a file")
    statuses = {name_of(path): status_of(path) for path in inputs}
    taken = {_identity(s): name for name, s in statuses.items() if stat.S_ISREG(s.st_mode)}
    for path in outputs:
        name = "standard output" if path == STANDARD_STREAM else str(path)
        identity = _claim(path)
        if identity in taken:
            raise UserError(
                f"{name} is the same file as {taken[identity]}, which would be overwritten; "
                "choose another file"
            )
        if identity:
            taken[identity] = name


def _identity(status: os.stat_result) -> Hashable:
    return status.st_dev, status.st_ino


def _claim(path: Path) -> Hashable:
    """What writing to `path` would take up; None for a device, which outputs may share."""
    if (descriptor := descriptor_of(path)) is not None:
        status = os.fstat(descriptor)
    elif path.is_dir() or not path.resolve().parent.is_dir():
        raise UserError(f"cannot write {path}: it must be a file in a folder that exists")
    elif not path.exists():
        return path.resolve()
    elif not os.access(path, os.W_OK):
        raise UserError(f"cannot write {path}: it is read-only; choose another file")
    else:
        status = path.stat()
    return None if stat.S_ISCHR(status.st_mode) else _identity(status)
