"""Users' corrections, in a file that a kill cannot spoil. It is a memory in JSON lines."""

import json
import os
import threading
from pathlib import Path

from ..errors import UserError


class Corrections:
    def __init__(self, path: Path) -> None:
        self._path, self._writing = path, threading.Lock()
        self.pairs: dict[str, str] = {}
        content = path.read_bytes() if path.exists() else b""
        *lines, last = content.split(b"\n")
        for number, line in enumerate(lines, 1):
            if line.strip() and not self._take_in(line):
                raise UserError(
                    f"{path}, line {number}: this is no correction; mend or remove the line"
                )
        torn = last.startswith(b'{"') and not self._take_in(last)
        if last.strip() and not last.startswith(b'{"'):
            raise UserError(f"{path} holds no corrections; name another file")
        self._length = len(content) - len(last) * torn  # a torn line was never acknowledged
        self._opening = b"\n" if last and not torn else b""

    def _take_in(self, line: bytes) -> bool:
        try:
            entry = json.loads(line)
            self.pairs[entry["source"].strip()] = entry["target"].strip()
        except (ValueError, LookupError, TypeError, AttributeError):
            return False
        return True

    def add(self, source: str, target: str) -> None:
        """It is on disk when this returns."""
        line = json.dumps({"source": source, "target": target}, ensure_ascii=False).encode() + b"\n"
        with self._writing:
            with open(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(self._length)
                file.truncate()
                file.write(self._opening + line)
                file.flush()
                os.fsync(file.fileno())
                length = file.tell()
            if not self._length and os.name == "posix":  # a new file's name is in its folder
                folder = os.open(self._path.parent, os.O_RDONLY)
                os.fsync(folder)
                os.close(folder)
            self._length, self._opening = length, b""
            self.pairs[source] = target
