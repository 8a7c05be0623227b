"""What files of older formats lack, and the values with which they behave as they did."""

from argparse import Namespace
from typing import Any

FORMAT_VERSION = 5  # of model folders, checkpoints and unfinished runs

_NETWORK_ADDED = {
    3: {"bow_reward": 0.0},
    4: {"bow_prior": 0.0},
    5: {"share_all_embeddings": False, "bow_copy": False, "bow_memory": False},
}
_PLAN_ADDED = {2: {"sampled_words": 0, "weight_decay": 0.05}, 4: {"bag_weight": 1.0}}
_MODEL_ADDED: dict[int, Any] = {
    5: {"word_breaks": True, "conventions": None, "languages": []}
    | {"whole_lines": None, "consults_corpus": True, "reuses_corpus": True, "length_penalty": 1.0}
}


def _filled(stored: dict[str, Any], version: int, added: dict[int, Any]) -> dict[str, Any]:
    for since, values in added.items():
        if version < since:
            stored.update({**values, **stored})
    return stored


def upgrade_model(config: dict[str, Any]) -> dict[str, Any]:
    _filled(config["network"], config["format_version"], _NETWORK_ADDED)
    return _filled(config, config["format_version"], _MODEL_ADDED)


def upgrade_checkpoint(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Any of fairseq's checkpoints; one of another architecture is left alone."""
    version = (checkpoint.get("task_state") or {}).get("bow_format", FORMAT_VERSION)
    if version < FORMAT_VERSION:
        model = checkpoint["cfg"]["model"]
        settings = vars(model) if isinstance(model, Namespace) else model
        if "bow_predictor" in settings:
            for name, value in _filled({}, version, _NETWORK_ADDED).items():
                if isinstance(settings, dict):
                    settings.setdefault(name, value)
                elif name not in settings:  # an OmegaConf node, closed to new keys
                    settings._set_flag("struct", False)
                    settings[name] = value
    return checkpoint


def upgrade_run(record: dict[str, Any]) -> dict[str, Any]:
    version = record.pop("format_version")
    if "identity" not in record:  # a system's
        return {"identity": record}
    if "plan" in record:
        _filled(record["plan"], version, _PLAN_ADDED)
        _filled(record["plan"]["network"], version, _NETWORK_ADDED)
        _filled(record["prepared"]["size"], version, {2: {"validation_tokens": 0}})
        _filled(record, version, {5: {"word_breaks": True, "conventions": None}})
    return record
