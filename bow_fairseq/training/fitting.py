"""Running fairseq's trainer on a prepared corpus, and making a model of its checkpoints."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..errors import UserError
from ..model.config import NetworkConfig
from ..plugin import running
from ..storage.model_folder import Model, load_tokenizer
from . import workplace
from .choosing import Judge, bleu_of, choose_model
from .configuration import configure
from .monitor import Monitor
from .plan import Effort, most_epochs
from .prepare import Prepared
from .progress import Reporter
from .stage import Stage


def fit(
    stage: Stage,
    prepared: Prepared,
    init: Model | None,
    device: torch.device,
    folder: Path,
    reporter: Reporter,
) -> Model:
    origin = Path.cwd()
    with workplace.working_in(folder):
        workplace.restore_last_checkpoint()
        # A resumed run shares the one budget with its earlier starts.
        clock = replace(stage.clock, started=stage.clock.started - workplace.seconds_trained())
        judge = Judge(str(device))
        epochs = most_epochs(prepared.size, Effort(stage.clock.minutes, stage.epochs))
        config = configure(stage, prepared.plan, epochs, device, judge.bleu.tokenizer, origin)
        stage.clock.require_time_to_train()
        reporter.say(_outline(config.model, prepared, device, folder))
        start = init and _starting_from(init, config, judge)
        monitor = Monitor(clock, config.optimization, reporter)
        if clock.left() > 0:
            _train(config, monitor, device)

        saving = config.checkpoint
        ranked = workplace.best_checkpoints(
            saving.keep_best_checkpoints, saving.maximize_best_checkpoint_metric
        )
        source = load_tokenizer(workplace.DATA, "source", prepared.word_breaks)
        tokenizers = source, load_tokenizer(workplace.DATA, "target")
        model = choose_model(ranked, tokenizers, start, judge, clock)
        model.training["ended_by"] = _ended_by(config, monitor)
    reporter.say(_verdict(model, start, epochs))
    return model


def _outline(sizes: Any, prepared: Prepared, device: torch.device, folder: Path) -> str:
    return (
        f"Width {sizes.decoder_hidden_size}, {sizes.encoder_layers} + {sizes.decoder_layers} "
        f"layers, {prepared.size.target_words:,} target subwords, on {device}; "
        f"fairseq's log is {folder / workplace.LOG}"
    )


def _starting_from(init: Model, config: Any, judge: Judge) -> Model:
    settings = config.model if hasattr(config.model, "keys") else vars(config.model)
    keeps_predictor = NetworkConfig.from_settings(settings).bow_predictor
    weights = {
        name: weight
        for name, weight in init.network.state_dict().items()
        if keeps_predictor or not name.startswith("predictor.")
    }
    running.write_initial_weights(weights, workplace.INITIAL_WEIGHTS)
    return judge.scored(init, averaged=0)


def _train(config: Any, monitor: Monitor, device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.set_device(device.index or 0)  # fairseq trains on the current one
    try:
        running.run_trainer(config, monitor)
    except FloatingPointError:
        raise UserError(
            "training diverged; try a new --out and a lower rate: `-- --lr 0.001`"
        ) from None


def _ended_by(config: Any, monitor: Monitor) -> str:
    limits, last = config.optimization, monitor.last
    if last is None:
        return "minutes" if monitor.out_of_time else "epochs"
    if last.epochs >= limits.max_epoch:
        return "epochs"
    if monitor.out_of_time:
        return "minutes"
    return "flags" if last.spent >= 1 else "patience"


def _verdict(model: Model, start: Model | None, epochs: int) -> str:
    if start and not model.training["averaged"]:
        return (
            f"Validation BLEU {bleu_of(model)} (greedy) is that of the starting model. Fine-tuning "
            "did not raise it, so the starting weights are kept"
        )
    text = f"Validation BLEU {bleu_of(model)} (greedy)" + (
        f", up from {bleu_of(start)}" if start else ""
    )
    text += f", from the best {model.training['averaged']} checkpoint(s) averaged"
    if model.training["ended_by"] == "epochs":
        text += f", after all {epochs} epochs"
    return text
