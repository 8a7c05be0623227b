"""Checking, before any work, that results have somewhere to go."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from ..text.reading import STANDARD_INPUT


def check_destinations(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path and path.is_file()}
    for path in outputs:
        if path is None or path == STANDARD_INPUT:
            continue
        if path.resolve() in taken:
            raise UserError(f"{path} is named twice, and would be overwritten; choose another file")
        if path.is_dir() or not path.parent.is_dir():
            raise UserError(f"cannot write {path}: it must be a file in a folder that exists")
        taken.add(path.resolve())
