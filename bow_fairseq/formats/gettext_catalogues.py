"""gettext's catalogues: PO and MO files as pairs, and the empty entries of a PO file filled."""

import gettext
import io
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import UserError
from ..files.decoding import Decoded
from ..files.reading import read_document
from ..text.literals import Kind, find_literals, takes_next_argument
from .languages import Languages, is_reversed
from .messages import AccessKeys, Message
from .po_syntax import Entry, entries, written
from .reading import Draft, Filled, Pairs, Reading
from .splicing import spliced

_CHARSET = re.compile(rb'Content-Type:[^"\n]*charset=(?!CHARSET)([\w.:-]+)', re.I)
_PLURALS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_NUMBERS_TRIED = range(1000)


class _Catalogue:
    def __init__(self, found: Sequence[Entry]) -> None:
        self.head = next((each for each in found if each.is_header), None)
        self.entries = [each for each in found if not each.is_header]
        lines = (
            line.partition(":") for line in (self.head.targets[0] if self.head else "").split("\n")
        )
        self.header = {key.strip(): value.strip() for key, _, value in lines if key.strip()}
        self.keys = AccessKeys(text for each in self.entries for text in each.sources)

    @property
    def languages(self) -> Languages:
        tags = (self.header.get(key, "") for key in ("X-Source-Language", "Language"))
        return Languages(
            *(re.split("[.@]", tag)[0].replace("_", "-") * (tag != "C") for tag in tags)
        )

    def finished(self) -> Pairs:
        for entry in self.entries:
            if "fuzzy" not in entry.flags and entry.sources != ["translator-credits"]:
                sources = entry.sources[-len(entry.targets) :]  # one form alone is the plural
                for source, target in zip(sources, entry.targets, strict=False):
                    yield from (
                        (entry.line, *pair)
                        for pair in Message(source, self.keys).pairs_with(target)
                    )


def _opened(content: bytes, name: str, reading: Reading) -> tuple[Decoded, _Catalogue]:
    declared = _CHARSET.search(content)
    document = Decoded.of(content, declared[1].decode() if declared else reading.encoding, name)
    return document, _Catalogue(list(entries(document.text, name, document.encoding)))


def _pairs(catalogue: _Catalogue, path: Path, reading: Reading) -> Pairs:
    stated = catalogue.languages
    if not stated.target and path.parent.name == "LC_MESSAGES":
        stated = stated._replace(target=path.parent.parent.name)
    backwards = is_reversed(stated, reading.languages, str(path))
    reading.found(stated.reversed() if backwards else stated)
    for line, *sides in catalogue.finished():
        yield line, sides[backwards], sides[not backwards]


def read_po(path: Path, reading: Reading) -> Pairs:
    return _pairs(_opened(read_document(path), str(path), reading)[1], path, reading)


def read_mo(path: Path, reading: Reading) -> Pairs:
    """An entry's number stands for its line."""
    try:
        compiled = vars(gettext.GNUTranslations(io.BytesIO(read_document(path))))["_catalog"]
    except (OSError, ValueError, LookupError, struct.error) as error:
        raise UserError(f"{path} is cut off, or no MO file: {error}") from None
    # Python keeps no plural source, so those entries give their first form only.
    texts = [
        (key, text) if isinstance(key, str) else (key[0], text)
        for key, text in compiled.items()
        if isinstance(key, str) or key[1] == 0
    ]
    found = [
        Entry(number, {"msgid": source.rpartition("\x04")[2], "msgstr": target})
        for number, (source, target) in enumerate(texts)
    ]
    return _pairs(_Catalogue(found), path, reading)


def draft_po(content: bytes, name: str, reading: Reading) -> Draft:
    document, catalogue = _opened(content, name, reading)
    language = reading.require_direction(catalogue.languages, name).target
    header = (
        catalogue.header | {"Language": language.replace("-", "_")}
        if language and not catalogue.languages.target
        else dict(catalogue.header)
    )
    waiting = [each for each in catalogue.entries if not any(each.targets)]
    forms: list[list[int]] = []
    if any(len(each.sources) > 1 for each in waiting):
        header["Plural-Forms"] = _plural_rule(header.get("Plural-Forms", ""), language, name)
        forms = _numbers_of_each_form(header["Plural-Forms"], name)
    sources = [_sources(each, forms) for each in waiting]
    messages = [[Message(text, catalogue.keys) for text in own] for own in sources]

    def filled(translations: Sequence[str]) -> Filled:
        given, changes, unfilled = iter(translations), list[tuple[int, int, str]](), []
        for entry, own, parts in zip(waiting, sources, messages, strict=True):
            targets = [message.translated(given) for message in parts]
            if all(_keeps_the_format(entry, *pair) for pair in zip(own, targets, strict=True)):
                changes += _changes(entry, targets, document.line_end)
            else:
                unfilled.append(entry.line)
        fits = _CHARSET.search(content) and document.can_hold("".join(translations))
        if not fits:
            header["Content-Type"] = "text/plain; charset=UTF-8"
        if header != catalogue.header:
            changes.insert(0, _header_change(catalogue.head, header, document.line_end))
        text = spliced(document.text, changes)
        return Filled(document.encoded(text) if fits else text.encode(), unfilled)

    texts = [text for parts in messages for message in parts for text in message.texts]
    return Draft(texts, filled, list(catalogue.finished()))


def _plural_rule(stated: str, language: str, name: str) -> str:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    if _PLURALS.search(stated):
        return stated
    try:
        return get_plural(language.replace("-", "_") or "?").plural_forms
    except (ValueError, UnknownLocaleError):
        raise UserError(
            f"{name} has plurals, and no Plural-Forms in its header; add that line, or name a "
            "known target language with --languages SRC TGT"
        ) from None


def _numbers_of_each_form(rule: str, name: str) -> list[list[int]]:
    count, expression = _PLURALS.findall(rule)[0]
    try:
        forms = list(map(gettext.c2py(expression.strip()), _NUMBERS_TRIED))
    except (ValueError, ArithmeticError):
        raise UserError(f"{name}: its Plural-Forms cannot be worked out; mend that line") from None
    return [[n for n in _NUMBERS_TRIED if forms[n] == form] for form in range(int(count))]


def _sources(entry: Entry, forms: Sequence[Sequence[int]]) -> list[str]:
    """For each form. Russian's singular also serves 21, which `one file` cannot say."""
    if len(entry.sources) == 1:
        return entry.sources
    singular, plural = entry.sources
    counts = _arguments(singular) == _arguments(plural)
    return [
        singular if own == [1] or (1 in own and 2 not in own and counts) else plural
        for own in forms
    ]


def _arguments(text: str) -> list[str]:
    found = [each for each in find_literals(text) if each.kind == Kind.PLACEHOLDER]
    return [
        each.text
        for each in sorted(found, key=lambda each: "" if takes_next_argument(each) else each.text)
    ]


def _keeps_the_format(entry: Entry, source: str, target: str) -> bool:
    """In a format string, even a stray percent sign stops the program."""
    if not any(flag.endswith("-format") and not flag.startswith("no-") for flag in entry.flags):
        return bool(target.strip()) or not source.strip()
    return _arguments(source) == _arguments(target) and all(
        source.count(sign) == target.count(sign) for sign in "%{}$"
    )


def _changes(entry: Entry, targets: Sequence[str], line_end: str) -> Iterator[tuple[int, int, str]]:
    keys = [
        f"msgstr[{form}]" if len(entry.sources) > 1 else "msgstr" for form in range(len(targets))
    ]
    lines = (written(key, text, line_end) for key, text in zip(keys, targets, strict=True))
    yield entry.answer.start, entry.answer.stop, line_end.join(lines)
    if entry.flags_at is None:
        yield entry.start or 0, entry.start or 0, f"#, fuzzy{line_end}"
    elif "fuzzy" not in entry.flags:
        yield entry.flags_at, entry.flags_at, " fuzzy,"


def _header_change(
    head: Entry | None, header: dict[str, str], line_end: str
) -> tuple[int, int, str]:
    new = written("msgstr", "".join(f"{key}: {value}\n" for key, value in header.items()), line_end)
    if head:
        return head.answer.start, head.answer.stop, new
    return 0, 0, f'msgid ""{line_end}{new}{line_end * 2}'
