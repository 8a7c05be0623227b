"""From raw pairs to subwords, fairseq's binary files, and a plan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from ..errors import UserError
from ..formats.corpus import Pair
from ..model.config import NetworkConfig
from ..model.hardware import matmul_rate
from ..storage.model_folder import SIDES, Model, save_tokenizer
from ..symbols import EOS, SPECIAL_SYMBOLS
from ..text.invisible import visible
from ..text.scripts import is_chinese
from ..text.subwords import Subwords
from ..text.tokenizer import Tokenizer
from ..text.vocabulary import Vocabulary
from . import workplace
from .plan import LONGEST_PAIR, CorpusSize, Effort, Plan, merges_for, most_validation_tokens
from .stage import Stage
from .survey import Survey, flaw_of, key_of

HELD_OUT = "held out for validation"
IN_VALIDATION = "source is also in the validation data"
_SPARE = "validation pair beyond those needed"
_FEWEST_VALIDATED = 50  # pairs, however short the time
_SAMPLED_CHARACTERS_A_SECOND = 60_000  # of the budget; learning subwords then takes a tenth of it


@dataclass(frozen=True)
class Prepared:
    size: CorpusSize
    pairs: dict[str, int]  # in "train" and "valid"
    left_out: dict[str, int]  # by reason
    plan: Plan
    word_breaks: bool  # the source tokenizer's

    def as_record(self) -> dict[str, Any]:
        own = asdict(self)
        return {"plan": own.pop("plan"), "word_breaks": own.pop("word_breaks"), "prepared": own}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Prepared":
        own, plan = record["prepared"], record["plan"]
        plan = Plan(**{**plan, "network": NetworkConfig(**plan["network"])})
        size = CorpusSize(**own["size"])
        return cls(size, own["pairs"], own["left_out"], plan, record["word_breaks"])


def prepare(
    stage: Stage, surveys: Sequence[Survey], init: Model | None, device: torch.device, folder: Path
) -> Prepared:
    workplace.clear(folder)
    rate = matmul_rate(device) if stage.clock.minutes else 0.0

    def effort() -> Effort:
        return Effort(rate * max(stage.clock.left(), 1) if rate else None, stage.epochs)

    if init:
        tokenizers = [init.source, init.target]
    else:
        survey = surveys[0].within(_SAMPLED_CHARACTERS_A_SECOND * stage.clock.allowed)
        tokenizers = learn_tokenizers(survey, effort(), stage.share_of_merges)
    for side, tokenizer in zip(SIDES, tokenizers, strict=True):
        save_tokenizer(tokenizer, folder / workplace.DATA, side)
    counts = _binarise(stage, surveys, tokenizers, most_validation_tokens(effort()), folder)
    plan = Plan.choose(counts[0], effort(), init.network.config if init else None)
    return Prepared(*counts, plan, tokenizers[0].word_breaks)


def learn_tokenizers(survey: Survey, effort: Effort, share: float = 1.0) -> list[Tokenizer]:
    sources = [visible(source) for source, _ in survey.sample]
    targets = [target for _, target in survey.sample]
    merges = [round(share * merges_for(side, survey.pairs, effort)) for side in (sources, targets)]
    # A character's form matters only to a target that is Chinese too.
    simplified = is_chinese(sources) and not is_chinese(targets)
    learned = [
        Subwords.learn(sources, merges[0], exact=False, simplified=simplified),
        Subwords.learn(targets, merges[1], exact=True),
    ]
    return [Tokenizer(Vocabulary(each.tokens[len(SPECIAL_SYMBOLS) :]), each) for each in learned]


def _binarise(
    stage: Stage,
    surveys: Sequence[Survey],
    tokenizers: Sequence[Tokenizer],
    validation_room: float,
    folder: Path,
) -> tuple[CorpusSize, dict[str, int], dict[str, int]]:
    """Write both splits, and every pair left out; return the size, the pairs, and the reasons."""
    from ..plugin.running import binarising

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
        reasons.write("data\tline\treason\tfile\n")
        for origin, pair, split, reason in _routed(stage, surveys):
            stage.clock.require_time_to_train()
            if split:
                rows = tokenizers[0].read(pair.source), tokenizers[1].split(pair.target)
                full = tokens["valid", "target"] > validation_room
                if not all(rows):
                    split, reason = None, "empty side"
                elif max(map(len, rows)) >= LONGEST_PAIR:
                    split, reason = None, "too long"
                elif split == "valid" and full and pairs[split] >= _FEWEST_VALIDATED:
                    split, reason = ("train", None) if origin == "train" else (None, _SPARE)
            if reason:
                left_out[reason] += 1
                reasons.write(f"{origin}\t{pair.line}\t{reason}\t{_as_text(pair.file)}\n")
            if not split:
                continue
            pairs[split] += 1
            for side, tokenizer, row in zip(SIDES, tokenizers, rows, strict=True):
                add[split, side]([*tokenizer.vocabulary.indices(row), EOS])
                tokens[split, side] += len(row) + 1
            if split == "valid":
                validation.write(f"{pair.source}\n{pair.target}\n")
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


def _routed(
    stage: Stage, surveys: Sequence[Survey]
) -> Iterator[tuple[str, Pair, str | None, str | None]]:
    """Each pair's origin, the split that it joins, and any reason to report."""
    waiting = set(surveys[1].candidates) if stage.valid else surveys[0].held_out()
    # A validated source's other translations must not be learned either.
    barred = {*map(key_of, waiting), *stage.unseen}
    for pair in stage.train:
        if flaw := flaw_of(pair.source, pair.target):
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
