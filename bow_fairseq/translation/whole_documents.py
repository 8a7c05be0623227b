"""A document's way through a translator, for every format that is given back as it came."""

from pathlib import Path

from ..errors import UserError
from ..files.compression import kind_of
from ..files.decoding import Decoded
from ..formats.corpus import Pair
from ..formats.kinds import DRAFTERS, drafter_of
from ..formats.reading import Draft, Filled, Reading
from .translator import Translator

PLAIN_TEXT = ".txt"


def opened(
    content: bytes, path: Path, translator: Translator, encoding: str
) -> tuple[Draft, Translator]:
    """The draft, and a translator that also remembers the document's own finished pairs."""
    if not (drafter := drafter_of(path)) and kind_of(path) != PLAIN_TEXT:
        raise UserError(f"{path}: its format is none of {', '.join([PLAIN_TEXT, *DRAFTERS])}")
    draft = (drafter or _draft_lines)(content, str(path), Reading(encoding, translator.languages))
    return draft, translator.knowing(Pair(path.name, *pair) for pair in draft.known)


def _draft_lines(content: bytes, name: str, reading: Reading) -> Draft:
    document = Decoded.of(content, reading.encoding, name)
    lines = [line.removesuffix("\r") for line in document.text.split("\n")]
    return Draft(lines, lambda done: Filled(document.encoded(document.line_end.join(done))))
