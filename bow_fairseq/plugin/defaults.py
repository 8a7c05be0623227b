"""The defaults that the plugin gives fairseq's commands. An explicit flag always wins."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any

import torch
from fairseq import options

from ..allocator import manage_memory
from .architectures import ARCHITECTURES
from .criterion import CRITERION
from .generator import FROM_THE_MODEL
from .merit import MERIT
from .refusals import check_flags
from .repairs import decoding, preprocessing
from .repairs.ending import end_quietly
from .resuming import inherited
from .wrapping import wrap

# Flags that settle one question together: giving any of them sets aside the recipe's others.
_BATCH_SIZE = ("batch_size", "max_tokens")
_DURATION = ("max_epoch", "max_update")
_METRIC = "--best-checkpoint-metric"


def install() -> None:
    wrap(options, "parse_args_and_arch", _parse_with_defaults)


def _parse_with_defaults(
    original: Any,
    parser: ArgumentParser,
    input_args: Sequence[str] | None = None,
    parse_known: bool = False,
    suppress_defaults: bool = False,
    modify_parser: Callable[[ArgumentParser], None] | None = None,
) -> Any:
    # An architecture can set only the model's own options, not the optimiser or the batch size.
    if suppress_defaults:  # fairseq calls back here for its first pass
        return original(parser, input_args, parse_known, True, modify_parser)
    flags = {word.split("=")[0] for word in (sys.argv[1:] if input_args is None else input_args)}
    defaults: dict[str, Any] = {}
    callers: dict[str, Any] = {}  # defaults that `modify_parser` has set, which win over ours

    def modify(parser: ArgumentParser) -> None:
        if modify_parser:
            modify_parser(parser)
        if not defaults:
            callers.update(parser._defaults)
            defaults.update(defaults_for(parser.parse_known_args(input_args)[0], flags))
        parser.set_defaults(**{**defaults, **callers})

    decoding.adapt_commands()
    parsed = original(parser, input_args, parse_known, False, modify)
    args = parsed[0] if parse_known else parsed
    check_flags(args, flags)
    settle(args, flags)
    if input_args is None:  # so this process is a command
        manage_memory()
        end_quietly()
        preprocessing.keep_as_private_as_the_data(args)
    return parsed


def defaults_for(given: Namespace, flags: set[str]) -> dict[str, Any]:
    """Defaults for a command line, from a first parse of it and the `flags` that it spells."""
    defaults: dict[str, Any] = {}
    if given.task is None:  # fairseq-validate has no default, and fails on the lack
        defaults["task"] = "translation"
    if _on_cpu(given) or given.task in (None, "translation"):
        # Loader processes and threads would cost more than making a batch does.
        defaults.update(num_workers=0, data_buffer_size=0)
    if hasattr(given, "max_epoch"):
        defaults.update(_training(given))
    elif hasattr(given, "beam"):
        defaults.update(_generation(given, flags))
    elif given.task in (None, "translation") and not _any_given(given, _BATCH_SIZE):
        defaults["max_tokens"] = 4096  # fairseq-validate asserts that there is a batch size
    return defaults


def _on_cpu(args: Namespace) -> bool:
    return args.cpu or not torch.cuda.is_available()


def _any_given(given: Namespace, names: tuple[str, ...]) -> bool:
    return any(getattr(given, name, None) for name in names)


def _training(given: Namespace) -> dict[str, Any]:
    arch = getattr(given, "arch", None)
    defaults = dict(ARCHITECTURES[arch].recipe) if arch in ARCHITECTURES else {}
    if defaults:
        defaults.update(inherited(given, defaults))
    for names, implied in ((_BATCH_SIZE, _BATCH_SIZE), (_DURATION, (*_DURATION, "patience"))):
        if _any_given(given, names):
            defaults = {name: value for name, value in defaults.items() if name not in implied}
    if given.best_checkpoint_metric in ("bleu", MERIT):
        defaults["maximize_best_checkpoint_metric"] = True
    return defaults


def _generation(given: Namespace, flags: set[str]) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    if given.sacrebleu:  # fairseq reads this flag only to silence a warning
        defaults["scoring"] = "sacrebleu"
    if given.task == "translation" and not flags & {"--max-len-a", "--max-len-b"}:
        defaults["max_len_b"] = FROM_THE_MODEL
    return defaults


def settle(args: Namespace, flags: set[str]) -> None:
    """Settings that follow from the final parse."""
    if "--tpu" not in flags:
        args.tpu = False  # fairseq takes --bf16 to mean a TPU
        if _on_cpu(args):  # where our models use bfloat16 unasked, if the processor has it
            args.bf16 = args.memory_efficient_bf16 = args.amp = False
    if hasattr(args, "max_epoch"):
        ours = args.criterion == CRITERION
        if ours and args.best_checkpoint_metric == "loss" and _METRIC not in flags:
            args.best_checkpoint_metric = "nll_loss"  # `loss` holds the growing weight
        if getattr(args, "bow_predictor", False):
            # A predictor that nothing trains must not be there to be trusted.
            args.bow_predictor = ours and args.bow_weight_max > 0
    elif hasattr(args, "beam"):
        if args.replace_unk is not None:
            args.print_alignment = "hard"  # the only way to have fairseq work the links out
        if args.num_shards > 1:  # fairseq-generate takes its share by these instead
            args.distributed_world_size, args.distributed_rank = args.num_shards, args.shard_id
