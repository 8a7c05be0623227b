"""From variant corpora to a system: a stage for each engine, and then their selector."""

import math
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import torch

from ..errors import UserError
from ..formats.corpus import Corpus
from ..formats.reading import Reading
from ..model.hardware import choose_device
from ..storage.headers import SYSTEM, write_json
from ..storage.system_folder import FORMAT_VERSION, SELECTOR_FOLDER, engine_folder
from ..translation.translator import Translator
from ..variants import MERGED_NAME
from ..variants.fitting import check_plan, fit_selector
from .children import Job, run_side_by_side
from .clock import Clock
from .lanes import Lane, lanes_for, minutes_for
from .making import make_model
from .prepare import IN_VALIDATION
from .progress import Progress, Report
from .runs import Run
from .stage import Stage
from .survey import Survey, flaw_of, key_of
from .systems import SystemOrder

SHARES_OF_MERGES = (1.0, 0.6, 0.35)  # engines that cut words differently err differently
TUNING_PAIRS = 2000
_VALIDATION_PAIRS = 200  # for choosing an engine's checkpoint, many times over

Pairs = list[tuple[str, str]]
Outputs = list[tuple[str, float]]  # each translation, and its engine's score for it


class _Advanced(NamedTuple):
    engine: str
    done: float


def make_system(order: SystemOrder, report: Report) -> None:
    members, run = _members(order), Run(order.out, SYSTEM)
    run.require_room()
    surveys = {name: Survey.of(corpus).within(0) for name, corpus in order.variants.items()}
    check_plan({name: survey.pairs for name, survey in surveys.items()}, members, order.aligner)
    tuning = _spread([pair for pair in order.valid.texts() if not flaw_of(*pair)], TUNING_PAIRS)
    lanes = _lanes(order, members)
    minutes = minutes_for(lanes, order.clock.minutes, surveys.values(), tuning)
    budget = {"minutes": order.clock.minutes, "epochs": order.epochs, "aligner": order.aligner}
    with run.claimed(_identity(order, surveys)):
        if run.finished.get("budget") == budget:
            return
        run.record()
        unseen = {key_of(source) for source, _ in tuning}
        _tell_of_overlap(order, unseen, report)
        checks = Corpus.of(_spread(tuning, _VALIDATION_PAIRS), Reading(), order.scratch)
        stages = _stages(order, members, checks, unseen, minutes)
        found = _train_engines(lanes, stages, [source for source, _ in tuning], report)
        selector = fit_selector(
            {name: _without(corpus, unseen) for name, corpus in order.variants.items()},
            tuning,
            {v: {name: [t for t, _ in found[name]] for name in own} for v, own in members.items()},
            own_scores={name: [score for _, score in own] for name, own in found.items()},
            aligner=order.aligner,
            threads=torch.get_num_threads(),
        )
        (order.out / SYSTEM).unlink(missing_ok=True)
        shutil.rmtree(order.out / SELECTOR_FOLDER, ignore_errors=True)
        selector.save(order.out / SELECTOR_FOLDER)
        write_json({"format_version": FORMAT_VERSION, "budget": budget}, order.out / SYSTEM)


def _members(order: SystemOrder) -> dict[str, list[str]]:
    """Each variant's engines."""
    if len({name.casefold() for name in [*order.variants, MERGED_NAME]}) <= len(order.variants):
        raise UserError(f"variants need different names, and none may be `{MERGED_NAME}`")
    members = {v: [f"{v}-{n + 1}" for n in range(order.engines)] for v in order.variants}
    for name in chain(*members.values()):
        engine_folder(order.out, name)
    return members | ({MERGED_NAME: [MERGED_NAME]} if order.merged else {})


def _lanes(order: SystemOrder, members: Mapping[str, list[str]]) -> list[Lane]:
    threads = torch.get_num_threads() if choose_device(order.device).type == "cpu" else 1
    names = [name for variant in order.variants for name in members[variant]]
    return lanes_for(names, MERGED_NAME if order.merged else None, threads)


def _identity(order: SystemOrder, surveys: Mapping[str, Survey]) -> dict[str, Any]:
    return {
        "variants": {name: survey.fingerprint for name, survey in surveys.items()},
        "validation data": Survey.of(order.valid).fingerprint,
        "--engines": order.engines,
        "--no-merged": not order.merged,
        "--seed": order.seed,
    }


def _spread(pairs: Pairs, most: int) -> Pairs:
    """Evenly, and by a step that is no whole number: variants may come in turns."""
    places = sorted(range(len(pairs)), key=lambda place: place * math.pi % 1)[:most]
    return [pairs[place] for place in sorted(places)]


def _without(corpus: Corpus, unseen: Collection[str]) -> Iterator[tuple[str, str]]:
    return (pair for pair in corpus.texts() if key_of(pair[0]) not in unseen)


def _tell_of_overlap(order: SystemOrder, unseen: Collection[str], report: Report) -> None:
    for name, corpus in order.variants.items():
        if count := sum(key_of(pair.source) in unseen for pair in corpus):
            report(Progress(message=f"Left out of {name}: {IN_VALIDATION}: {count:,}"))


def _stages(
    order: SystemOrder,
    members: Mapping[str, list[str]],
    checks: Corpus,
    unseen: Collection[str],
    minutes: Mapping[str, float | None],
) -> dict[str, Stage]:
    corpora = {**order.variants, MERGED_NAME: Corpus.joined(order.variants.values())}
    return {
        name: Stage(
            corpora[variant], engine_folder(order.out, name), checks, unseen=unseen,
            clock=Clock(minutes[name]), epochs=order.epochs, seed=order.seed * 100 + n,
            share_of_merges=SHARES_OF_MERGES[n % len(SHARES_OF_MERGES)], device=order.device,
            memory=False,  # or each would keep a copy of its corpus
        )
        for variant, own in members.items()
        for n, name in enumerate(own)
    }  # fmt: skip


def _train_engines(
    lanes: Sequence[Lane], stages: Mapping[str, Stage], sources: Sequence[str], report: Report
) -> dict[str, Outputs]:
    done = dict.fromkeys(stages, 0.0)

    def advance(event: _Advanced) -> None:
        done[event.engine] = event.done
        shares = (zip(lane.engines, lane.shares, strict=True) for lane in lanes)
        report(Progress(min(sum(done[name] * share for name, share in own) for own in shares)))

    jobs = [
        Job(f"{__name__}:run_lane", [{n: stages[n] for n in lane.engines}, sources], lane.threads)
        for lane in lanes
    ]
    return {name: own for found in run_side_by_side(jobs, advance) for name, own in found.items()}


def run_lane(
    stages: Mapping[str, Stage], sources: Sequence[str], send: Callable[[_Advanced], None]
) -> dict[str, Outputs]:
    """Several engines' remarks at once would be noise; their folders keep the facts."""
    found = {}
    for name, stage in stages.items():
        try:
            timed = replace(stage, clock=Clock(stage.clock.minutes))
            make_model(timed, lambda event, name=name: send(_Advanced(name, event.done)))  # type: ignore[misc]
        except UserError as error:
            raise UserError(f"engine {name}: {error}") from None
        results = Translator.load(stage.out, stage.device).analyse(sources, explained=False)
        found[name] = [(each.text, each.score) for each in results]
        send(_Advanced(name, 1.0))
    return found
