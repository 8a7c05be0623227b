"""A whole document as text, and its way back into the same encoding."""

import json
from typing import NamedTuple

from ..errors import UserError

_MARKS = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le"}


class Decoded(NamedTuple):
    text: str
    encoding: str
    mark: str = ""  # of the byte order

    @classmethod
    def of(cls, content: bytes, encoding: str, name: str) -> "Decoded":
        """A byte order mark wins over `encoding`."""
        encoding = _MARKS.get(json.detect_encoding(content[:4]), encoding)
        encoding = "utf-16-be" if content.startswith(b"\xfe\xff") else encoding
        try:
            text = content.decode(encoding)
        except LookupError:
            raise UserError(f"{name}: unknown encoding {encoding!r}") from None
        except UnicodeDecodeError as error:
            line = 1 + content[: error.start].count(b"\n")
            raise UserError(
                f"{name}, line {line}: this is not {encoding} text; save the file as UTF-8, or "
                "give its --encoding"
            ) from None
        bare = text.removeprefix("\ufeff")
        return cls(bare, encoding, text[: len(text) - len(bare)])

    @property
    def line_end(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def can_hold(self, text: str) -> bool:
        return text.encode(self.encoding, "replace").decode(self.encoding) == text

    def encoded(self, text: str, errors: str = "strict") -> bytes:
        """In UTF-8, if its own encoding lacks some character and `errors` has no other way."""
        fits = errors != "strict" or self.can_hold(text)
        return (self.mark + text).encode(self.encoding if fits else "utf-8", errors)
