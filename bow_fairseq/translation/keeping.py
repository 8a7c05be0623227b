"""Keeping a sentence's literals: what a search is given, and whether its result will do.

A sentence gets up to three searches, each stricter than the last. Most need one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from ..evaluation.literals_kept import invented, match_literals
from ..memory.glossary import is_used
from ..model.constraints import Phrase
from ..model.loops import has_loop
from ..storage.model_folder import Model
from ..symbols import EOS
from ..text.literals import Kind, Literal, is_letter
from ..text.scripts import plain_words
from ..text.slots import reformed, replaced, slots_for
from ..text.subwords import WORD_START
from .literal_order import orders_of
from .parts import LONGEST_SPELLED, Sentence
from .term_case import as_first_word, usual_case
from .wording import Hint

_MARK = "\ufdd1"  # stands for a literal while tokens are joined
_REPEATED_IN_A_SOURCE = 2  # tokens
# A letter next to one of these would make it another literal, or none.
_WORD_LIKE = (Kind.URL, Kind.OPTION, Kind.CODE, Kind.NAME)


class Strictness(IntEnum):
    USUAL = 0  # slots are placed; a model without any is left to itself
    GUIDED = 1  # all literals are placed; loops, and signs that could spell another, are banned
    BARE = 2  # even such signs as the source's words have, and each literal stands alone


class Form(NamedTuple):
    """One way to say a literal."""

    literal: Literal  # with the text to write
    tokens: list[int]


@dataclass(frozen=True)
class Attempt:
    sentence: Sentence
    strictness: Strictness
    tokens: list[str]  # of the source
    placed: Sequence[Literal] = ()  # those that the network reads as `stand_ins`
    stand_ins: Sequence[str] = ()
    phrases: Sequence[Phrase] = ()
    forms: Sequence[Form] = ()  # for each spelling of each phrase

    @property
    def constrained(self) -> bool:
        return bool(self.phrases or self.strictness)

    @cached_property
    def may_loop(self) -> bool:
        """A source that repeats itself a little may need a target that does so more."""
        return self.strictness == Strictness.BARE or has_loop(self.tokens, _REPEATED_IN_A_SOURCE)


class Keeper:
    def __init__(self, model: Model) -> None:
        self._model, self._source, self._target = model, model.source, model.target
        self._conventions = model.working_conventions
        self._has_slots = model.source.has_slots and model.target.has_slots

    def attempt(self, sentence: Sentence, strictness: Strictness = Strictness.USUAL) -> Attempt:
        literals = [
            each
            for each in sentence.literals
            if strictness
            or not (each.kind == Kind.ENDING or self._conventions.may_be_written_out(each))
        ]
        terms = self._terms(sentence) if strictness else {}
        literals = sorted([*literals, *terms], key=lambda each: each.start)
        placed = [each for each in literals if each.kind != Kind.ENDING]
        stand_ins = [each.text[:LONGEST_SPELLED] for each in placed]
        stand_ins = slots_for(placed) if self._has_slots else stand_ins
        tokens = self._source.split(replaced(sentence.read, placed, stand_ins))
        attempt = Attempt(sentence, strictness, tokens, placed, stand_ins)
        if not literals or not (strictness or self._has_slots):
            return attempt
        slots = [each if self._has_slots else None for each in stand_ins] + [None]
        said = [each._replace(text=terms.get(each, each.text)) for each in literals]
        forms = [list(self._forms(*each)) for each in zip(said, slots, strict=False)]
        spans = self.spans(attempt)
        phrases = [
            Phrase([form.tokens for form in own], _tokens_within(literal, spans), *order)
            for literal, own, order in zip(
                literals, forms, orders_of(sentence.read, literals, slots), strict=True
            )
        ]
        return replace(attempt, phrases=phrases, forms=list(chain(*forms)))

    def spans(self, attempt: Attempt) -> list[tuple[int, int]]:
        """Where each source token stands in `sentence.read`."""
        sentence, starts, ends, place = attempt.sentence, list[int](), list[int](), 0
        for literal, stand_in in zip(attempt.placed, attempt.stand_ins, strict=True):
            starts += chain(range(place, literal.start), [literal.start] * len(stand_in))
            ends += chain(range(place, literal.start), [literal.end - 1] * len(stand_in))
            place = literal.end
        rest = range(place, len(sentence.read) + 1)
        starts, ends = [*starts, *rest], [*ends, *rest]
        spans = self._source.spans(replaced(sentence.read, attempt.placed, attempt.stand_ins))
        return [(starts[a], ends[b - 1] + 1 if b > a else starts[a]) for a, b in spans]

    def _forms(self, literal: Literal, slot: str | None) -> Iterator[Form]:
        texts = self._conventions.forms_of(literal)
        ending = [EOS] * (literal.kind == Kind.ENDING)
        for text, stand_in in zip(texts, (slot, slot and reformed(slot)), strict=True):
            if text:
                for tokens in self._spaced_and_joined(stand_in or text[:LONGEST_SPELLED]):
                    yield Form(literal._replace(text=text), tokens + ending)

    def _terms(self, sentence: Sentence) -> dict[Literal, str]:
        return {term: usual_case(text, self._model) for term, text in sentence.terms if text}

    def hints(self, attempt: Attempt) -> list[Hint]:
        """A first search is only told of the terms, so that it can inflect and join them."""
        sentence, hints = attempt.sentence, []
        spans = self.spans(attempt) if sentence.terms and not attempt.strictness else []
        for term, text in self._terms(sentence).items() if spans else ():
            text = (
                text
                if _has_letters(sentence.read[: term.start])
                else as_first_word(text, sentence.read)
            )
            hints.append(Hint(self._spaced_and_joined(text)[0], _tokens_within(term, spans).start))
        return hints

    def _spaced_and_joined(self, text: str) -> list[list[int]]:
        target = self._target
        first, *others = target.split(text) or [text]
        bare = first.removeprefix(WORD_START)
        joined = [bare] if target.vocabulary.has(bare) else list(bare)
        spellings = [[first, *others], joined + others] if target.subwords else [[first, *others]]
        return [target.vocabulary.indices(tokens) for tokens in spellings if tokens]

    def text(self, attempt: Attempt, words: Sequence[int], spellings: Sequence[int] = ()) -> str:
        """Of a hypothesis's `words`, where `spellings` says which form begins at each, or -1."""
        symbols = self._target.vocabulary.symbols
        tokens, said, skipped = [], [], 0
        for place, word in enumerate(words):
            if spellings and spellings[place] >= 0:
                form = attempt.forms[spellings[place]]
                tokens += [WORD_START] * symbols[word].startswith(WORD_START) + [_MARK]
                said.append(form.literal)
                skipped = place + len(form.tokens)
            elif place >= skipped:
                tokens.append(symbols[word])
        text = self._target.join(tokens)
        if not said:
            return text.upper() if attempt.sentence.capitals else text
        between = (text.upper() if attempt.sentence.capitals else text).split(_MARK, len(said))
        for place, each in enumerate(said):
            if each.kind == Kind.TERM and attempt.sentence.capitals:
                said[place] = each._replace(text=each.text.upper())
        if said[0].kind == Kind.TERM and not _has_letters(between[0]):
            said[0] = said[0]._replace(text=as_first_word(said[0].text, attempt.sentence.read))
        return _interleaved(between, said, attempt.strictness == Strictness.BARE)

    def faults(self, attempt: Attempt, text: str) -> list[str]:
        sentence = attempt.sentence
        wanted = list(sentence.literals)
        found, others = match_literals(wanted, text, sentence.tags)
        translations = [translation or "" for _, translation in sentence.terms]
        faults = [
            f"{each.kind} {each.text} is not in the source"
            for each in invented(wanted, others)
            if not any(each.text in translation for translation in translations)
        ]
        formatted = any(each.text.startswith("%") for each in wanted)
        if formatted and not faults and text.count("%") > sentence.read.count("%"):
            faults.append("a % is not in the source")  # printf would take it for a placeholder
        faults += [f"term {each} was not used" for each in translations if not is_used(each, text)]
        for literal, match in zip(wanted, found, strict=True):
            right = match and (
                literal.kind != Kind.NUMBER or self._has_a_right_form(literal, match)
            )
            if not (right or self._is_written_out(literal, text, others)):
                faults.append(f"{literal.kind} {literal.text} was not kept")
        if not faults and not attempt.phrases and not _in_order(sentence.read, wanted, found):
            faults.append("the order of placeholders or tags was not kept")
        return faults

    def loops(self, attempt: Attempt, words: Sequence[int]) -> bool:
        """A number's digits are no loop."""
        tokens = (self._target.vocabulary.symbols[word] for word in words)
        unlike = [at if token[-1].isdigit() else token for at, token in enumerate(tokens)]
        return has_loop(unlike) and not attempt.may_loop

    def _has_a_right_form(self, number: Literal, match: Literal) -> bool:
        return match.text != number.text or self._conventions.forms_of(number)[0] is not None

    def _is_written_out(self, literal: Literal, text: str, others: Sequence[Literal]) -> bool:
        if not self._conventions.may_be_written_out(literal):
            return False
        if (words := self._conventions.number_words) is None:
            return not any(each.kind == Kind.NUMBER for each in others)
        return not set(words[literal.text]).isdisjoint(plain_words(text))


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _tokens_within(literal: Literal, spans: Sequence[tuple[int, int]]) -> range:
    inside = [at for at, (a, b) in enumerate(spans) if a < literal.end and b > literal.start]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def _in_order(source: str, wanted: list[Literal], found: list[Literal | None]) -> bool:
    if len(wanted) < 2:
        return True
    # A literal that is its own match has no known place.
    starts = {k: match.start for k, match in enumerate(found) if match and match is not wanted[k]}
    for place, order in enumerate(orders_of(source, wanted, [None] * len(wanted))):
        if (at := starts.get(place)) is not None and (
            any(starts.get(other, at) > at for other in order.after)
            or any(starts[a] < at < starts[b] for a, b in order.not_between)
        ):
            return False
    return True


def _interleaved(between: Sequence[str], literals: Sequence[Literal], alone: bool) -> str:
    text = between[0]
    for literal, following in zip(literals, between[1:], strict=True):
        if literal.kind == Kind.ENDING:  # it takes the place of a full stop
            return text.rstrip(".。") + literal.text
        if literal.kind == Kind.TERM:  # it may take an ending, but is stuck on no other word
            apart = is_letter(text[-1:]) and is_letter(literal.text[0])
            text += " " * apart + literal.text + following
            continue
        for edge, piece in ((text[-1:], literal.text), (following[:1], following)):
            runs_on = (
                edge.isdigit()
                if literal.kind == Kind.NUMBER
                else literal.kind in _WORD_LIKE and is_letter(edge)
            )
            runs_on |= literal.kind == Kind.URL and piece is literal.text and edge == "."
            text += " " * bool(edge.strip() and (alone or runs_on)) + piece
    return text
