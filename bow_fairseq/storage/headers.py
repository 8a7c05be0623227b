"""The JSON files that head our folders: each has a format version, and is written last."""

import json
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import Any

from ..errors import UserError
from ..files.writing import replacing

MODEL, SELECTOR, SYSTEM, RUN = "config.json", "selector.json", "system.json", "training/run.json"
_NETWORK_FILES = (MODEL, "weights.safetensors", "dict.*.txt", "*.spm")
_MODEL_FILES = (*_NETWORK_FILES, "memory", "training")
_SYSTEM_FILES = (SYSTEM, "selector", "engines", "training")
# A file by which a folder is known as ours, and the names that are then taken in it.
_TAKEN = {
    "dict.source.txt": _MODEL_FILES,
    SELECTOR: (SELECTOR, "words.json", "variant-*"),
    SYSTEM: _SYSTEM_FILES,
    RUN: (*_MODEL_FILES, *_SYSTEM_FILES),
}


def is_part_of_a_model(name: PurePath) -> bool:
    """By its path inside the model's folder. What training keeps there is no part."""
    own = (*_NETWORK_FILES, "memory/*.npy", "memory/*.json")
    return not {"\\", ":"} & set(name.as_posix()) and any(
        name.match(each) and len(name.parts) == 1 + each.count("/") for each in own
    )


def readable_parts(model: Path) -> list[Path]:
    """Those whose permissions say who may read the text in it."""
    return [model] if model.is_file() else [*model.glob("dict.*.txt"), *model.glob("memory/*.json")]


def write_json(content: Any, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=2) + "\n", "utf-8")


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        newer = content["format_version"] > newest
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UserError(f"{path} is damaged, or was not written by bow-fairseq") from None
    if newer:
        raise UserError(f"{path} is from a newer bow_fairseq; upgrade to read it")
    return content


def require_not_stored(output: Path) -> None:
    """Refuse an output that would become, or replace, a part of any model, selector or system."""
    for place in {output.resolve(), output.parent.resolve() / output.name}:
        for inside in (place, *place.parents):
            for sign, names in _TAKEN.items():
                if any(fnmatch(inside.name, n) for n in names) and (inside.parent / sign).exists():
                    raise UserError(
                        f"{output} is a part of {inside.parent}, which would no longer open; "
                        "choose another file"
                    )
