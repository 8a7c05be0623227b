"""`bow-fairseq export`."""

from argparse import Namespace
from pathlib import Path

from ..errors import UserError
from ..files.privacy import withheld_from, withhold
from ..storage.export import export, write_to_share
from ..storage.headers import readable_parts, require_not_stored
from ..storage.model_folder import Model
from ..storage.system_folder import is_system
from .files import say


def run(args: Namespace) -> None:
    require_not_stored(args.out)
    first, *others = args.checkpoints
    if not args.data and not others and (first.is_dir() or first.suffix.lower() == ".zip"):
        _share(first, args)
        return
    if not args.data:
        raise UserError("checkpoints need --data, the folder that fairseq-preprocess wrote")
    if args.with_memory:
        raise UserError("checkpoints hold no sentences; give yours to `translate` as --memory")
    withhold(
        withheld_from([*filter(Path.exists, args.checkpoints), *args.data.glob("dict.*")], args.out)
    )
    export(args.checkpoints, args.data, args.out, args.subwords)
    reads = "raw text" if args.subwords else "text that is tokenised as its training data was"
    say(f"Wrote the model to {args.out}. It translates {reads}.")


def _share(path: Path, args: Namespace) -> None:
    if is_system(path):
        raise UserError(f"{path} is a system, whose selector reveals its corpora; export an engine")
    if args.subwords:
        raise UserError(f"{path} has its subwords already; --subwords is for checkpoints")
    model = Model.load(path, args.with_memory)
    if args.with_memory and not model.memory:
        raise UserError(f"{path} keeps no memory; drop --with-memory")
    withhold(withheld_from(readable_parts(path), args.out))
    write_to_share(model, args.out)
    holds = (
        f"the {len(model.memory.texts):,} pairs of its memory" if model.memory else "no sentence"
    )
    say(f"Wrote the model to {args.out}. It holds {holds}.")
