"""Lets fairseq be imported on today's Python and torch.

fairseq's commands import fairseq before they read `--user-dir`, so Python runs `install` when it
starts. So this module stands outside the package, and imports nothing until fairseq is asked for.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    type Execute = Callable[[ModuleType], None]


def _lend_removed_names(execute: "Execute", module: "ModuleType") -> None:
    """For as long as the import takes. TorchScript only made five small functions quicker."""
    import dataclasses
    import warnings

    import torch

    # A stray backslash, reported whenever fairseq is compiled.
    warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*\bfairseq.models.wav2vec")
    # fairseq uses hydra in ways that it deprecates, and users can mend none of it.
    warnings.filterwarnings("ignore", r"(?s).*(version_base|hydra\.(experimental|cc/docs/.*upgr))")
    wanted = [
        (torch.jit, "script", lambda function: function),
        (dataclasses, "_MISSING_TYPE", type(dataclasses.MISSING)),  # gone in Python 3.15
    ]
    lent = [(owner, name, value) for owner, name, value in wanted if not hasattr(owner, name)]
    for owner, name, value in lent:
        setattr(owner, name, value)
    try:
        execute(module)
    finally:
        for owner, name, _ in lent:
            delattr(owner, name)


def _unwrap_optional_types(execute: "Execute", module: "ModuleType") -> None:
    """fairseq knows `Optional[str]` by how it prints, which Python 3.14 changed."""
    from typing import get_args

    execute(module)
    interpret = module.interpret_dc_type

    def interpret_optional(kind: "Any") -> "Any":
        return get_args(kind)[0] if type(None) in get_args(kind) else interpret(kind)

    vars(module)["interpret_dc_type"] = interpret_optional


def _accept_hydras_help(execute: "Execute", module: "ModuleType") -> None:
    """The hydra that fairseq pins has a help text that is no string, which 3.14 refuses."""
    from argparse import ArgumentParser
    from unittest.mock import patch

    execute(module)
    unchecked = patch.object(ArgumentParser, "_check_help", lambda *_: None, create=True)
    vars(module)["cli_main"] = unchecked(module.cli_main)


_MENDS = {
    "fairseq": _lend_removed_names,
    "fairseq.dataclass.utils": _unwrap_optional_types,
    "fairseq_cli.hydra_train": _accept_hydras_help,
}


class _Finder:
    @classmethod
    def find_spec(
        cls, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in _MENDS:
            return None
        from functools import partial

        others = (each for each in sys.meta_path if each is not cls and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec and spec.origin and spec.loader:
            # A file's loader is made anew for each module, so no other import is touched.
            vars(spec.loader)["exec_module"] = partial(_MENDS[name], spec.loader.exec_module)
        return spec


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
