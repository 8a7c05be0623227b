"""Finding the stretches of a text that a translation must keep as they are."""

import re
from collections.abc import Collection, Sequence
from enum import StrEnum
from functools import cache
from typing import NamedTuple

import regex


class Kind(StrEnum):
    PLACEHOLDER = "placeholder"
    TAG = "tag"
    ENTITY = "entity"
    URL = "url"  # and e-mail addresses
    OPTION = "option"
    CODE = "code"  # and paths and identifiers
    EMOJI = "emoji"
    NUMBER = "number"
    NAME = "name"  # a word that the model cannot read
    SIGN = "sign"  # likewise
    TERM = "term"  # of a glossary
    ENDING = "ending"  # a final colon or ellipsis


class Literal(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


SLOT_MARKS = "⦃⦄"  # a model's own stand-ins are spelled with these
# Chinese and its like run up to a literal without a space, so they are no letters here.
LETTER = r"[[\w]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]]"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_WIDTH = r"(?:\d++|\*(?:\d++\$)?)"
_SIZED = rf"{_WIDTH}?(?:\.{_WIDTH}?)?(?:hh|ll|I64|[hlLjzt])?"
_PRINTF = (
    rf"%(?:\d++\$|\([^()\s%]++\))[-+#0' ]*{_SIZED}[A-Za-z@]"
    r"|%\d*<PRI\w++>|%#@\w++@"
    r"|%[A-Z][A-Z_0-9]{2,}+(?:%(?![A-Za-z]))?|%\d++%(?![A-Za-z\d(])"
    rf"|(?<!\d)%[-+#0']*{_SIZED}[diouxXeEfFgGaAcspnSC@]"
    rf"|(?<=\d)%{_SIZED}[dius](?![a-z])|(?<!\d ?)% {_SIZED}[dif](?![\w'’])"
    r"|(?<!\d)%L?\d++|(?<!\d)%[-_^]?[A-Za-z]|%%(?:[sd](?![A-Za-z]))?"
)
_BRACES = (
    r"\{\{\{?[^{}]{1,200}+\}\}\}?|\{%[^{}]{1,200}%\}"
    r"|[$%#]?\{[\w.\[\]-]*+(?:![rsa])?(?:[:,][^{}]{0,40}+)?\}"
    rf"|\$\({_NAME}\)|(?<![A-Za-z])\${_NAME}(?:\$(?![A-Za-z_]))?"
)
_IN_A_URL = rf"[{LETTER}!#$%&()*+,\-./:;=?@~\[\]']"
_STEP = rf"[{LETTER}.+~*\-]"
_ENDS_WELL = r"(?<![.\-])"
_FILE_TYPES = (
    "txt|md|html?|xml|json|ya?ml|toml|ini|cfg|conf|log|csv|tsv|pdf|docx?|xlsx?|pptx?|od[tsp]|png"
    "|jpe?g|gif|svg|mp[34]|wav|zip|gz|tar|exe|dll|sh|py|js|css|cpp|po|com|org|net|edu|gov|io"
)
_SIGNS = r"±\u2100-\u2bff\ue000-\uf8ff\U0001f000-\U0001ffff"
_RULE = r"[-*=#~_+<>^|]"
_ATTRIBUTE = r"""\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]+?(?=\s|/?>)))?"""
_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}][\p{Emoji_Modifier}\ufe0e\ufe0f]*+"
_PATTERNS = {
    Kind.TAG: rf"</?(?P<name>[A-Za-z\d][\w:.-]*+)(?:{_ATTRIBUTE})*\s*+/?>|<!--.{{0,500}}?-->",
    Kind.ENTITY: r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
    Kind.URL: (
        rf"(?<![A-Za-z0-9])(?i:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:)"
        rf"(?:[{_IN_A_URL}--[()\[\]]]|\([{_IN_A_URL}--[()]]*+\))+(?<![.,;:!?'*])"
        r"|(?<![A-Za-z0-9._+-])[A-Za-z0-9._+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++"
    ),
    Kind.PLACEHOLDER: f"{_PRINTF}|{_BRACES}",
    Kind.OPTION: (
        rf"(?<![{LETTER}.,;!?\-])--[A-Za-z0-9]++(?:[-_][A-Za-z0-9]++)*+"
        rf"|(?<=(?:^|[\s\[(|])[\"'`»„“‘«]?)(?:-[A-Za-z]\d*+"
        # A longer one might be the rest of a compound: Ein- und -ausgang.
        rf"|(?<!\b(?:und|oder|bzw\.|sowie|en|och|og|ja) )"
        rf"-[a-z]++(?:[-_]?[A-Za-z0-9]++)*+)(?!{LETTER})"
    ),
    Kind.CODE: (
        r"```[^`]++```|``[^`]++``|`[^`\s](?:[^`'’]|['’](?![\s.,:;)]))*+`|\\[nrt]"
        rf"|(?<![{LETTER}/.<%)\]\-])(?:~|\.\.?)?(?:/[{LETTER}.]{_STEP}*)+/?{_ENDS_WELL}"
        rf"|(?<!{LETTER})[A-Za-z]:(?:\\{_STEP}*)+{_ENDS_WELL}"
        rf"|(?<![{_STEP}/])(?:{_STEP}++/)*+{_STEP}+\.(?:{_FILE_TYPES})(?![{LETTER}]|\.\w)"
        rf"|(?<!{LETTER})(?:(?:_*+[A-Za-z][A-Za-z0-9]*+_[A-Za-z0-9_]++|__\w+__"
        rf"|[a-z]{{2,}}+(?:[A-Z][a-z0-9]++)++)(?:\(\))?|{_NAME}\(\))(?!{LETTER})"
    ),
    Kind.EMOJI: (
        r"\p{Regional_Indicator}{1,2}|[0-9#*]\ufe0f?\u20e3"
        rf"|(?:{_PICTURE}[\U000e0020-\U000e007f]*+(?:\u200d{_PICTURE})*+)++"
    ),
    Kind.SIGN: (
        rf"[{SLOT_MARKS}]|[[\p{{So}}\p{{Sm}}\p{{Co}}]&&[{_SIGNS}]--[℃℉]]++|(?P<rule>{_RULE})(?P=rule){{2,}}+"
    ),
    # One that is part of a word, as in MP3, is left to the word.
    Kind.NUMBER: (
        r"(?<![A-Za-z0-9０-９])[0-9０-９]++(?:[.,][0-9]++|[\u00a0\u202f'][0-9]{3}(?![0-9]))*+"
        r"(?:(?:[百千]?[万萬亿億]|[百千](?![克米瓦卡分]))[0-9]*+)*+"
    ),
}
_LITERAL_IN_A_WORD = regex.compile(
    rf"\S*?(?:{'|'.join(f'(?P<{kind}>{form})' for kind, form in _PATTERNS.items())})", regex.V1
)
_WORD_SO_FAR = regex.compile(r"(?r)\S*")
# A word without one of these has no literal, and most sentences have no other.
_TELLING = re.compile(
    rf"[\d%{{$<&@#*⦃⦄`\\_/©®‼⁉〰〽㊗㊙{_SIGNS}]|(?<![A-Za-z])-[-A-Za-z]|\w\.\w|[a-z][A-Z]|\(\)|{_RULE}{{3}}"
)
_REST_OF_A_WORD = re.compile(r"\S*")
_CLOSING_TAG = re.compile(r"</([\w:.-]+)")
_UNPAIRED_TAGS = frozenset(
    {"a", "b", "br", "code", "div", "em", "hr", "i", "img", "li", "p", "span", "strong", "td", "u"}
)
_NUMBERED = re.compile(r"%(\d+\$|\(|L?\d+%?$|[A-Z_0-9]{3}|%|#@|\{)")


def paired_tags(text: str) -> frozenset[str]:
    return frozenset(_CLOSING_TAG.findall(text)) if "</" in text else frozenset()


def find_literals(text: str, tags: Collection[str] = ()) -> list[Literal]:
    """`tags` are names that are closed elsewhere in the line, if `text` is a part of one."""
    literals, place, names = [], 0, None
    while telling := _TELLING.search(text, place):
        start = _WORD_SO_FAR.match(text, place, telling.start()).start()
        if not (found := _LITERAL_IN_A_WORD.match(text, start)):
            place = _REST_OF_A_WORD.match(text, telling.end()).end()  # type: ignore[union-attr]
            continue
        kind = Kind(str(found.lastgroup))
        (start, place), name = found.span(kind), found["name"]
        if name:  # <file> and <no name> are words, to be translated
            names = names or {*tags, *paired_tags(text)}
            if not (name in names or name.lower() in _UNPAIRED_TAGS or _is_markup(found[kind])):
                place = start + 1
                continue
        literals.append(Literal(kind, found[kind], start))
    return literals


def _is_markup(tag: str) -> bool:
    return "=" in tag or tag.endswith("/>")


def takes_next_argument(literal: Literal) -> bool:
    """True of placeholders that are filled in the order in which they stand."""
    if literal.kind != Kind.PLACEHOLDER:
        return False
    if literal.text[0] == "%":
        return not _NUMBERED.match(literal.text)
    return literal.text[:2] in ("{}", "{:", "{!")


def tag_pairs(literals: Sequence[Literal]) -> dict[int, int]:
    """For each opening tag that is closed, and rightly nested, its closing one. All by place."""
    pairs: dict[int, int] = {}
    unclosed: list[tuple[str, int]] = []
    for place, literal in enumerate(literals):
        if literal.kind != Kind.TAG or not (name := _tag_name(literal.text)):
            continue
        if not closes(literal):
            unclosed.append((name, place))
        elif depths := [depth for depth, (other, _) in enumerate(unclosed) if other == name]:
            pairs[unclosed[depths[-1]][1]] = place
            del unclosed[depths[-1] :]
    return pairs


def closes(literal: Literal) -> bool:
    return literal.kind == Kind.TAG and literal.text.startswith("</")


def _tag_name(tag: str) -> str | None:
    found = re.match(r"</?([\w:.-]+)", tag)
    return found[1] if found and not tag.endswith("/>") else None


@cache
def is_letter(character: str) -> bool:
    """True of what would run together with a literal that it touches."""
    return bool(regex.match(LETTER, character, regex.V1))
