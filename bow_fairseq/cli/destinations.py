"""Where results go: checked before any work, and written whole."""

import gzip
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..atomic import replacing
from ..errors import UserError
from ..text.reading import STANDARD_INPUT

# JSON may leave these bare, but some readers break lines at them.
_ESCAPE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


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


@contextmanager
def writing(path: Path) -> Iterator[IO[str]]:
    if str(path) == "-":
        yield sys.stdout
        return
    opener = gzip.open if path.suffix == ".gz" else open
    with replacing(path) as draft, opener(draft, "wt", encoding="utf-8", newline="\n") as file:
        yield file


def json_line(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False).translate(_ESCAPE_BREAKS)
