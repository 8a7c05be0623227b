"""Flags of fairseq's that would fail late or do nothing, each refused with the reason."""

from argparse import Namespace

from ..model.search import WIDEST_BEAM
from .architectures import ARCHITECTURES
from .merit import MERIT
from .optimizers import OPTIMIZER

Reasons = dict[str, object]  # each with whether it applies


def check_flags(args: Namespace, flags: set[str]) -> None:
    if hasattr(args, "max_epoch"):
        reasons = _in_training(args, flags)
    else:
        reasons = (
            _in_decoding(args, flags) if hasattr(args, "beam") else _in_validation(args, flags)
        )
    buckets = getattr(args, "num_batch_buckets", 0)
    reasons["--num-batch-buckets pads for a TPU, and fails on today's numpy; drop it"] = buckets
    for reason, applies in reasons.items():
        if applies:
            raise SystemExit(f"error: {reason}")


def _in_training(args: Namespace, flags: set[str]) -> Reasons:
    predictor = getattr(args, "bow_predictor", False)
    divided = args.model_parallel_size > 1 or args.pipeline_model_parallel
    halved = flags & {"--memory-efficient-fp16"}
    return {
        # int8 copies of the weights would go stale
        "--fast is for decoding; training is always as fast as it can be": getattr(args, "fast", 0),
        "--bow-prior needs --bow-predictor": (
            "--bow-prior" in flags and args.bow_prior and not predictor
        ),
        "--bow-copy needs --share-all-embeddings": (
            getattr(args, "bow_copy", False) and not args.share_all_embeddings
        ),
        "bow_lstm_paper is the paper's network; --bow-predictor needs bow_lstm": (
            predictor and args.arch == "bow_lstm_paper"
        ),
        "bow_lstm runs whole on one CPU or GPU; more of them share out the batches": (
            args.arch in ARCHITECTURES and (divided or "--tpu" in flags)
        ),
        "whitened Adam needs float32 state; use --fp16, or --optimizer adam": (
            halved and args.optimizer == OPTIMIZER
        ),
        f"--best-checkpoint-metric {args.best_checkpoint_metric} needs --eval-bleu": (
            args.best_checkpoint_metric in ("bleu", MERIT) and not getattr(args, "eval_bleu", True)
        ),
        f"--best-checkpoint-metric {MERIT} is for one rank": (
            args.best_checkpoint_metric == MERIT and args.distributed_world_size > 1
        ),
        "--write-checkpoints-asynchronously saves no checkpoint_last.pt to resume from; drop it": (
            args.write_checkpoints_asynchronously
        ),
        "--use-plasma-view needs a store that pyarrow no longer has; drop it": args.use_plasma_view,
    }


def _in_decoding(args: Namespace, flags: set[str]) -> Reasons:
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
        "--sampling needs an --nbest equal to --beam": args.sampling and args.nbest != args.beam,
        "--sampling-topk and --sampling-topp need --sampling": (
            not args.sampling and max(args.sampling_topk, args.sampling_topp) > 0
        ),
        "--print-step and --retain-iter-history are for models that refine a draft": (
            args.task == "translation" and (args.print_step or args.retain_iter_history)
        ),
        "--shard-id must be below --num-shards": not 0 <= args.shard_id < args.num_shards,
        "--distributed-world-size would translate one share only; use --num-shards": (
            args.distributed_world_size > 1 and not typed and "--distributed-rank" not in flags
        ),
        "--num-shards is for fairseq-generate; split the input instead": (
            typed and args.num_shards > 1
        ),
        "--constraints are read from fairseq-interactive's lines, after tabs": (
            args.constraints and not typed
        ),
        "--prefix-size and --score-reference need references, which only fairseq-generate has": (
            typed and (args.prefix_size or args.score_reference)
        ),
        "fairseq-interactive writes to standard output, not to --results-path": (
            typed and args.results_path
        ),
        "--batch-size must not exceed --buffer-size": (
            typed and (args.batch_size or 0) > max(args.buffer_size, 1)
        ),
    }


def _in_validation(args: Namespace, flags: set[str]) -> Reasons:
    ignored = sorted(flags & {"--num-shards", "--results-path", "--max-valid-steps"})
    return {
        f"this command would ignore {', '.join(ignored)}; drop it": ignored
        and args.task == "translation"
    }
