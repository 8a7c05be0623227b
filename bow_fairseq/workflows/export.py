"""Turning fairseq checkpoints into a model, averaging several."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..atomic import require_vacant, staged
from ..core.checkpoint import check_stamp, read_checkpoint
from ..core.config import NetworkConfig
from ..errors import UserError
from ..text.subwords import Subwords
from ..text.tokenizer import Tokenizer
from ..text.vocabulary import Vocabulary, fingerprint
from .model_folder import CONFIG, SIDES, Model

NETWORK_PREFIX = "network."  # of the network's weights in a checkpoint


def export(
    checkpoints: Sequence[Path], data: Path, out: Path, subwords: Sequence[Path] | None = None
) -> Model:
    """Write the average of `checkpoints`, trained on fairseq's folder `data`, to a new `out`."""
    require_vacant(out)
    wanted = _read_ours(checkpoints[0])["task_state"]["dictionaries"]
    found = {fingerprint(v.symbols): v for v in map(Vocabulary.load, data.glob("dict.*.txt"))}
    tokenizers = []
    for index, side in enumerate(SIDES):
        if wanted[side] not in found:
            raise UserError(
                f"{data} lacks the {side} dictionary that {checkpoints[0]} was trained with; "
                "give the folder that fairseq-preprocess wrote as --data"
            )
        vocabulary = found[wanted[side]]
        pieces = _fitting_subwords(subwords[index], vocabulary, side) if subwords else None
        tokenizers.append(Tokenizer(vocabulary, pieces))
    model = average(checkpoints, *tokenizers)
    with staged(out, last=CONFIG) as draft:
        require_vacant(out)  # again, now that no other command can fill it
        model.save(draft)
    return model


def _fitting_subwords(path: Path, vocabulary: Vocabulary, side: str) -> Subwords:
    subwords = Subwords.load(path)
    # Single characters prove nothing: those that a model lacks still reach the dictionary.
    pieces = {s for s in vocabulary.symbols if len(s) > 1 and not s.startswith(("<", "madeupword"))}
    if len(pieces - set(subwords.tokens)) > len(pieces) / 4:
        raise UserError(
            f"{path} did not make the {side} dictionary's tokens; "
            "--subwords takes the source's model, then the target's"
        )
    return subwords


def _read_ours(path: Path) -> dict[str, Any]:
    checkpoint = read_checkpoint(path)
    ours = all(name.startswith(NETWORK_PREFIX) for name in checkpoint["model"])
    if not ours or "dictionaries" not in checkpoint["task_state"]:
        raise UserError(f"{path} is no bow_lstm model; decode it with fairseq-generate instead")
    return checkpoint


def average(checkpoints: Sequence[Path], source: Tokenizer, target: Tokenizer) -> Model:
    dictionaries = {
        side: fingerprint(tokenizer.vocabulary.symbols)
        for side, tokenizer in zip(SIDES, (source, target), strict=True)
    }
    configs = []
    sums: dict[str, Any] = {}
    for path in checkpoints:
        checkpoint = _read_ours(path)
        check_stamp(checkpoint["task_state"], dictionaries, f"the data given for {path}")
        configs.append(NetworkConfig.from_settings(checkpoint["cfg"]["model"]))
        if not configs[-1].has_shape_of(configs[0]):
            raise UserError(f"{path} and {checkpoints[0]} differ in shape; they cannot be averaged")
        for name, weight in checkpoint["model"].items():
            name = name.removeprefix(NETWORK_PREFIX)
            sums[name] = weight.float() + sums.get(name, 0)
    weights = {name: total / len(checkpoints) for name, total in sums.items()}
    return Model.assemble(configs[0], weights, source, target)
