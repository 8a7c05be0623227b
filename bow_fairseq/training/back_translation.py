"""Learning from text in the target language, which a model of the other direction translates."""

import json
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import torch

from ..errors import UserError
from ..files.writing import replacing
from ..formats.corpus import Corpus
from ..formats.reading import Reading
from ..translation.translator import Translator
from .children import Job, run_side_by_side
from .clock import Clock
from .prepare import validation_pairs
from .progress import Progress, Reporter
from .stage import Stage
from .survey import Survey, flaw_of, key_of

PLAIN, _REVERSE, _PAIRS = "plain", "reverse", "back-translated.jsonl"
_FIRST_MODELS = 0.35, 0.22  # of the time for each, side by side or in turn
_TRANSLATING = 0.08
_MOST_LINES = 10  # for each real pair
_LINES_AT_ONCE = 1000


def back_translated(
    stage: Stage, surveys: Sequence[Survey], folder: Path, reporter: Reporter
) -> list[tuple[str, str]]:
    """Made-up sources for the monolingual text. `folder` also gets a model that has no use of
    them, which the final one has to beat."""
    if not (folder / _PAIRS).exists():
        held_out = validation_pairs(stage, surveys)
        lines = _drawn(stage, {key_of(target) for _, target in held_out}, surveys[0].pairs)
        reporter.say("Training both directions on the pairs alone")
        _train_both_ways(stage, Corpus.of(held_out, Reading(), folder), folder, reporter)
        clock = Clock(stage.clock.minutes and _TRANSLATING * stage.clock.minutes)
        with replacing(folder / _PAIRS) as draft, draft.open("w", encoding="ascii") as file:
            pairs = _translated(lines, Translator.load(folder / _REVERSE, stage.device), clock)
            file.writelines(f"{json.dumps(pair)}\n" for pair in pairs)
    with (folder / _PAIRS).open(encoding="ascii") as file:
        made = [(source, target) for source, target in map(json.loads, file)]
    reporter.say(f"Back-translated {len(made):,} lines")
    return made


def _drawn(stage: Stage, validated: Collection[str], pairs: int) -> list[str]:
    """Distinct lines in a random order, none of them a validation pair's translation."""
    assert stage.monolingual
    draw, most, count = random.Random(0), _MOST_LINES * pairs, 0
    lines: list[str] = []
    for _, line in stage.monolingual.texts():
        if not flaw_of(line, line) and key_of(line) not in validated:
            count += 1
            if len(lines) < most:
                lines.append(line)
            elif (place := draw.randrange(count)) < most:
                lines[place] = line
    if not lines:
        raise UserError(f"{stage.monolingual.name} has no line to learn from")
    lines = list(dict.fromkeys(lines))
    draw.shuffle(lines)
    return lines


def _train_both_ways(stage: Stage, valid: Corpus, folder: Path, reporter: Reporter) -> None:
    plain = replace(stage, valid=valid, out=folder / PLAIN, monolingual=None)
    reverse = replace(
        plain,
        train=stage.train.reversed(),
        valid=valid.reversed(),
        out=folder / _REVERSE,
        init=None,
    )
    threads = torch.get_num_threads()
    turns = [[plain, reverse]] if threads > 1 else [[plain], [reverse]]

    def show(progress: Progress) -> None:
        if not progress.message:
            reporter.show(replace(progress, done=0.0, seconds_left=None))

    for together in turns:
        minutes = stage.clock.minutes and _FIRST_MODELS[len(turns) - 1] * stage.clock.minutes
        jobs = [
            Job(
                f"{__package__}.making:make_model",
                [replace(each, clock=Clock(minutes))],
                threads // len(together),
            )
            for each in together
        ]
        run_side_by_side(jobs, show)


def _translated(
    lines: list[str], translator: Translator, clock: Clock
) -> Iterator[tuple[str, str]]:
    for lot in batched(lines, _LINES_AT_ONCE):
        yield from zip(translator.translate(lot, beam=1), lot, strict=True)
        if clock.left() < 0:
            return
