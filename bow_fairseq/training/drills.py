"""Made-up pairs that teach where literals go, since most corpora have few or none.

Each is a real pair in which a word and its translation give way to a slot or to an unheard-of
name, or get tags around them.
"""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from ..text.literals import SLOT_MARKS, Kind, Literal
from ..text.scripts import is_unspaced
from ..text.slots import replaced, slots_for

Pairs = Sequence[tuple[str, str]]
Span = tuple[int, int]

_SHARE, _FEWEST, _MOST = 0.03, 300, 10_000
_LARGEST_SHARE = 0.1  # of a tiny corpus
_PAIRS_COUNTED = 15_000
_FUNCTION_WORDS = 80  # the commonest, for which no literal stands
_LEAST_DICE = 0.5
_WORD = re.compile(r"[^\W\d_]+")
_KINDS = {Kind.PLACEHOLDER: 5, Kind.CODE: 2, Kind.NUMBER: 1, Kind.TAG: 3, Kind.EMOJI: 2}
_NAME_WEIGHT = 6


def drills(sample: Pairs, pairs: int, copying: bool) -> Iterator[tuple[str, str]]:
    """For a corpus of so many `pairs`. A network that is `copying` also gets names to spell."""
    draw = random.Random(0)
    plain = [pair for pair in sample if SLOT_MARKS[0] not in pair[0]]
    plain = draw.sample(plain, min(len(plain), _PAIRS_COUNTED))
    wanted = min(max(_SHARE * pairs, _FEWEST), _LARGEST_SHARE * pairs, _MOST)
    units = [(_units(source), _units(target)) for source, target in plain]
    lexicon = _lexicon(units) if units else {}
    kinds = {**_KINDS, Kind.NAME: _NAME_WEIGHT * copying}
    words = list(lexicon)
    for pair, (source, target) in zip(plain, units, strict=True):
        links = [(source[lexicon[w]], target[w]) for w in target if lexicon.get(w) in source]
        if links and (wanted := wanted - 1) >= 0:
            chosen = _apart(draw.sample(links, min(len(links), draw.choice((1, 1, 1, 2, 2, 4)))))
            picked = draw.choices([*kinds], [*kinds.values()], k=draw.choice((1, len(chosen))))
            yield _drill(pair, chosen, picked * len(chosen), draw, words)


def _units(text: str) -> dict[str, Span]:
    """Words that stand once; in unspaced text, any one or two characters."""
    found: dict[str, Span] = {}
    repeated = set()
    for word in _WORD.finditer(text):
        spans = [word.span()]
        if is_unspaced(word[0][-1]) or is_unspaced(word[0][0]):
            starts = range(*word.span())
            spans = [(at, at + n) for at in starts for n in (2, 1) if at + n <= word.end()]
        for start, end in spans:
            if found.setdefault(text[start:end], (start, end)) != (start, end):
                repeated.add(text[start:end])
    return {unit: span for unit, span in found.items() if unit not in repeated}


def _lexicon(units: Sequence[tuple[dict[str, Span], dict[str, Span]]]) -> dict[str, str]:
    """For target words, the source's with which each mostly comes and goes."""
    names, tables = [], []
    for side in zip(*units, strict=True):
        numbers: dict[str, int] = {}
        columns = [numbers.setdefault(unit, len(numbers)) for unit in chain(*side)]
        starts = np.cumsum([0, *map(len, side)])
        names.append(list(numbers))
        shape = len(side), max(1, len(numbers))
        tables.append(sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape))
    sources, targets = (table.sum(0) for table in tables)
    together = (tables[1].T @ tables[0]).tocoo()
    dice = 2 * together.data / (targets[together.row] + sources[together.col])
    commonest = np.sort(targets)[-min(_FUNCTION_WORDS, 1 + len(targets) // 10)]
    sure = (dice >= _LEAST_DICE) & (together.data > 2) & (targets[together.row] < commonest)
    best_last = np.flatnonzero(sure)[np.argsort(dice[sure], kind="stable")]
    return {names[1][together.row[at]]: names[0][together.col[at]] for at in best_last}


def _apart(links: list[tuple[Span, Span]]) -> list[tuple[Span, Span]]:
    kept: list[tuple[Span, Span]] = []
    for link in links:
        sides = (zip(link, other, strict=True) for other in kept)
        if all(a[1] <= b[0] or b[1] <= a[0] for a, b in chain(*sides)):
            kept.append(link)
    return sorted(kept)


def _drill(
    pair: tuple[str, str],
    links: list[tuple[Span, Span]],
    kinds: list[Kind],
    draw: random.Random,
    words: list[str],
) -> tuple[str, str]:
    # Each change: what it stands for, its form, and the stretch that it takes on each side.
    changes: list[tuple[Literal, str, list[Span]]] = []
    for link, kind in zip(links, kinds, strict=False):
        starts, ends = ([(span[edge],) * 2 for span in link] for edge in (0, 1))
        literal = Literal(kind, "", 0)
        if kind == Kind.TAG:
            changes += (literal, "{}", starts), (literal._replace(text="</"), "{}", ends)
        elif kind == Kind.NAME:
            changes.append((literal, _name(draw, words), list(link)))
        elif kind in (Kind.EMOJI, Kind.CODE) and draw.random() < (
            0.8 if kind == Kind.EMOJI else 0.2
        ):
            last = [(len(text), len(text)) for text in pair]
            changes.append((literal, *draw.choice([(" {}", last)] * 3 + [("{} ", [(0, 0)] * 2)])))
        else:
            changes.append(
                (literal, " {}", ends) if kind == Kind.EMOJI else (literal, "{}", list(link))
            )
    changes.sort(key=lambda change: change[2][0])
    slots = iter(slots_for(each for each, *_ in changes if each.kind != Kind.NAME))
    texts = [
        form if each.kind == Kind.NAME else form.format(next(slots)) for each, form, _ in changes
    ]
    source, target = (
        replaced(
            text,
            [Literal(Kind.SIGN, text[a:b], a) for *_, spans in changes for a, b in [spans[side]]],
            texts,
        )
        for side, text in enumerate(pair)
    )
    return source, target


def _name(draw: random.Random, words: list[str]) -> str:
    scraps = [
        word[draw.randrange(len(word)) :][:3] for word in draw.choices(words, k=draw.randint(2, 4))
    ]
    scraps.insert(
        draw.randrange(len(scraps)), draw.choice(sorted(set("".join(draw.choices(words, k=20)))))
    )
    return "".join(scraps).capitalize()
