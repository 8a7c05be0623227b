"""The defaults that the plugin gives fairseq's commands. An explicit flag always wins."""

from argparse import Namespace
from typing import Any

import torch

from ..core.coverage import USUAL_REWARD
from ..core.search import WIDEST_BEAM
from .architectures import ARCHITECTURES
from .criterion import CRITERION
from .generator import FROM_THE_MODEL
from .resuming import inherited

# Flags that settle one question together: giving any of them sets aside the recipe's others.
_BATCH_SIZE = ("batch_size", "max_tokens")
_DURATION = ("max_epoch", "max_update")


def defaults_for(given: Namespace, flags: set[str]) -> dict[str, Any]:
    """Defaults for a command line, from a first parse of it and the `flags` that it spells."""
    defaults: dict[str, Any] = {}
    if given.task is None:  # fairseq-validate has no default, and fails on the lack
        defaults["task"] = "translation"
    if _on_cpu(given):
        # Loader processes and threads would take cores from the arithmetic.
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
    if given.best_checkpoint_metric == "bleu":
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
    if hasattr(args, "beam") and not hasattr(args, "max_epoch"):
        _settle_generation(args)
    if not hasattr(args, "max_epoch"):
        return
    if getattr(args, "fast", False):  # int8 copies of the weights would go stale
        raise SystemExit("--fast is for decoding; training is always as fast as it can be")
    ours = args.criterion == CRITERION
    if ours and "--best-checkpoint-metric" not in flags:
        args.best_checkpoint_metric = "nll_loss"  # `loss` holds the growing weight
    if "--bow-prior" in flags and args.bow_prior and not args.bow_predictor:
        raise SystemExit("--bow-prior needs --bow-predictor")
    if getattr(args, "bow_predictor", False):
        if args.arch == "bow_lstm_paper":
            raise SystemExit(
                "bow_lstm_paper is the paper's network; --bow-predictor needs bow_lstm"
            )
        # A predictor that nothing trains must not be there to be trusted.
        args.bow_predictor = ours and args.bow_weight_max > 0
        if args.bow_predictor and "--bow-reward" not in flags:
            args.bow_reward = USUAL_REWARD  # not the flag's default, which older checkpoints take


def _settle_generation(args: Namespace) -> None:
    if not 1 <= args.beam <= WIDEST_BEAM:
        raise SystemExit(f"error: --beam must be from 1 to {WIDEST_BEAM}")
    if args.replace_unk is None:
        return
    if args.post_process or args.print_alignment == "soft":
        raise SystemExit("error: --replace-unk takes neither --post-process nor soft alignments")
    if not hasattr(args, "buffer_size") and args.dataset_impl != "raw":
        raise SystemExit(
            "error: binarised data has lost its unknown words; for --replace-unk, use "
            "fairseq-interactive, or give --dataset-impl raw here and to fairseq-preprocess"
        )
    args.print_alignment = "hard"  # the only way to have fairseq work the links out
