"""Flags of fairseq's that would fail late or do nothing, each refused with the reason."""

from argparse import Namespace

from ..model.search import WIDEST_BEAM


def check_flags(args: Namespace, flags: set[str]) -> None:
    reasons = _in_training(args, flags) if hasattr(args, "max_epoch") else _in_decoding(args)
    reasons["--num-batch-buckets pads for a TPU, and fails on today's numpy; drop it"] = getattr(
        args, "num_batch_buckets", 0
    )
    for reason, applies in reasons.items():
        if applies:
            raise SystemExit(f"error: {reason}")


def _in_training(args: Namespace, flags: set[str]) -> dict[str, object]:
    predictor = getattr(args, "bow_predictor", False)
    return {
        # int8 copies of the weights would go stale
        "--fast is for decoding; training is always as fast as it can be": getattr(args, "fast", 0),
        "--bow-prior needs --bow-predictor": (
            "--bow-prior" in flags and args.bow_prior and not predictor
        ),
        "bow_lstm_paper is the paper's network; --bow-predictor needs bow_lstm": (
            predictor and args.arch == "bow_lstm_paper"
        ),
    }


def _in_decoding(args: Namespace) -> dict[str, object]:
    if not hasattr(args, "beam"):
        return {}
    typed, replacing = hasattr(args, "buffer_size"), args.replace_unk is not None
    return {
        f"--beam must be from 1 to {WIDEST_BEAM}": not 1 <= args.beam <= WIDEST_BEAM,
        "--replace-unk takes neither --post-process nor soft alignments": (
            replacing and (args.post_process or args.print_alignment == "soft")
        ),
        "binarised data has lost its unknown words; for --replace-unk, use fairseq-interactive, "
        "or give --dataset-impl raw here and to fairseq-preprocess": (
            replacing and not typed and args.dataset_impl != "raw"
        ),
        "--shard-id must be below --num-shards": not 0 <= args.shard_id < args.num_shards,
        "--num-shards is for fairseq-generate; split the input instead": (
            typed and args.num_shards > 1
        ),
        "--constraints are read from fairseq-interactive's lines, after tabs": (
            args.constraints and not typed
        ),
    }
