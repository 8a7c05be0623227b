"""Where a plan becomes fairseq's configuration."""

import json
import os
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from ..model.config import NetworkConfig
from ..plugin import running
from ..plugin.architectures import ARCHITECTURES
from ..plugin.detokenizer import DETOKENIZER
from ..plugin.merit import MERIT
from ..storage.model_folder import SIDES, subwords_path
from . import workplace
from .plan import Plan
from .stage import Stage

_KEPT_CHECKPOINTS = 4
_PATIENCE = 5  # validations
_USERS_PATHS = (
    "tensorboard_logdir", "log_file", "aim_repo", "encoder_embed_path", "decoder_embed_path",
    "continue_once",
)  # fmt: skip


def configure(
    stage: Stage, plan: Plan, epochs: int, device: torch.device, bleu_tokenizer: str, origin: Path
) -> Any:
    """In the working folder. Paths in the user's flags are relative to `origin`."""
    given = running.general_flags(stage.fairseq_flags)
    settings = _routine(stage, plan, epochs, device) | _validation(bleu_tokenizer)
    if not given.arch:  # a named architecture brings its own sizes and recipe
        settings |= _recipe(plan)
        if not given.batch_size:
            settings["max_tokens"] = plan.batch_tokens
    if not stage.bag:
        settings["bow_weight_max"] = 0.0
    args = running.arguments(str(workplace.DATA), settings, stage.fairseq_flags)
    _check(args, stage, plan)
    for name in _USERS_PATHS:
        if path := getattr(args, name, None):
            setattr(args, name, os.path.relpath(origin / path))
    return running.configuration(args)


def _routine(stage: Stage, plan: Plan, epochs: int, device: torch.device) -> dict[str, Any]:
    return {
        "save_dir": str(workplace.CHECKPOINTS),
        "source_lang": SIDES[0],
        "target_lang": SIDES[1],
        "seed": stage.seed,
        "cpu": device.type == "cpu",
        "distributed_world_size": 1,
        "max_epoch": epochs,
        "made_up_pairs": plan.made_up_pairs,
        "finetune_from_model": str(workplace.INITIAL_WEIGHTS) if stage.init else None,
        # Validate and save by updates, and when the last epoch ends.
        "save_interval_updates": plan.validation_interval,
        "save_interval": epochs,
        "validate_interval": epochs,
        "no_epoch_checkpoints": True,
        "keep_interval_updates": 1,
        "keep_best_checkpoints": _KEPT_CHECKPOINTS,
        # A run that is given minutes uses them: its rate falls until the last one.
        "patience": _PATIENCE if stage.clock.minutes is None else 0,
        "log_format": "json",
        "log_interval": 10,
    }


def _validation(bleu_tokenizer: str) -> dict[str, Any]:
    subwords = subwords_path(workplace.DATA, "target")
    joining = {"subword_model": str(subwords) * subwords.exists(), "bleu_tokenizer": bleu_tokenizer}
    return {
        "max_tokens_valid": 4096,
        "best_checkpoint_metric": MERIT,
        "eval_bleu": True,
        "eval_tokenized_bleu": True,
        "eval_bleu_args": json.dumps({"beam": 1}),
        "eval_bleu_detok": DETOKENIZER,
        "eval_bleu_detok_args": json.dumps(joining),
    }


def _recipe(plan: Plan) -> dict[str, Any]:
    return asdict(plan.network) | {
        "arch": "bow_lstm_small",
        "lr": [plan.learning_rate],
        "sampled_words": plan.sampled_words,
        "weight_decay": plan.weight_decay,
        "bow_weight_max": plan.bag_weight,
    }


def _check(args: Namespace, stage: Stage, plan: Plan) -> None:
    refuse = running.refuse_flags
    if args.arch not in ARCHITECTURES:
        refuse(f"a model folder holds one of {', '.join(ARCHITECTURES)}, not {args.arch}")
    network = NetworkConfig.from_settings(vars(args))
    if stage.init and not network.has_shape_of(plan.network.with_bag(args.bow_weight_max > 0)):
        refuse(
            "a network that starts from --init keeps its shape, and its predictor or lack of one"
        )
    if args.distributed_world_size > 1:
        refuse("this command trains in one process; several ranks need fairseq-train itself")
    if args.save_dir != str(workplace.CHECKPOINTS) or args.no_save or args.no_last_checkpoints:
        refuse("the model is made from its checkpoints, so they must be saved under --out")
    own = str(workplace.INITIAL_WEIGHTS) if stage.init else None
    if args.restore_file != workplace.LAST_CHECKPOINT.name or args.finetune_from_model != own:
        refuse("a checkpoint has subwords of its own; `export` it, and give that model as --init")
