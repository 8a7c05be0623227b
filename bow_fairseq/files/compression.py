"""Packed files, known by their names."""

import importlib
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any

_LIBRARIES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _LIBRARIES


def kind_of(path: Path) -> str:
    """The suffix that says what a file holds: `.tsv` for `A.TSV.gz`."""
    return (Path(path.stem) if is_packed(path) else path).suffix.lower()


def unpacked(file: IO[bytes], path: Path, mode: str = "rb") -> AbstractContextManager[Any]:
    """`file` as it is inside the packing that its name calls for."""
    if not is_packed(path):
        return nullcontext(file)
    return importlib.import_module(_LIBRARIES[path.suffix.lower()]).open(file, mode)
