"""Checking a corpus: one pass to take its measure, the verdicts, and one pass for their text."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, islice

import numpy as np

from ...formats.corpus import Corpus, Pair
from ...text.invisible import visible
from ...text.literals import find_literals
from ...text.scripts import plain_words
from ...text.slots import replaced
from ...variants.sentences import Bitext, Sentences
from ..survey import LONGEST_TEXT, key_of
from .findings import Findings, Reason, Slip, Suspect
from .languages import LetterModels, Surprise
from .lone import differing_literal, is_misread
from .matching import LONGEST, Matcher, Sides
from .slips import Stretch, evidence, slipped, standardised

_PAIRS_AT_ONCE = 30_000  # the letters are counted in the first so many
_STEM = 5  # letters, so that a word's forms count as one
_FEWEST_COMPARED = 300  # pairs; fewer say too little of what is usual
_UNTRANSLATED_WORDS = 2, 5  # from which two equal sides are suspect, and surely wrong
_OTHER_LANGUAGE = 12.0  # nats by which the other side's letters explain a line better
_STRANGE = 5.0  # deviations of a line's surprise
_SUSPECT, _SURE = 2.2, -4.0  # log-odds that a pair is right
_NEAR = 40  # lines around a slip's rough edge


class _Measure:
    """All that is kept of the pairs, a few numbers for each word."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.verdicts: dict[int, tuple[Reason, bool, str]] = {}
        self.keys = array("q")  # of the sources
        self._numbers, self._texts = {"": 0}, array("q")
        self._ids, self._sizes, self._lengths = array("i"), array("q"), array("q")
        models, surprises = None, []
        for lot in batched(pairs, _PAIRS_AT_ONCE):
            sides = list(zip(*map(self._take_in, lot), strict=True))
            models = models or LetterModels(*sides)
            surprises.append([models.surprise(lines, side) for side, lines in enumerate(sides)])
        self.surprises = [
            Surprise(*map(np.concatenate, zip(*side, strict=True)))
            for side in zip(*surprises, strict=True)
        ]

    def _take_in(self, pair: Pair) -> list[str]:
        place, numbers = len(self.keys), self._numbers
        texts = [visible(text[:LONGEST_TEXT]) for text in (pair.source, pair.target)]
        literals = list(map(find_literals, texts))
        words, letters = list(map(plain_words, texts)), []
        self.keys.append(hash(key_of(pair.source)))
        self._texts.append(hash((pair.source, pair.target)))
        for text, own, found in zip(texts, words, literals, strict=True):
            self._ids.extend(
                [numbers.setdefault(word[:_STEM], len(numbers)) for word in own[:LONGEST]]
            )
            self._sizes.append(min(len(own), LONGEST))
            self._lengths.append(len(text.encode()))
            letters.append(replaced(text, found, [""] * len(found)).lower())
        if not all(words):
            self.note([place], Reason.EMPTY)
        elif any(map(is_misread, texts)):
            self.note([place], Reason.MISREAD, sure=True)
        elif words[0] == words[1]:
            count = sum(map(str.isalpha, plain_words(letters[0])))
            if count >= _UNTRANSLATED_WORDS[0]:
                self.note([place], Reason.UNTRANSLATED, count >= _UNTRANSLATED_WORDS[1])
        elif any(literals) and (literal := differing_literal(literals[0], *texts)):
            self.note([place], Reason.LITERALS, detail=literal)
        return letters

    def note(
        self, places: Iterable[int], reason: Reason, sure: bool = False, detail: str = ""
    ) -> None:
        order = list(Reason)
        for place in map(int, places):
            earlier = self.verdicts.get(place)
            if not earlier or (order.index(reason), not sure) < (
                order.index(earlier[0]),
                not earlier[1],
            ):
                self.verdicts[place] = reason, sure, detail

    def sides(self) -> Sides:
        both = Sentences(np.asarray(self._ids), np.asarray(self._sizes))
        words = Bitext(*(both.take(np.arange(side, len(both), 2)) for side in (0, 1)))
        return Sides(
            words, np.stack([standardised(np.asarray(self._lengths[side::2])) for side in (0, 1)])
        )

    def repeated(self) -> np.ndarray:
        later = np.ones(len(self._texts), bool)
        later[np.unique(self._texts, return_index=True)[1]] = False
        return np.flatnonzero(later)


def inspect(
    train: Corpus,
    valid: Corpus | None = None,
    most: int | None = None,
    say: Callable[[str], None] = lambda note: None,
) -> Findings:
    """Of the first `most` training pairs. Their files may differ in length."""
    measure = _Measure(islice(train.counted(say, padded=True), most))
    size, stretches = len(measure.keys), list[Stretch]()
    measure.note(measure.repeated(), Reason.DUPLICATE)
    if size >= _FEWEST_COMPARED:
        _judge_languages(measure)
        stretches = _judge_matches(measure)
    edges = {place for each in stretches for place in (each.start, each.stop - 1)}
    wanted = {*measure.verdicts, *edges}
    pairs = {at: pair for at, pair in enumerate(islice(train.padded(), size)) if at in wanted}
    suspects = {at: _suspect(pairs[at], *measure.verdicts[at]) for at in sorted(measure.verdicts)}
    suspects.update(enumerate(_also_in_training(valid, measure) if valid else (), size))
    slips = [
        Slip(pairs[start].file, pairs[start].line, pairs[stop - 1].line, offset)
        for start, stop, offset in stretches
    ]
    return Findings(size, suspects, slips)


def _suspect(pair: Pair, reason: Reason, sure: bool, detail: str = "") -> Suspect:
    return Suspect(pair.file, pair.line, reason, sure, pair.source, pair.target, detail)


def _also_in_training(valid: Corpus, measure: _Measure) -> Iterator[Suspect]:
    keys = set(measure.keys)
    for pair in valid.padded():
        if pair.source and hash(key_of(pair.source)) in keys:
            yield _suspect(pair, Reason.IN_TRAINING, False)


def _judge_languages(measure: _Measure) -> None:
    leads = [own - other for own, other, _ in measure.surprises]
    swapped = (np.minimum(*leads) > 0) & (leads[0] + leads[1] > _OTHER_LANGUAGE)
    measure.note(np.flatnonzero(swapped), Reason.SWAPPED)
    measure.note(np.flatnonzero(np.minimum(*leads) > _OTHER_LANGUAGE), Reason.SWAPPED, sure=True)
    for name, lead, (own, _, sizes) in zip(
        ("source", "target"), leads, measure.surprises, strict=True
    ):
        excess = (own - sizes * np.median(own / sizes)) / np.sqrt(sizes)
        strange = excess > _STRANGE * 1.48 * np.median(abs(excess))
        measure.note(
            np.flatnonzero(strange | (lead > _OTHER_LANGUAGE)), Reason.LANGUAGE, detail=name
        )


def _judge_matches(measure: _Measure) -> list[Stretch]:
    sides = measure.sides()
    stretches = slipped(*sides.lengths)
    trusted = np.ones(len(sides.words), bool)
    trusted[[at for at, (reason, *_) in measure.verdicts.items() if reason != Reason.LITERALS]] = (
        False
    )
    for start, stop, _ in stretches:
        trusted[start:stop] = False
    matcher = Matcher(sides, np.flatnonzero(trusted)) if trusted.sum() >= _FEWEST_COMPARED else None
    stretches = _with_exact_edges(stretches, sides, matcher)
    inside = np.zeros_like(trusted)
    for start, stop, _ in stretches:
        inside[start:stop] = True
    measure.note(np.flatnonzero(inside), Reason.SLIPPED, sure=True)
    if matcher:
        rows = np.flatnonzero(~inside)
        lots = np.array_split(rows, 1 + len(rows) // _PAIRS_AT_ONCE)
        odds = np.concatenate([matcher.odds(lot, lot) for lot in lots])
        # Half of the mismatches lie below the typical one, and hardly any right pair does.
        share = np.clip(2 * np.mean(odds < np.median(matcher.mismatches)), 1e-3, 0.5)
        odds += np.log((1 - share) / share)
        measure.note(rows[odds < _SUSPECT], Reason.MISMATCH)
        measure.note(rows[odds < _SURE], Reason.MISMATCH, sure=True)
    return stretches


def _with_exact_edges(
    stretches: list[Stretch], sides: Sides, matcher: Matcher | None
) -> list[Stretch]:
    size = len(sides.words)

    def fit(rows: np.ndarray, offset: int) -> np.ndarray:
        others = (rows + offset).clip(0, size - 1)
        if matcher:
            return matcher.odds(rows, others).clip(-4, 4)
        return evidence(sides.lengths[0, rows], sides.lengths[1, others])

    def edge(rough: int, before: int, after: int) -> int:
        rows = np.arange(max(0, rough - _NEAR), min(size, rough + _NEAR))
        return int(rows[0] + np.cumsum([0, *fit(rows, before) - fit(rows, after)]).argmax())

    ending = {each.stop: each.offset for each in stretches}
    starting = {each.start: each.offset for each in stretches}
    exact = [
        Stretch(
            edge(start, ending.get(start, 0), offset),
            size if stop == size else edge(stop, offset, starting.get(stop, 0)),
            offset,
        )
        for start, stop, offset in stretches
    ]
    # Lines that repeat a pattern of lengths can fit at an offset, and are in step all the same.
    sampled = (np.arange(each.start, each.stop)[:1000] for each in exact)
    return [
        each
        for each, rows in zip(exact, sampled, strict=True)
        if len(rows) and fit(rows, each.offset).sum() > max(0, fit(rows, 0).sum())
    ]
