"""Training on a prepared corpus, and making a model of the checkpoints."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..model.config import NetworkConfig
from ..plugin import running
from ..storage.memory_folder import FOLDER as MEMORY
from ..storage.memory_folder import load_memory
from ..storage.model_folder import Model, dictionaries_of
from . import workplace
from .choosing import Candidate, Judge, best_average
from .companions import training_companions
from .length_rule import with_length_rule
from .monitor import Monitor
from .plan import usable_epochs
from .prepare import Prepared
from .progress import Reporter
from .stage import Stage
from .trainer import Trainer
from .verdict import scores_of, verdict


def fit(
    stage: Stage,
    prepared: Prepared,
    init: Model | None,
    plain: Model | None,
    device: torch.device,
    folder: Path,
    reporter: Reporter,
) -> Model:
    """`plain` has learned without the monolingual text, and is kept if it is better."""
    origin = Path.cwd()
    with workplace.working_in(folder):
        trainer = Trainer(stage, prepared, device, origin)
        config, judge = trainer.config, trainer.judge
        # A resumed run shares the one budget with its earlier starts.
        clock = replace(stage.clock, started=stage.clock.started - workplace.seconds_trained())
        stage.clock.require_time_to_train()
        reporter.say(_outline(config.model, prepared, device, folder))
        memory = load_memory(workplace.DATA / MEMORY, dictionaries_of(trainer.tokenizers))
        around: dict[str, Any] = {"conventions": prepared.conventions, "memory": memory}
        start = _starting_from(replace(init, **around), config, judge) if init else None
        with training_companions(replace(stage, clock=clock), prepared) as companions:
            monitor = trainer.run(clock, reporter)
        around["companions"] = companions
        best = best_average(trainer.best_checkpoints(), trainer.tokenizers, around, judge, clock)
    kept = _kept(best, start, judge.scored(plain, 0) if plain else None, judge, reporter)
    ended_by, scores = _ended_by(config, monitor), scores_of(kept, judge)
    trained = monitor.last.epochs if monitor.last and ended_by != "patience" else math.inf
    for remark in verdict(kept, scores, judge, trained / usable_epochs(prepared.size)):
        reporter.say(remark)
    if ended_by == "epochs" and clock.minutes:
        reporter.say(
            f"It ended early, at its limit of {trainer.epochs} epochs; --epochs raises that"
        )
    return replace(
        with_length_rule(kept.model, judge, clock),
        training={"averaged": kept.averaged, **scores, "ended_by": ended_by},
        reuses_corpus=judge.allows_reuse(kept, held_out=not stage.valid),
    )


def _kept(
    best: Candidate,
    start: Candidate | None,
    plain: Candidate | None,
    judge: Judge,
    reporter: Reporter,
) -> Candidate:
    name = "BLEU" if judge.metric is judge.bleu else "chrF"
    if plain:
        helps = best.score > plain.score
        reporter.say(
            f"Validation {name} {plain.score:.2f} without the monolingual text and "
            f"{best.score:.2f} with it" + ", so the model without it is kept" * (not helps)
        )
        best = best if helps else plain
    if start:
        helps = judge.clearly_prefers(best.counts, start.counts)
        reporter.say(
            f"Validation {name} {start.score:.2f} before fine-tuning and {best.score:.2f} after"
            + f": no clear gain on {len(judge.sources):,} pairs, so the starting weights are kept"
            * (not helps)
        )
        best = best if helps else start
    return best


def _outline(sizes: Any, prepared: Prepared, device: torch.device, folder: Path) -> str:
    networks = prepared.plan.networks
    return (f"{networks} networks side by side. " * (networks > 1)) + (
        f"Width {sizes.decoder_hidden_size}, {sizes.encoder_layers} + {sizes.decoder_layers} "
        f"layers, {prepared.size.target_words:,} target subwords, on {device}; "
        f"fairseq's log is {folder / workplace.LOG}"
    )


def _starting_from(init: Model, config: Any, judge: Judge) -> Candidate:
    settings = config.model if hasattr(config.model, "keys") else vars(config.model)
    keeps_predictor = NetworkConfig.from_settings(settings).bow_predictor
    weights = {
        name: weight
        for name, weight in init.network.state_dict().items()
        if keeps_predictor or not name.startswith("predictor.")
    }
    running.write_initial_weights(weights, workplace.INITIAL_WEIGHTS)
    return judge.scored(init, averaged=0)


def _ended_by(config: Any, monitor: Monitor) -> str:
    limits, last = config.optimization, monitor.last
    if last is None:
        return "minutes" if monitor.out_of_time else "epochs"
    if last.epochs >= limits.max_epoch:
        return "epochs"
    if monitor.out_of_time:
        return "minutes"
    return "flags" if last.spent >= 1 else "patience"
