"""Running fairseq's preprocess and trainer in this process, with their logs in a file."""

import json
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

import torch

from ... import register
from ...core.config import NetworkConfig
from ...core.network import Network
from ...errors import UserError
from ..export import NETWORK_PREFIX
from ..model_folder import SIDES, dictionary_path, subwords_path
from .plan import Plan
from .request import Request
from .run_folder import RunFolder

KEPT_CHECKPOINTS = 4
_PATIENCE = 5  # validations
_PACKAGE = Path(__file__).resolve().parents[2]


@contextmanager
def logging_to(path: Path, *listeners: logging.Handler) -> Iterator[None]:
    """fairseq logs to standard output, unless it finds the root logger set up."""
    file = logging.FileHandler(path, encoding="utf-8")
    file.setFormatter(logging.Formatter("%(asctime)s | %(levelname)s | %(name)s | %(message)s"))
    root = logging.getLogger()
    handlers, level = root.handlers, root.level
    root.handlers = [file, *listeners]
    root.setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        root.handlers = handlers
        root.setLevel(level)
        file.close()


@contextmanager
def _no_command_line() -> Iterator[None]:
    """fairseq's parsers look at `sys.argv` even when given their arguments."""
    arguments, sys.argv = sys.argv, sys.argv[:1]
    try:
        yield
    finally:
        sys.argv = arguments


def preprocess(tokens: Path, data: Path, workers: int) -> None:
    """Binarise the `train` and `valid` files in `tokens`, with the dictionaries in `data`."""
    register()
    from fairseq import options
    from fairseq_cli import preprocess as command

    source, target = SIDES
    flags = {
        "source-lang": source,
        "target-lang": target,
        "trainpref": tokens / "train",
        "validpref": tokens / "valid",
        "srcdict": dictionary_path(data, source),
        "tgtdict": dictionary_path(data, target),
        "destdir": data,
        "workers": workers,
    }
    with _no_command_line():
        # Not `parse_args`, which would read our own files once more to check them.
        args, _ = options.get_preprocessing_parser().parse_known_args(_spell(flags))
    command.main(args)
    for handler in command.logger.handlers[:]:  # fairseq leaves its own log file open
        command.logger.removeHandler(handler)
        handler.close()


def write_initial_weights(network: Network, path: Path, *, predictor: bool) -> None:
    """The least that `--finetune-from-model` takes for a checkpoint."""
    weights = {
        NETWORK_PREFIX + name: weight
        for name, weight in network.state_dict().items()
        if predictor or not name.startswith("predictor.")
    }
    history = {"lr_scheduler_state": {}, "num_updates": 0}
    progress = {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}}
    torch.save({"model": weights, "optimizer_history": [history], "extra_state": progress}, path)


def training_config(
    request: Request,
    folder: RunFolder,
    plan: Plan,
    epochs: int,
    device: torch.device,
    bleu_tokenizer: str,
) -> Any:
    register()
    from fairseq import options
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf

    from ...plugin.architectures import ARCHITECTURES
    from ...plugin.detokenizer import DETOKENIZER

    subwords = subwords_path(folder.data, "target")
    flags: dict[str, Any] = {
        "user-dir": _PACKAGE,
        "save-dir": folder.checkpoints,
        "source-lang": SIDES[0],
        "target-lang": SIDES[1],
        "seed": request.seed,
        "cpu": device.type == "cpu",
        "device-id": device.index or 0,
        "distributed-world-size": 1,
        "max-epoch": epochs,
        "finetune-from-model": folder.initial_weights if request.init else None,
        # Validate and save by updates, and when the last epoch ends.
        "save-interval-updates": plan.validation_interval,
        "save-interval": epochs,
        "validate-interval": epochs,
        "no-epoch-checkpoints": True,
        "keep-interval-updates": 1,
        "keep-best-checkpoints": KEPT_CHECKPOINTS,
        "patience": _PATIENCE,
        "max-tokens-valid": 4096,
        "best-checkpoint-metric": "bleu",
        "eval-bleu": True,
        "eval-tokenized-bleu": True,
        "eval-bleu-args": json.dumps({"beam": 1}),
        "eval-bleu-detok": DETOKENIZER,
        "eval-bleu-detok-args": json.dumps(
            {
                "subword_model": str(subwords) if subwords.exists() else "",
                "bleu_tokenizer": bleu_tokenizer,
            }
        ),
        "log-format": "json",
        "log-interval": 10,
    }
    given = {flag.split("=")[0] for flag in request.fairseq_flags}
    if not given & {"--arch", "-a"}:  # a named architecture brings its own sizes and recipe
        shape = {name.replace("_", "-"): value for name, value in asdict(plan.network).items()}
        flags.update(shape, arch="bow_lstm_small", lr=plan.learning_rate)
        flags.update({"sampled-words": plan.sampled_words, "weight-decay": plan.weight_decay})
        flags["bow-weight-max"] = plan.bag_weight
        if not given & {"--batch-size", "--max-sentences"}:
            flags["max-tokens"] = plan.batch_tokens
    if not request.bag:
        flags["bow-weight-max"] = 0

    def refuse(message: str) -> NoReturn:
        raise UserError(f"in the flags for fairseq-train: {message}")

    with _no_command_line():
        parser = options.get_training_parser()
    parser.error = refuse
    data = folder.data if folder.data.is_absolute() else f"./{folder.data}"
    args = options.parse_args_and_arch(parser, [str(data), *_spell(flags), *request.fairseq_flags])
    if args.arch not in ARCHITECTURES:
        refuse(f"a model folder holds one of {', '.join(ARCHITECTURES)}, not {args.arch}")
    network = NetworkConfig.from_settings(vars(args))
    if request.init and not network.has_shape_of(plan.network):
        refuse(
            "a network that starts from --init keeps its shape, and its predictor or lack of one"
        )
    if args.distributed_world_size > 1:
        refuse("this command trains in one process; several ranks need fairseq-train itself")
    if args.save_dir != str(folder.checkpoints) or args.no_save or args.no_last_checkpoints:
        refuse("the model is made from its checkpoints, so they must be saved under --out")
    return convert_namespace_to_omegaconf(args)


def train(config: Any) -> None:
    from fairseq import checkpoint_utils
    from fairseq_cli import train as command

    # fairseq keeps the best score on a function, where the next run would find it.
    vars(checkpoint_utils.save_checkpoint).pop("best", None)
    try:
        command.main(config)
    except FloatingPointError:
        raise UserError(
            "training diverged; try a new --out and a lower rate: `-- --lr 0.001`"
        ) from None


def best_checkpoints(config: Any) -> list[Path]:
    """Best first; the last one if none was validated."""
    saving = config.checkpoint
    folder = Path(saving.save_dir)
    ranked = sorted(
        folder.glob(f"checkpoint.best_{saving.best_checkpoint_metric}_*.pt"),
        key=lambda path: float(path.stem.rpartition("_")[2]),
        reverse=saving.maximize_best_checkpoint_metric,
    )
    return ranked[: saving.keep_best_checkpoints] or [folder / "checkpoint_last.pt"]


def _spell(flags: dict[str, Any]) -> Sequence[str]:
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in flags.items()
        if value is not None and value is not False
    ]
