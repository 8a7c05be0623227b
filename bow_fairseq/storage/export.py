"""Turning fairseq checkpoints into a model, averaging several, and a model into one to share."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..files.folders import new_folder, require_vacant
from ..model.config import NetworkConfig
from ..text.tokenizer import Tokenizer
from ..text.vocabulary import Vocabulary, fingerprint
from .checkpoints import NETWORK_PREFIX, check_stamp, read_checkpoint
from .fitting_subwords import fitting_tokenizer
from .headers import MODEL
from .model_folder import SIDES, Model
from .model_zip import write_zip


def export(
    checkpoints: Sequence[Path], data: Path, out: Path, subwords: Sequence[Path] | None = None
) -> Model:
    """Write the average of `checkpoints`, trained on fairseq's folder `data`, to a new `out`."""
    require_vacant(out)
    first = _read_ours(checkpoints[0])
    wanted = first["task_state"]["dictionaries"]
    vocabularies = {path: Vocabulary.load(path) for path in data.glob("dict.*.txt")}
    found = {fingerprint(each.symbols): path for path, each in vocabularies.items()}
    languages = dict(first["cfg"]["task"])
    tokenizers = []
    for index, side in enumerate(SIDES):
        if wanted[side] not in found:
            raise UserError(
                f"{data} lacks the {side} dictionary that {checkpoints[0]} was trained with; "
                "give the folder that fairseq-preprocess wrote as --data"
            )
        vocabulary = vocabularies[found[wanted[side]]]
        tokenizer = Tokenizer(vocabulary, None)
        if subwords:  # a joined dictionary is there twice, so its side goes by its language
            dictionary = data / f"dict.{languages.get(f'{side}_lang')}.txt"
            tokenizer = fitting_tokenizer(subwords[index], dictionary, vocabulary, side)
        tokenizers.append(tokenizer)
    return write_to_share(average(checkpoints, *tokenizers), out)


def write_to_share(model: Model, out: Path) -> Model:
    """As a new folder or, by its name, a zip."""
    require_vacant(out)
    source, target = (
        replace(side, subwords=side.subwords and side.subwords.without_paths())
        for side in (model.source, model.target)
    )
    model = replace(model, source=source, target=target)
    if out.suffix.lower() == ".zip":
        with tempfile.TemporaryDirectory() as scratch:
            model.save(Path(scratch))
            write_zip(Path(scratch), out)
    else:
        with new_folder(out, last=MODEL) as draft:
            model.save(draft)
    return model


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
