"""What a run takes over from the checkpoint that it starts from."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..storage.checkpoints import read_checkpoint


def starting_point(args: Namespace) -> tuple[Path | None, bool]:
    """The checkpoint that fairseq will load, and whether it will load the optimiser too."""
    last = Path(args.save_dir, f"checkpoint_last{args.checkpoint_suffix or ''}.pt")
    if args.restore_file != "checkpoint_last.pt":
        return Path(args.restore_file), not args.reset_optimizer
    if last.exists():
        return last, not args.reset_optimizer
    if args.finetune_from_model:
        return Path(args.finetune_from_model), False
    return Path(args.continue_once) if args.continue_once else None, not args.reset_optimizer


def inherited(args: Namespace, recipe: dict[str, Any]) -> dict[str, Any]:
    """Defaults without which the checkpoint would not load: it may be of another recipe."""
    path, resumed = starting_point(args)
    try:
        stored = read_checkpoint(path)["cfg"] if path else None
    except UserError:
        return {}  # reported when fairseq comes to load it
    if not stored or not isinstance(stored["model"], dict) or "attention" not in stored["model"]:
        return {}
    kept = ("attention", "bow_prior", "share_all_embeddings", "bow_copy", "bow_memory")
    defaults = {name: stored["model"][name] for name in kept}
    optimizer = stored["optimizer"]
    if isinstance(optimizer, Namespace):  # as fairseq stores SGD and its other older optimisers
        optimizer = vars(optimizer)
    if resumed and optimizer["_name"] != recipe["optimizer"]:
        defaults.update(optimizer=optimizer["_name"], lr=stored["optimization"]["lr"])
        defaults.update({k: optimizer[k] for k in ("weight_decay", "adam_betas") if k in optimizer})
    return defaults
