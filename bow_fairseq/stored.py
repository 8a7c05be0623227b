"""The JSON files that head our folders: each has a format version, and is written last."""

import json
from pathlib import Path
from typing import Any

from .atomic import replacing
from .errors import UserError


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


def require_same_run(folder: Path, stored: dict[str, Any], asked: dict[str, Any]) -> None:
    if differing := [key for key in asked if asked[key] != stored.get(key)]:
        raise UserError(
            f"{folder} holds a run that differs in: {', '.join(differing)}; "
            "choose another --out, or repeat that run's command to resume it"
        )
