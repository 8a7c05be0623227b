"""The system folder: a selector, and a model folder for each of its engines."""

import re
from pathlib import Path

from ..errors import UserError
from .headers import SYSTEM

FORMAT_VERSION = 1
SELECTOR_FOLDER = "selector"
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,63}")


def is_system(folder: Path) -> bool:
    return (folder / SYSTEM).is_file()


def engine_folder(system: Path, name: str) -> Path:
    if not isinstance(name, str) or not _PLAIN_NAME.fullmatch(name):
        raise UserError(
            f"{name!r} cannot name a folder in {system}; use up to 60 letters, digits, - and _"
        )
    return system / "engines" / name
