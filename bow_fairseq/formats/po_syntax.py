"""The entries of a PO file, each with its place. Libraries keep no places, and wrap all anew."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import UserError

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_LINE = re.compile(
    rf"[ \t]*(?:(?P<comment>#.*)|(?P<key>msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)?"
    rf"[ \t]*(?P<strings>(?:{_STRING}[ \t]*)*)(?:#.*)?)\r?(?:\n|\Z)"
)
_ESCAPES = dict(zip('\\"ntrabfv', '\\"\n\t\r\a\b\f\v', strict=True))
_ESCAPED = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")
_ESCAPING = str.maketrans({plain: f"\\{letter}" for letter, plain in _ESCAPES.items()})


@dataclass
class Entry:
    line: int = 0
    fields: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    flags_at: int | None = None  # just after the `#,`
    start: int | None = None  # of what follows the flags
    answer: slice = slice(0)  # all its msgstr lines, without the last line end

    @property
    def sources(self) -> list[str]:
        return [self.fields[key] for key in ("msgid", "msgid_plural") if key in self.fields]

    @property
    def targets(self) -> list[str]:
        return [text for key, text in self.fields.items() if key.startswith("msgstr")]

    @property
    def is_header(self) -> bool:
        return not self.fields["msgid"] and "msgctxt" not in self.fields


def entries(text: str, name: str, encoding: str) -> Iterator[Entry]:
    """Without the obsolete ones."""
    entry, key, place, line = Entry(), "", 0, 0
    while place < len(text):
        found, line = _LINE.match(text, place), line + 1
        opens = found and (found["comment"] or found["key"] in ("msgctxt", "msgid"))
        if opens and entry.targets:
            yield entry
            entry, key = Entry(), ""
        if not found or not _may_follow(found, key):
            raise UserError(
                f"{name}, line {line}: this is no valid line of a PO file at this place"
            )
        if (comment := found["comment"] or "").startswith("#~"):
            entry = Entry()
        elif comment.startswith("#,"):
            entry.flags += map(str.strip, comment[2:].split(","))
            entry.flags_at = found.start("comment") + 2
        elif entry.start is None and (found["key"] or comment.startswith("#|")):
            entry.start = place
        if found["strings"]:
            key, entry.line = found["key"] or key, entry.line or line
            own = "".join(each[1:-1] for each in re.findall(_STRING, found["strings"]))
            entry.fields[key] = entry.fields.get(key, "") + _unescaped(own, encoding)
            if key.startswith("msgstr"):
                entry.answer = slice(entry.answer.start or place, found.end("strings"))
        place = found.end()
    if entry.targets:
        yield entry
    elif entry.fields:
        raise UserError(
            f"{name}, line {entry.line}: this entry has no msgstr; is the file cut off?"
        )


def _may_follow(found: re.Match[str], before: str) -> bool:
    if not (key := found["key"]):
        return bool(before) or not found["strings"]
    allowed = {
        "msgctxt": before == "",
        "msgid": before in ("", "msgctxt"),
        "msgid_plural": before == "msgid",
        "msgstr": before == "msgid",
    }
    return bool(found["strings"]) and allowed.get(key, before.startswith(("msgid_", "msgstr[")))


def _unescaped(text: str, encoding: str) -> str:
    def plain(found: re.Match[str]) -> str:
        if found[1]:
            return (
                found[1]
                .encode()
                .decode("unicode_escape")
                .encode("latin-1", "replace")
                .decode(encoding, "replace")
            )
        return _ESCAPES.get(found[2], found[0])

    return _ESCAPED.sub(plain, text) if "\\" in text else text


def written(key: str, text: str, line_end: str) -> str:
    lines = re.findall(r".*\n|.+", text)
    quoted = [f'"{line.translate(_ESCAPING)}"' for line in ["", *lines][len(lines) == 1 :]]
    return f"{key} {line_end.join(quoted)}"
