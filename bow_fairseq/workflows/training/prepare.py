"""From raw pairs to the token files that fairseq's preprocess reads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ...errors import UserError
from ...symbols import SPECIAL_SYMBOLS
from ...text.reading import read_pairs
from ...text.scripts import is_chinese
from ...text.subwords import Subwords
from ...text.tokenizer import Tokenizer
from ...text.vocabulary import Vocabulary
from ..model_folder import SIDES
from .plan import LONGEST_PAIR, CorpusSize, Effort, merges_for
from .request import Request
from .survey import Survey, flaw_of

LEFT_OUT = "left-out.tsv"
VALIDATION_TEXT = "validation.txt"  # sources and references, on alternate lines
HELD_OUT = "held out for validation"
_SPARE = "validation pair beyond those needed"


def learn_tokenizers(survey: Survey, effort: Effort, share: float = 1.0) -> list[Tokenizer]:
    sources, targets = zip(*survey.sample, strict=True)
    merges = [round(share * merges_for(side, survey.pairs, effort)) for side in (sources, targets)]
    # A character's form matters only to a target that is Chinese too.
    simplified = is_chinese(sources) and not is_chinese(targets)
    learned = [
        Subwords.learn(sources, merges[0], exact=False, simplified=simplified),
        Subwords.learn(targets, merges[1], exact=True),
    ]
    return [Tokenizer(Vocabulary(each.tokens[len(SPECIAL_SYMBOLS) :]), each) for each in learned]


@dataclass(frozen=True)
class Prepared:
    size: CorpusSize
    pairs: dict[str, int]  # in "train" and "valid"
    left_out: dict[str, int]  # by reason


def write_tokens(
    request: Request,
    surveys: Sequence[Survey],
    tokenizers: Sequence[Tokenizer],
    folder: Path,
    records: Path,
) -> Prepared:
    """Write `train` and `valid` files to `folder`, and every pair left out to `records`."""
    source_tokenizer, target_tokenizer = tokenizers
    pairs, left_out = Counter[str](), Counter[str]()
    source_tokens = target_tokens = validation_tokens = 0
    with ExitStack() as stack:
        paths = [folder / f"{split}.{side}" for split in ("train", "valid") for side in SIDES]
        files = {
            path.name: stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
            for path in [*paths, records / LEFT_OUT, records / VALIDATION_TEXT]
        }
        files[LEFT_OUT].write("data\tline\treason\n")
        for origin, line, source, target, split, reason in _routed(request, surveys):
            request.require_time_to_train()
            if split:
                sources, targets = source_tokenizer.split(source), target_tokenizer.split(target)
                if not sources or not targets:
                    split, reason = None, "empty side"
                elif max(len(sources), len(targets)) >= LONGEST_PAIR:
                    split, reason = None, "too long"
            if reason:
                left_out[reason] += 1
                files[LEFT_OUT].write(f"{origin}\t{line}\t{reason}\n")
            if not split:
                continue
            pairs[split] += 1
            files[f"{split}.source"].write(" ".join(sources) + "\n")
            files[f"{split}.target"].write(" ".join(targets) + "\n")
            if split == "valid":
                files[VALIDATION_TEXT].write(f"{source}\n{target}\n")
                validation_tokens += len(targets) + 1
            else:
                source_tokens += len(sources) + 1
                target_tokens += len(targets) + 1
    for split, given in (("train", request.train), ("valid", request.valid or request.train)):
        if not pairs[split]:
            raise UserError(
                f"{given[0]}: no usable {split} pair is left; each side needs 1 to "
                f"{LONGEST_PAIR - 1} tokens, so give one sentence a line"
            )
    size = CorpusSize(
        source_tokens, target_tokens, len(target_tokenizer.vocabulary), validation_tokens
    )
    return Prepared(size, dict(pairs), dict(left_out))


def _routed(
    request: Request, surveys: Sequence[Survey]
) -> Iterator[tuple[str, int, str, str, str | None, str | None]]:
    """Each pair's origin, line and text, the split that it joins, and any reason to report."""
    held_out = set() if request.valid else surveys[0].held_out()
    unseen = set(held_out)
    for line, (source, target) in enumerate(read_pairs(request.train, request.encoding), 1):
        split, reason = (None, flaw) if (flaw := flaw_of(source, target)) else ("train", None)
        if split and source in held_out:  # its other translations must not be learned either
            split, reason = "valid" if source in unseen else None, HELD_OUT
            unseen.discard(source)
        yield "train", line, source, target, split, reason
    if request.valid:
        unseen = set(surveys[1].candidates)
        for line, (source, target) in enumerate(read_pairs(request.valid, request.encoding), 1):
            reason = flaw_of(source, target) or (None if source in unseen else _SPARE)
            if not reason:
                unseen.discard(source)
            yield "valid", line, source, target, None if reason else "valid", reason
