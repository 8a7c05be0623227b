"""From raw pairs to subwords, fairseq's binary files, and a plan."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ..errors import UserError
from ..formats.corpus import Pair
from ..model.config import NetworkConfig
from ..storage.model_folder import SIDES, Model, save_tokenizer
from ..symbols import BOS
from ..text.conventions import Conventions
from ..text.invisible import visible
from ..text.masking import masked_pair
from ..text.tokenizer import Tokenizer
from . import workplace
from .drills import drills
from .habits import learn_conventions
from .kept_corpus import KeptCorpus
from .plan import LONGEST_PAIR, CorpusSize, Effort, Plan, most_validation_tokens, rate_for_training
from .stage import Stage
from .survey import Survey, flaw_of, key_of
from .tokenizing import learn_tokenizers

HELD_OUT = "held out for validation"
IN_VALIDATION = "source is also in the validation data"
_SPARE = "validation pair beyond those needed"
_MADE_UP_A_REAL_PAIR = 2  # beyond that, the real ones are repeated
_FEWEST_VALIDATED = 50  # pairs, however short the time
_SAMPLED_CHARACTERS_A_SECOND = 60_000  # of the budget; learning subwords then takes a tenth of it


@dataclass(frozen=True)
class Prepared:
    size: CorpusSize
    pairs: dict[str, int]  # in "train" and "valid"
    left_out: dict[str, int]  # by reason
    plan: Plan
    word_breaks: bool  # the source tokenizer's
    conventions: Conventions | None

    def as_record(self) -> dict[str, Any]:
        own = asdict(self)
        return {key: own.pop(key) for key in ("plan", "word_breaks", "conventions")} | {
            "prepared": own
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Prepared":
        own, plan = record["prepared"], record["plan"]
        plan = Plan(**{**plan, "network": NetworkConfig(**plan["network"])})
        size = CorpusSize(**own["size"])
        conventions = record["conventions"] and Conventions(**record["conventions"])
        return cls(size, own["pairs"], own["left_out"], plan, record["word_breaks"], conventions)


def prepare(
    stage: Stage,
    surveys: Sequence[Survey],
    bad: Mapping[int, str],
    back_translated: Sequence[tuple[str, str]],
    init: Model | None,
    device: torch.device,
    folder: Path,
) -> Prepared:
    """`bad` gives the reason for leaving out the pairs at some places."""
    workplace.clear(folder)
    rate = rate_for_training(device) if stage.clock.minutes else 0.0

    def effort() -> Effort:
        return Effort(rate * max(stage.clock.left(), 1) if rate else None, stage.epochs)

    survey = surveys[0].within(_SAMPLED_CHARACTERS_A_SECOND * stage.clock.allowed)
    word_breaks = bool(init and init.source.word_breaks)
    sample = [(visible(source, word_breaks), target) for source, target in survey.sample]
    made_up: list[list[list[int]]] = []
    if init:
        tokenizers, conventions = [init.source, init.target], init.conventions
        if conventions:
            letters = "".join(sorted({*(conventions.letters or ""), *survey.letters}))
            conventions = replace(conventions, letters=letters)
    else:
        conventions = learn_conventions(sample, survey.letters)
        masked = [masked_pair(*pair, conventions) for pair in sample]
        more = [masked_pair(*pair, conventions) for pair in back_translated[: len(sample)]]
        tokenizers = learn_tokenizers(
            masked + more, survey.pairs + len(more), effort(), conventions, stage.share_of_merges
        )
    copying = tokenizers[0].vocabulary.symbols == tokenizers[1].vocabulary.symbols
    if not init:
        barred = _barred(stage, surveys)
        learned = [
            m for m, (text, _) in zip(masked, sample, strict=True) if key_of(text) not in barred
        ]
        for texts in drills(learned, survey.pairs, copying):
            if max(map(len, rows := _indices(tokenizers, texts))) <= LONGEST_PAIR:
                made_up.append(rows)
    for side, tokenizer in zip(SIDES, tokenizers, strict=True):
        save_tokenizer(tokenizer, folder / workplace.DATA, side)
    repeats = max(1, round(len(back_translated) / (_MADE_UP_A_REAL_PAIR * survey.pairs)))
    reading = _Reading(
        tokenizers, conventions or Conventions.guessed(*tokenizers), made_up, repeats
    )
    for source, target in (reading.rows(Pair("", 0, *pair)) for pair in back_translated):
        if 1 < len(source) < LONGEST_PAIR and len(target) <= LONGEST_PAIR:
            made_up.append([[BOS, *source], target])  # tagged, so that real text reads as real
    kept = KeptCorpus(tokenizers, reading.conventions, init.memory if init else None, stage.memory)
    counts = _binarise(stage, surveys, bad, reading, kept, most_validation_tokens(effort()), folder)
    kept.save(folder / workplace.DATA)
    network = init.network.config if init else None
    alone = init or stage.fairseq_flags or device.type != "cpu"
    lanes = 1 if alone else torch.get_num_threads()
    plan = Plan.choose(counts[0], effort(), network, copying, stage.memory, lanes)
    plan = replace(plan, made_up_pairs=len(made_up))
    return Prepared(*counts, plan, word_breaks, conventions)


class _Reading(NamedTuple):
    tokenizers: Sequence[Tokenizer]
    conventions: Conventions
    made_up: Sequence[list[list[int]]]
    repeats: int  # of each real training pair

    def rows(self, pair: Pair) -> list[list[int]]:
        source = self.tokenizers[0]
        seen = visible(pair.source, source.word_breaks)
        return _indices(self.tokenizers, masked_pair(seen, pair.target, self.conventions, source))


def _indices(tokenizers: Sequence[Tokenizer], texts: Sequence[str]) -> list[list[int]]:
    return [side.encode(text) for side, text in zip(tokenizers, texts, strict=True)]


def _binarise(
    stage: Stage,
    surveys: Sequence[Survey],
    bad: Mapping[int, str],
    reading: _Reading,
    kept: KeptCorpus,
    validation_room: float,
    folder: Path,
) -> tuple[CorpusSize, dict[str, int], dict[str, int]]:
    """Write both splits, and every pair left out; return the size, the pairs, and the reasons."""
    from ..plugin.running import binarising

    tokenizers = reading.tokenizers
    pairs, left_out, tokens = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    with ExitStack() as stack:
        add = {
            (split, side): stack.enter_context(
                binarising(
                    folder / workplace.DATA / f"{split}.{'-'.join(SIDES)}.{side}",
                    len(tokenizer.vocabulary),
                )
            )
            for split in ("train", "valid")
            for side, tokenizer in zip(SIDES, tokenizers, strict=True)
        }
        reasons, validation = (
            stack.enter_context((folder / name).open("w", encoding="utf-8", errors="replace"))
            for name in (workplace.LEFT_OUT, workplace.VALIDATION_TEXT)
        )

        def write(split: str, rows: Sequence[list[int]]) -> None:
            for side, row in zip(SIDES, rows, strict=True):
                add[split, side](row)
                tokens[split, side] += len(row)

        for rows in reading.made_up:
            write("train", rows)
        reasons.write("data\tline\treason\tfile\n")
        for origin, pair, split, reason in _routed(stage, surveys, bad):
            stage.clock.require_time_to_train()
            if split or reason in (HELD_OUT, IN_VALIDATION):
                rows = reading.rows(pair)
                usable = min(map(len, rows)) > 1 and max(map(len, rows)) <= LONGEST_PAIR
                if usable and origin == "train":
                    kept.add(pair, rows)
            if split:
                full = tokens["valid", "target"] > validation_room
                if not usable:
                    split, reason = None, "too long" if min(map(len, rows)) > 1 else "empty side"
                elif split == "valid" and full and pairs[split] >= _FEWEST_VALIDATED:
                    split, reason = ("train", None) if origin == "train" else (None, _SPARE)
            if reason:
                left_out[reason] += 1
                reasons.write(f"{origin}\t{pair.line}\t{reason}\t{_as_text(pair.file)}\n")
            if not split:
                continue
            pairs[split] += 1
            for _ in range(reading.repeats if split == "train" else 1):
                write(split, rows)
            if split == "valid":
                validation.write(f"{pair.source}\n{pair.target}\n")
        barred = _barred(stage, surveys)
        for source, rows in kept.rehearsed():
            if key_of(source) not in barred:
                write("train", rows)
    _require_pairs(stage, pairs, left_out)
    words, validated = len(tokenizers[1].vocabulary), tokens["valid", "target"]
    size = CorpusSize(tokens["train", "source"], tokens["train", "target"], words, validated)
    return size, dict(pairs), dict(left_out)


def _as_text(name: str) -> str:
    """So that a spreadsheet takes a file's name for no formula."""
    name = " ".join(name.split())
    return f"./{name}" if name[:1] in '=+-@"' and name != "-" else name


def _require_pairs(stage: Stage, pairs: Counter[str], left_out: Counter[str]) -> None:
    if not pairs["train"] and left_out[IN_VALIDATION]:
        raise UserError(
            f"{stage.train.name}: all of its sources are also in the validation data; "
            "give other text as --valid, or none"
        )
    for split, corpus in (("train", stage.train), ("valid", stage.valid or stage.train)):
        if not pairs[split]:
            raise UserError(
                f"{corpus.name}: no usable {split} pair is left; each side needs 1 to "
                f"{LONGEST_PAIR - 1} tokens, so give one sentence a line"
            )


def _validated(stage: Stage, surveys: Sequence[Survey]) -> set[str]:
    return set(surveys[1].candidates) if stage.valid else surveys[0].held_out()


def validation_pairs(stage: Stage, surveys: Sequence[Survey]) -> list[tuple[str, str]]:
    routed = _routed(stage, surveys, {})
    return [(pair.source, pair.target) for _, pair, split, _ in routed if split == "valid"]


def _barred(stage: Stage, surveys: Sequence[Survey]) -> set[str]:
    """A validated source's other translations must not be learned either."""
    return {*map(key_of, _validated(stage, surveys)), *stage.unseen}


def _routed(
    stage: Stage, surveys: Sequence[Survey], bad: Mapping[int, str]
) -> Iterator[tuple[str, Pair, str | None, str | None]]:
    """Each pair's origin, the split that it joins, and any reason to report."""
    waiting, barred = _validated(stage, surveys), _barred(stage, surveys)
    for place, pair in enumerate(stage.train):
        if flaw := flaw_of(pair.source, pair.target) or bad.get(place):
            yield "train", pair, None, flaw
        elif key_of(pair.source) not in barred:
            yield "train", pair, "train", None
        elif stage.valid:
            yield "train", pair, None, IN_VALIDATION
        else:
            yield "train", pair, "valid" if pair.source in waiting else None, HELD_OUT
            waiting.discard(pair.source)
    for pair in stage.valid or ():
        reason = flaw_of(pair.source, pair.target) or (None if pair.source in waiting else _SPARE)
        if not reason:
            waiting.discard(pair.source)
        yield "valid", pair, None if reason else "valid", reason
