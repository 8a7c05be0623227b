"""SRT and WebVTT: each sentence whole, and shared out again among the cues that it spans."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..errors import UserError
from ..files.decoding import Decoded
from ..text.scripts import is_unspaced
from .inline import Inline, Mark, Piece, Role
from .reading import Draft, Filled, Reading
from .splicing import spliced

_TIME = r"(?:(\d+):)?(\d\d?):(\d\d?)[,.](\d{1,3})"
_TIMING = re.compile(rf"[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}")
_BLOCK = re.compile(r"(?:^[^\S\n]*\S.*\n?)+", re.M)
_STYLE = r"</?(?:[A-Za-z]|\d\d:)[^<>\n]*>|\{\\[^{}\n]*\}"
_TURN = re.compile(rf"\n(?=(?:{_STYLE})*[-–—]|<v )")
_OPENING = re.compile(rf"(?:\s|[-–—♪]|{_STYLE})*")
_NO_CUE = ("WEBVTT", "NOTE", "STYLE", "REGION")
_ENDED = re.compile(r"[.!?。！？…♪\])][\"'”’»」]*$")
_LONGEST_PAUSE, _MOST_CUES = 3.0, 4  # seconds; and cues of one sentence


class _Turn(NamedTuple):
    """What one speaker says in one cue, without the dash and the styling around it."""

    start: int
    text: str
    line: int
    times: Sequence[float]
    opens_with_a_dash: bool


def _turns(text: str, name: str) -> Iterator[_Turn]:
    line, counted = 1, 0
    for block in _BLOCK.finditer(text):
        line, counted = line + text.count("\n", counted, block.start()), block.start()
        rows = block[0].split("\n")
        at = next((at for at, row in enumerate(rows[:2]) if "-->" in row), None)
        if at is None and block[0].startswith(_NO_CUE):
            continue
        if at is None or not (timing := _TIMING.match(rows[at])):
            raise UserError(
                f"{name}, line {line + (at or 0)}: expected 00:00:01,000 --> 00:00:02,500"
            )
        if inner := next((n for n, row in enumerate(rows) if n > at and _TIMING.match(row)), None):
            raise UserError(f"{name}, line {line + inner}: a blank line must come before each cue")
        numbers = [int(each or 0) for each in timing.groups()]
        times = [3600 * h + 60 * m + s + ms / 1000 for h, m, s, ms in (numbers[:4], numbers[4:])]
        start = block.start() + len("\n".join(rows[: at + 1])) + 1
        for said in _TURN.split(text[start : block.end()]):
            opening, inside = _peeled(said)
            if any(map(str.isalpha, re.sub(_STYLE, "", inside))):
                yield _Turn(
                    start + len(opening),
                    inside,
                    line + at + 1,
                    times,
                    bool(re.search("[-–—]|<v ", opening)),
                )
            start += len(said) + 1


def _peeled(said: str) -> tuple[str, str]:
    """Styling stays inside if its other half is there."""
    parts = re.split(f"({_STYLE})", said)
    worded = [at for at in range(0, len(parts), 2) if re.search(r"[^\s♪–—-]", parts[at])]
    if not worded or any(tag.startswith("<") for tag in parts[worded[0] + 1 : worded[-1] : 2]):
        opening = re.match(r"(?:\s|[-–—♪]|\{\\[^{}\n]*\}|<v [^<>]*>)*", said)
        return (first := opening[0] if opening else ""), said[len(first) :].rstrip()
    opening = _OPENING.match(said)
    first = opening[0] if opening else ""
    return first, "".join(parts[: worded[-1] + 1])[len(first) :].rstrip("♪ \t\r\n")


def _sentences(turns: Iterator[_Turn]) -> list[list[_Turn]]:
    groups: list[list[_Turn]] = []
    for turn in turns:
        last = groups[-1][-1] if groups else None
        if (
            last
            and len(groups[-1]) < _MOST_CUES
            and not (_ENDED.search(re.sub(_STYLE, "", last.text)) or turn.opens_with_a_dash)
            and last.times != turn.times
            and turn.times[0] - last.times[1] <= _LONGEST_PAUSE
        ):
            groups[-1].append(turn)
        else:
            groups.append([turn])
    return groups


def _pieces(group: Sequence[_Turn], escaping: bool) -> Iterator[Piece]:
    lines = [line.strip() for turn in group for line in turn.text.split("\n")]
    text = "".join(line + " " * (not is_unspaced(line[-1:] or " ")) for line in lines).strip()
    for at, part in enumerate(re.split(f"({_STYLE})", text)):
        if not at % 2:
            yield html.unescape(part) if escaping else part
        elif tag := re.match(r"<(/?)([A-Za-z]+)", part):
            yield Mark(Role.CLOSES if tag[1] else Role.OPENS, tag[2].lower(), part)
        else:
            yield Mark(Role.ALONE, part, part)


def _words(pieces: Sequence[Piece], escaping: bool) -> list[str]:
    """The stretches between which a cue or a line may end, which it may not inside styling."""
    words, depth = [""], 0
    for piece in pieces:
        if isinstance(piece, Mark):
            words[-1] += piece.content
            depth += {Role.OPENS: 1, Role.CLOSES: -1}.get(piece.role, 0)
            continue
        text = piece.replace("-->", "→")
        for letter, following in zip(text, text[1:] + "<", strict=False):
            words[-1] += html.escape(letter, quote=False) if escaping else letter
            if not depth and (letter == " " or (is_unspaced(letter) and following.isalnum())):
                words.append("")
    return [word for word in words if word]


def _shared(words: Sequence[str], sizes: Sequence[int]) -> list[Sequence[str]]:
    """In proportion to `sizes`. Each gets a word, while there are any."""
    ends, cuts = list(accumulate(map(len, words))), [0]
    for done, size in enumerate(list(accumulate(sizes))[:-1], 1):
        wanted = ends[-1] * size / sum(sizes) if ends else 0
        choices = range(cuts[-1] + 1, max(cuts[-1] + 2, len(words) - len(sizes) + done + 1))
        cuts.append(min(choices, key=lambda cut: abs(sum(ends[cut - 1 : cut]) - wanted)))
    return [words[start:end] for start, end in zip(cuts, [*cuts[1:], len(words)], strict=True)]


def draft_subtitles(content: bytes, name: str, reading: Reading) -> Draft:
    document = Decoded.of(content, reading.encoding, name)
    groups, escaping = _sentences(_turns(document.text, name)), document.text.startswith("WEBVTT")
    inlines = [Inline(_pieces(group, escaping)) for group in groups]

    def filled(translations: Sequence[str]) -> Filled:
        changes, unfilled = [], []
        for group, inline, translation in zip(groups, inlines, translations, strict=True):
            if not (pieces := inline.pieces_of(translation)):
                unfilled.append(group[0].line)
                continue
            shares = _shared(_words(pieces, escaping), [len(turn.text) for turn in group])
            for turn, words in zip(group, shares, strict=True):
                rows = _shared(words, [1] * (1 + turn.text.count("\n")))
                text = document.line_end.join(filter(None, ("".join(row).strip() for row in rows)))
                changes.append((turn.start, turn.start + len(turn.text), text or "…"))
        return Filled(document.encoded(spliced(document.text, changes)), unfilled)

    return Draft([inline.text for inline in inlines], filled)
