"""The steps of `bow-fairseq train`, in order."""

import hashlib
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import torch
from sacrebleu import BLEU

from ...core.coverage import USUAL_REWARD
from ...stored import read_versioned_json
from ...text.reading import read_lines
from ...text.scripts import bleu_tokenizer_for
from ..export import average
from ..hardware import choose_device, matmul_rate
from ..model_folder import (
    CONFIG,
    FORMAT_VERSION,
    SIDES,
    WEIGHTS,
    Model,
    load_tokenizer,
    save_tokenizer,
)
from ..translator import Translator
from . import fairseq_commands as fairseq
from .monitor import Monitor, Progress
from .plan import Effort, Plan, most_epochs
from .prepare import LEFT_OUT, VALIDATION_TEXT, Prepared, learn_tokenizers, write_tokens
from .request import Request
from .run_folder import Run, RunFolder
from .survey import Survey

PICTURE = "learning-curve.png"
_PAIRS_A_WORKER = 100_000
_SAVING_SECONDS = 3


class Display(Protocol):
    def say(self, message: str) -> None: ...
    def show(self, progress: Progress) -> None: ...


def train(request: Request, display: Display) -> None:
    """Make the model folder `request.out`, or carry on making it."""
    device = choose_device(request.device)
    folder = RunFolder(request.out)
    folder.check_free()
    surveys = [
        Survey.of(paths, request.encoding) for paths in (request.train, request.valid) if paths
    ]
    init = Model.load(request.init) if request.init else None
    identity = {
        "training data": surveys[0].fingerprint,
        "validation data": surveys[1].fingerprint if request.valid else None,
        "--seed": request.seed,
        "--no-bag": not request.bag,
        "--init": request.init
        and hashlib.sha256((request.init / WEIGHTS).read_bytes()).hexdigest(),
        "fairseq flags": list(request.fairseq_flags),
    }
    budget = {"minutes": request.minutes, "epochs": request.epochs}
    with folder.claimed():
        run = folder.resumable(identity)
        if run and _finished_budget(request.out) == budget:
            display.say(
                f"{request.out} is trained already; give more --minutes or --epochs to go on"
            )
            return
        if run:
            display.say(f"Resuming the run in {request.out}")
        else:
            with fairseq.logging_to(folder.log):
                rate = matmul_rate(device) if request.minutes else 0.0
                prepared = _prepare(request, surveys, init, rate, folder, display)
            run = Run(identity, prepared, _plan(request, prepared, init, rate))
            folder.record(run)
        del surveys, init
        _describe(run, folder, display)
        model = _fit(request, run, folder, device, display)
        model.training.update(budget=budget, seed=request.seed, pairs=run.prepared.pairs["train"])
        with fairseq.logging_to(folder.log):
            from .curve import draw_learning_curve

            draw_learning_curve(folder.history, request.out / PICTURE)
        model.save(request.out)
    display.say(f"Wrote the model to {request.out}, with its learning curve in {PICTURE}")


def _finished_budget(model: Path) -> Any:
    finished = (model / CONFIG).exists()
    return finished and read_versioned_json(model / CONFIG, FORMAT_VERSION)["training"].get(
        "budget"
    )


def _effort(request: Request, rate: float) -> Effort:
    if request.minutes is None:
        return Effort(None, request.epochs)
    return Effort(rate * max(request.seconds_left(), 1), request.epochs)


def _plan(request: Request, prepared: Prepared, init: Model | None, rate: float) -> Plan:
    shape = init.network.config if init else None
    plan = Plan.choose(prepared.size, _effort(request, rate), shape)
    predictor = plan.network.bow_predictor and request.bag
    prior, reward = (plan.network.bow_prior, USUAL_REWARD) if predictor else (0.0, 0.0)
    network = replace(plan.network, bow_predictor=predictor, bow_prior=prior, bow_reward=reward)
    return replace(plan, network=network)


def _prepare(
    request: Request,
    surveys: Sequence[Survey],
    init: Model | None,
    rate: float,
    folder: RunFolder,
    display: Display,
) -> Prepared:
    display.say(f"Preparing {surveys[0].pairs:,} pairs")
    if init:
        tokenizers = [init.source, init.target]
        fairseq.write_initial_weights(init.network, folder.initial_weights, predictor=request.bag)
    else:
        tokenizers = learn_tokenizers(surveys[0], _effort(request, rate), request.share_of_merges)
    for side, tokenizer in zip(SIDES, tokenizers, strict=True):
        save_tokenizer(tokenizer, folder.data, side)
    with tempfile.TemporaryDirectory(dir=folder.data) as tokens:
        prepared = write_tokens(request, surveys, tokenizers, Path(tokens), folder.root)
        workers = min(torch.get_num_threads(), 1 + surveys[0].pairs // _PAIRS_A_WORKER)
        fairseq.preprocess(Path(tokens), folder.data, workers)
    return prepared


def _describe(run: Run, folder: RunFolder, display: Display) -> None:
    pairs, left_out = run.prepared.pairs, run.prepared.left_out
    display.say(f"Training on {pairs['train']:,} pairs, validating on {pairs['valid']:,}")
    if left_out:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items())
        display.say(f"Left out ({folder.root / LEFT_OUT} has the lines): {reasons}")


def _fit(
    request: Request, run: Run, folder: RunFolder, device: torch.device, display: Display
) -> Model:
    validation = list(read_lines(folder.root / VALIDATION_TEXT))
    sources, references = validation[::2], validation[1::2]
    tokenizer = bleu_tokenizer_for(references)
    epochs = most_epochs(run.prepared.size, Effort(None, request.epochs))
    with fairseq.logging_to(folder.log):
        config = fairseq.training_config(request, folder, run.plan, epochs, device, tokenizer)
    request.require_time_to_train()
    sizes = config.model
    display.say(
        f"Width {sizes.decoder_hidden_size}, {sizes.encoder_layers} + {sizes.decoder_layers} "
        f"layers, {run.prepared.size.target_words:,} target subwords, on {device}; "
        f"fairseq's log is {folder.log}"
    )
    monitor = Monitor(request, config, folder.history, display.show, folder.seconds_trained())
    with fairseq.logging_to(folder.log, monitor):
        fairseq.train(config)

    # Averaging helps when the best checkpoints are near each other, so validation decides.
    ranked = fairseq.best_checkpoints(config)
    tokenizers = [load_tokenizer(folder.data, side) for side in SIDES]
    bleu = BLEU(force=True, tokenize=tokenizer, references=[references])
    best: Model | None = None
    for count in range(1, len(ranked) + 1):
        start = time.monotonic()
        model = average(ranked[:count], *tokenizers)
        output = Translator(model, str(device)).translate(sources, beam=1)
        score = round(bleu.corpus_score(output, None).score, 2)
        model.training.update(averaged=count, validation_bleu=score)
        if not best or score >= best.training["validation_bleu"]:
            best = model
        if request.seconds_left() < time.monotonic() - start + _SAVING_SECONDS:
            break
    assert best
    display.say(
        "Validation BLEU {validation_bleu} (greedy), from the best {averaged} "
        "checkpoint(s) averaged".format(**best.training)
    )
    return best
