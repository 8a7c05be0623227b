"""Cutting a line into the parts that a model translates well, and joining the results."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from sentencex import get_sentence_boundaries

from .scripts import is_unspaced, spaces_sentences_only

Span = tuple[int, int]

_CLOSERS = "\"'”’“»«›‹」』）)]】》"
_QUOTES_AND_BRACKETS = f"{_CLOSERS}‘„‚「『（([【《"
_SURE_ENDS = "。！？｡।॥؟۔።፧։။។༎།᙮᠃\u037e"  # which have no other use
_ENDS = f".!?{_SURE_ENDS}"
_AN_END = re.compile(f"[{_ENDS}]|[α-ωά-ώ];")
# Those, a Greek question mark, and an end that is a token of its own.
_SURE_END = re.compile(rf"[{_SURE_ENDS}]+|(?<=[α-ωά-ώ]);|(?<=\w )[.!?](?= \w)")
# sentencex loses its way at unpaired marks and splits nowhere between paired ones, so it is
# shown a copy without any.
_SHADOW = str.maketrans(dict.fromkeys(set(_QUOTES_AND_BRACKETS) - set("'’"), " "))
_APOSTROPHE_AS_A_MARK = re.compile(r"(?<!\w)['’]|['’](?!\w)")
_TAIL = re.compile(rf"[{_ENDS};]*(?:[”’」』）)\]】》]|\s?[{re.escape(_CLOSERS)}]+(?=\s|$))*\s*")
_NUMBER_OR_INITIAL = re.compile(r"(?<![\w'’])(\d{1,3}|[^\W\d])\.$")
_LONG_WORD = re.compile(r"(?<!\S)([^\W\d]{4,})[.!?]$")
_AFTER_AN_END = re.compile(r"(?<=[.!?] )\w")
_WORD = re.compile(r"\w+")
_WEAKER_BREAKS = (re.compile(r"[，；：、]|[,;:]\s"), re.compile(r"\s"))
_NEAR = 100  # characters within which a sentence must show a word
_AT_ONCE = 2000  # characters; sentencex takes more than linear time


def sentence_spans(line: str, knows: Callable[[str], bool]) -> list[Span]:
    """`line`'s sentences, in any language. `knows` says which words are common in it."""
    several = _AN_END.search(line.rstrip(f"{_ENDS}{_CLOSERS} "))
    cuts = _sentence_starts(line, knows) if several else ()
    return [span for cut in pairwise([0, *cuts, len(line)]) for span in _trimmed(line, *cut)]


def _sentence_starts(line: str, knows: Callable[[str], bool]) -> Iterator[int]:
    shadow = _APOSTROPHE_AS_A_MARK.sub(" ", line).translate(_SHADOW)
    shadow = _AFTER_AN_END.sub(lambda letter: letter[0].upper()[0], shadow)  # we judge its case
    sure = {found.end() for found in _SURE_END.finditer(line)}
    # English rules know the most titles, German ones the most abbreviations and ordinals.
    agreed, start = set(_ends(shadow, "de")), 0
    cased = line.lower() != line != line.upper()
    for end in sorted({*_ends(shadow, "en"), *sure}):
        cut = _TAIL.match(line, end).end()  # type: ignore[union-attr]
        before, following = (
            line[max(start, end - _NEAR) : end],
            _WORD.search(line, cut, cut + _NEAR),
        )
        if not following or not any(map(str.isalpha, before)):
            continue
        word, closed = following[0], line[end:cut].strip(f"{_ENDS} ")
        capital = cased and word[0].isupper()
        if closed and line[end - 1] in "!?！？" and following.start() == cut and not capital:
            continue  # as in: "Who?" he asked
        if end not in sure:
            if not line[cut - 1].isspace() and not is_unspaced(word[0]):
                continue
            if cased and word[0].islower():
                last = _LONG_WORD.search(before)
                if closed or end not in agreed or not (last and knows(last[1])):
                    continue
            elif line[end - 1] == "." and (end not in agreed or _NUMBER_OR_INITIAL.search(before)):
                # A word that is capitalised here, and commonly is not, begins a sentence.
                initial = line[following.end() : following.end() + 1] == "."
                if not capital or initial or not knows(word.lower()):
                    continue
        start = cut
        yield cut


def _ends(text: str, language: str) -> Iterator[int]:
    """The places after each sentence's last sign."""
    start = 0
    while start < len(text):
        found = get_sentence_boundaries(language, text[start : start + _AT_ONCE])
        ends = [start + each["start_index"] + len(each["text"].rstrip()) for each in found]
        ends = [end for end in ends[:-1] if end > start]
        yield from ends
        last = start + _AT_ONCE >= len(text)
        start = len(text) if last else ends[-1] if ends else start + _AT_ONCE // 2


def _trimmed(line: str, start: int, end: int) -> list[Span]:
    text = line[start:end]
    start += len(text) - len(text.lstrip())
    return [(start, start + len(text.strip()))] if text.strip() else []


def halved(line: str, span: Span, fits: Callable[[str], bool]) -> Iterator[Span]:
    """`span` cut at clauses or words, until each part fits."""
    start, end = span
    if end - start <= 1 or fits(line[start:end]):
        yield span
        return
    cut = middle = (start + end) // 2
    margin = (end - start) // 8 + 1  # cuts near an end would make scraps, and take quadratic time
    for pattern in _WEAKER_BREAKS:
        if cuts := [found.end() for found in pattern.finditer(line, start + margin, end - margin)]:
            cut = min(cuts, key=lambda place: abs(place - middle))
            break
    for half in _trimmed(line, start, cut) + _trimmed(line, cut, end):
        yield from halved(line, half, fits)


def join_parts(parts: Iterable[str]) -> str:
    joined: list[str] = []
    for part in filter(None, parts):
        if joined and not (_needs_no_space(joined[-1][-1]) or _needs_no_space(part[0])):
            joined.append(" ")
        joined.append(part)
    return "".join(joined)


def _needs_no_space(edge: str) -> bool:
    return is_unspaced(edge) and not spaces_sentences_only(edge)
