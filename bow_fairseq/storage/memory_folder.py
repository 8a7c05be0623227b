"""A memory as a folder of arrays, which are mapped and not read."""

from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np

from ..errors import UserError
from ..files.writing import replacing
from ..memory.store import Memory
from .headers import read_versioned_json, write_json

FOLDER, HEAD = "memory", "memory.json"
FORMAT_VERSION = 1


def save_memory(memory: Memory, folder: Path, dictionaries: list[str]) -> None:
    """`dictionaries` are the fingerprints of those that its tokens are from."""
    folder.mkdir(exist_ok=True)
    (folder / HEAD).unlink(missing_ok=True)
    head = {"format_version": FORMAT_VERSION, "dictionaries": dictionaries}

    def write(part: Any, name: str) -> None:
        if is_dataclass(part):
            for each in fields(part):
                write(getattr(part, each.name), f"{name}.{each.name}".lstrip("."))
        elif isinstance(part, np.ndarray):
            with replacing(folder / f"{name}.npy") as draft, draft.open("wb") as file:
                np.save(file, part)
        else:
            head[name] = part

    write(memory, "")
    write_json(head, folder / HEAD)


def load_memory(folder: Path, dictionaries: list[str]) -> Memory | None:
    """None if there is no such folder: a user may remove it."""
    if not folder.exists():
        return None

    def read(kind: Any, name: str) -> Any:
        if isinstance(kind, type) and is_dataclass(kind):
            parts = get_type_hints(kind).items()
            return kind(*(read(own, f"{name}.{part}".lstrip(".")) for part, own in parts))
        if kind is np.ndarray:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
        return head[name]

    try:
        head = read_versioned_json(folder / HEAD, FORMAT_VERSION)
        if head["dictionaries"] == dictionaries:
            return read(Memory, "")
    except (OSError, ValueError, LookupError, EOFError):
        pass
    raise UserError(f"{folder} is cut off, or is another model's; copy it again, or remove it")
