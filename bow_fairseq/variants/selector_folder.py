"""The selector folder: JSON and plain arrays, each file named in a list of checksums."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..errors import UserError
from ..files.folders import new_folder
from ..storage.headers import SELECTOR as CONFIG
from ..storage.headers import read_versioned_json, write_json
from .evidence import MERGED, Models, feature_names
from .fast_align import FastAligners
from .language_model import LanguageModels
from .sentences import Words
from .table import Table
from .tuning import Entrant, Tuning
from .variant import FOLDS, VariantModels, aligners_named

FORMAT_VERSION = 1
_WORDS = "words.json"


def _checksums(folder: Path) -> dict[str, str]:
    """Of the files that are there: a stored name is never followed."""
    files = [folder / _WORDS, *folder.glob("variant-*.safetensors"), *folder.glob("variant-*/*")]
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(files)
        if not path.name.startswith(".")
    }


def _arrays(name: str, table: Table) -> dict[str, np.ndarray]:
    return {f"{name}.keys": table.keys, f"{name}.values": table.values}


def save(models: Models, tuning: Tuning, folder: Path) -> None:
    with new_folder(folder, last=CONFIG) as draft:
        words = [list(side.numbers) for side in (models.source_words, models.target_words)]
        (draft / _WORDS).write_text(json.dumps(words), "utf-8")
        for number, variant in enumerate(models.variants):
            arrays: dict[str, np.ndarray] = {}
            for side in ("source", "target"):
                for name, table in getattr(variant, side)._asdict().items():
                    arrays |= _arrays(f"{side}.{name}", table)
            aligners: Any = variant.aligners
            if fast := isinstance(aligners, FastAligners):
                arrays |= _arrays("translations", aligners.translations)
                arrays["length_ratios"] = aligners.length_ratios
            else:
                aligners.save(draft / f"variant-{number}")
            (draft / f"variant-{number}.safetensors").write_bytes(safetensors.numpy.save(arrays))
        config = {"format_version": FORMAT_VERSION, "aligner": "fast" if fast else "ibm4"}
        write_json({**config, **asdict(tuning), "files": _checksums(draft)}, draft / CONFIG)


def load(folder: Path) -> tuple[Models, Tuning]:
    if not (folder / CONFIG).is_file():
        raise UserError(
            f"{folder} is no selector (it has no {CONFIG}); make one with "
            "`bow-fairseq variants fit`"
        )
    config = read_versioned_json(folder / CONFIG, FORMAT_VERSION)
    try:
        found, wanted = _checksums(folder), config["files"]
        if wrong := [name for name in wanted if found.get(name) != wanted[name]]:
            raise UserError(
                f"{folder}: {wrong[0]} is missing, cut off, or not this selector's own; "
                "copy the folder again"
            )
        tuning = _tuning(config)
        source, target = map(Words, json.loads((folder / _WORDS).read_bytes()))
        variants = [_variant(folder, n, config["aligner"]) for n in range(len(tuning.variants))]
    except (safetensors.SafetensorError, OSError, LookupError, TypeError, ValueError):
        raise UserError(f"{folder} is damaged; copy it again, or fit a new selector") from None
    return Models(source, target, variants), tuning


def _tuning(config: dict[str, Any]) -> Tuning:
    engines = [Entrant(**engine) for engine in config["engines"]]
    others = (config[key] for key in ("variant_order", "routing", "weights", "bleu"))
    tuning = Tuning(config["variants"], engines, *others)
    variants, features = list(range(len(tuning.variants))), len(feature_names(len(engines)))
    weights = [tuning.weights[rule] for rule in ("weighted", "routed")]
    if not (
        sorted(set(tuning.variant_of) - {MERGED}) == sorted(tuning.variant_order) == variants
        and len(tuning.routing) == 1 + len(variants)
        and all(each is None or len(each) == features for each in weights)
    ):
        raise ValueError
    return tuning


def _variant(folder: Path, number: int, aligner: str) -> VariantModels:
    arrays = safetensors.numpy.load((folder / f"variant-{number}.safetensors").read_bytes())

    def table(name: str) -> Table:
        return Table(arrays[f"{name}.keys"], arrays[f"{name}.values"])

    target, source = (
        LanguageModels(*(table(f"{side}.{name}") for name in LanguageModels._fields))
        for side in ("target", "source")
    )
    if aligner == "fast":
        aligners = FastAligners(table("translations"), arrays["length_ratios"])
    else:
        aligners = aligners_named(aligner).load(folder / f"variant-{number}", FOLDS)
    return VariantModels(aligners, target, source)
