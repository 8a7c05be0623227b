"""The steps of `bow-fairseq variants train`, in order."""

import math
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from ...atomic import locked, replacing, require_only_a_run
from ...errors import UserError
from ...selection import ALIGNERS, MERGED_NAME
from ...selection.fitting import check_plan, fit_selector
from ...selection.selector import Selector
from ...stored import read_versioned_json, require_same_run, write_json
from ...text.reading import read_pairs
from ..hardware import choose_device
from ..model_folder import SIDES
from ..training.request import Request
from ..training.survey import Survey, flaw_of
from .schedule import Lane, lanes_for
from .system import CONFIG, FORMAT_VERSION, SELECTOR, engine_folder, is_system
from .worker import Work, train_engines

Files = Sequence[str | os.PathLike[str]]  # SRC and TGT, or one TSV

SHARES_OF_MERGES = (1.0, 0.6, 0.35)  # engines that cut words differently err differently
TUNING_PAIRS = 2000
_VALIDATION_PAIRS = 200  # for choosing an engine's checkpoint, many times over
_LEAST_SECONDS = 20  # for an engine
# Kept back from the engines, in seconds: once, and for a million characters.
_STARTING, _FITTING, _TRANSLATING = 12.0, 3.0, 110.0


def train_system(
    variants: Mapping[str, Files],
    valid: Files,
    out: str | os.PathLike[str],
    *,
    engines: int = 3,
    merged: bool = True,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 1,
    aligner: str = ALIGNERS[0],
    encoding: str = "utf-8",
    device: str | None = None,
    show: Callable[[float], None] = lambda done: None,
) -> Selector:
    """Make the system `out`, or carry on making it, on torch's number of threads.

    It has `engines` for each variant and, if `merged`, one more that learns from them all.
    `show` is told the share of the training that is done.
    """
    out, corpora = Path(out), {name: list(map(Path, paths)) for name, paths in variants.items()}
    held_out = list(map(Path, valid))
    members = {name: [f"{name}-{n + 1}" for n in range(engines)] for name in corpora}
    names = [*chain(*members.values())]
    if len({name.casefold() for name in [*corpora, MERGED_NAME]}) <= len(corpora):
        raise UserError(f"variants need different names, and none may be `{MERGED_NAME}`")
    if merged := merged and len(corpora) > 1:
        members[MERGED_NAME] = [MERGED_NAME]
    folders = {name: engine_folder(out, name) for name in chain(*members.values())}
    record = out / "training" / "run.json"
    require_only_a_run(out, record)
    surveys = {name: _measure(paths, encoding) for name, paths in corpora.items()}
    check_plan({name: pairs for name, (_, pairs, _) in surveys.items()}, members, aligner)
    identity = {
        "variants": {name: fingerprint for name, (fingerprint, _, _) in surveys.items()},
        "validation data": _measure(held_out, encoding)[0],
        "--engines": engines,
        "--no-merged": not merged,
        "--seed": seed,
    }
    tuning = [pair for pair in read_pairs(held_out, encoding) if not flaw_of(*pair)]
    tuning = _spread(tuning, TUNING_PAIRS)
    threads = torch.get_num_threads()
    on_cpu = choose_device(device).type == "cpu"
    lanes = lanes_for(names, MERGED_NAME if merged else None, threads if on_cpu else 1)
    times = _times(lanes, minutes, sum(size for _, _, size in surveys.values()), tuning)
    budget = {"minutes": minutes, "epochs": epochs, "aligner": aligner}

    with locked(record.with_name("lock"), f"another run is training in {out}"):
        if _begin(out, record, identity).get("budget") == budget:
            return Selector.load(out / SELECTOR)
        checks = _write(_spread(tuning, _VALIDATION_PAIRS), record.with_name("valid"), encoding)
        files = dict(corpora)
        if merged:
            pairs = chain(*(read_pairs(paths, encoding) for paths in corpora.values()))
            files[MERGED_NAME] = _write(pairs, record.with_name(MERGED_NAME), encoding)
        common: dict[str, Any] = {"epochs": epochs, "encoding": encoding, "device": device}
        requests = {
            name: Request(
                files[variant], folders[name], checks, times[name], seed=seed * 100 + n,
                share_of_merges=SHARES_OF_MERGES[n % len(SHARES_OF_MERGES)], **common,
            )
            for variant, own in members.items()
            for n, name in enumerate(own)
        }  # fmt: skip
        work = [Work({name: requests[name] for name in own}, count) for own, _, count in lanes]
        found = train_engines(work, [source for source, _ in tuning], _overall(lanes, show))
        selector = fit_selector(
            {name: read_pairs(paths, encoding) for name, paths in corpora.items()},
            tuning,
            {v: {name: [t for t, _ in found[name]] for name in own} for v, own in members.items()},
            own_scores={name: [score for _, score in own] for name, own in found.items()},
            aligner=aligner,
            threads=threads,
        )
        (out / CONFIG).unlink(missing_ok=True)
        shutil.rmtree(out / SELECTOR, ignore_errors=True)
        selector.save(out / SELECTOR)
        write_json({"format_version": FORMAT_VERSION, "budget": budget}, out / CONFIG)
    return selector


def _measure(paths: Sequence[Path], encoding: str) -> tuple[str, int, float]:
    """A corpus's fingerprint, its pairs, and about how many characters they have."""
    survey = Survey.of(paths, encoding)
    characters = sum(map(len, chain(*survey.sample))) * survey.pairs / len(survey.sample)
    return survey.fingerprint, survey.pairs, characters


def _spread(pairs: list[tuple[str, str]], most: int) -> list[tuple[str, str]]:
    """Evenly, and by a step that is no whole number: variants may come in turns."""
    count = min(most, len(pairs))
    places = sorted(range(len(pairs)), key=lambda place: place * math.pi % 1)[:count]
    return [pairs[place] for place in sorted(places)]


def _times(
    lanes: Sequence[Lane],
    minutes: float | None,
    characters: float,
    tuning: Sequence[tuple[str, str]],
) -> dict[str, float | None]:
    """Each engine's minutes. They follow from the command alone, so a resumed run has the same."""
    if minutes is None:
        return {name: None for lane in lanes for name in lane.engines}
    times: dict[str, float | None] = {}
    needed = 0.0
    translating = _TRANSLATING * sum(len(target) for _, target in tuning) / 1e6
    for names, shares, _ in lanes:
        kept = _STARTING + _FITTING * characters / 1e6 + translating * len(names)
        needed = max(needed, (kept + _LEAST_SECONDS / min(shares)) / 60)
        times |= {name: (minutes - kept / 60) * s for name, s in zip(names, shares, strict=True)}
    if minutes < needed:
        raise UserError(
            f"these engines need --minutes {math.ceil(needed)}; or give fewer --engines"
        )
    return times


def _begin(out: Path, record: Path, identity: dict[str, Any]) -> dict[str, Any]:
    """Record the run, and return what a finished one says of itself."""
    if record.exists() and (is_system(out) or any(out.glob("engines/*/training/checkpoints/*.pt"))):
        require_same_run(out, read_versioned_json(record, FORMAT_VERSION), identity)
    write_json({"format_version": FORMAT_VERSION, **identity}, record)
    return read_versioned_json(out / CONFIG, FORMAT_VERSION) if is_system(out) else {}


def _write(pairs: Iterable[tuple[str, str]], prefix: Path, encoding: str) -> list[Path]:
    paths = [prefix.with_suffix(f".{side}") for side in SIDES]
    with (
        replacing(paths[0]) as first,
        replacing(paths[1]) as second,
        first.open("w", encoding=encoding, newline="\n") as sources,
        second.open("w", encoding=encoding, newline="\n") as targets,
    ):
        for source, target in pairs:
            print(source, file=sources)
            print(target, file=targets)
    return paths


def _overall(lanes: Sequence[Lane], show: Callable[[float], None]) -> Callable[[str, float], None]:
    done = {name: 0.0 for lane in lanes for name in lane.engines}

    def advance(engine: str, share: float) -> None:
        done[engine] = share
        show(min(sum(done[n] * s for n, s in zip(*lane[:2], strict=True)) for lane in lanes))

    return advance
