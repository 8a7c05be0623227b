"""A model folder in one file, to share."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ..errors import UserError
from ..files.writing import replacing_alone
from .headers import MODEL, is_part_of_a_model

_MOST_GROWTH = 20  # times its own size, and a little; weights hardly shrink when packed
_LITTLE = 2**26


def write_zip(folder: Path, path: Path) -> None:
    with replacing_alone(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = zipfile.ZipInfo(file.relative_to(folder).as_posix())  # with no time or owner
            with file.open("rb") as given, archive.open(entry, "w", force_zip64=True) as packed:
                shutil.copyfileobj(given, packed)


@contextmanager
def as_folder(model: Path) -> Iterator[Path]:
    """A folder as it is. Of a zip, only a model's own files are unpacked, and only for now."""
    if not model.is_file() or not zipfile.is_zipfile(model) and model.suffix != ".zip":
        yield model
        return
    # Where a mapped file cannot be removed, it stays until the system clears it away.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            _unpack(model, Path(scratch))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError):
            raise UserError(f"{model} is cut off, locked, or no zip; copy it again") from None
        try:
            yield Path(scratch)
        except UserError as error:
            raise UserError(str(error).replace(scratch, str(model))) from None


def _unpack(model: Path, folder: Path) -> None:
    with zipfile.ZipFile(model) as archive:
        entries = {PurePosixPath(each.filename): each for each in archive.infolist()}
        roots = [name.parent for name in entries if name.name == MODEL]
        if len(roots) != 1:
            return
        own = {
            name.relative_to(roots[0]): entry
            for name, entry in entries.items()
            if name.is_relative_to(roots[0]) and is_part_of_a_model(name.relative_to(roots[0]))
        }
        if (
            sum(each.file_size for each in own.values())
            > _MOST_GROWTH * model.stat().st_size + _LITTLE
        ):
            raise UserError(
                f"{model} would grow over {_MOST_GROWTH} times when unpacked; no model does"
            )
        for name, entry in own.items():
            (folder / name).parent.mkdir(exist_ok=True)
            with archive.open(entry) as packed, (folder / name).open("wb") as file:
                shutil.copyfileobj(packed, file)
