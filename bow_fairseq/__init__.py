"""Bag-of-words-as-target translation for fairseq. Importing this loads no heavy library."""

import importlib
import os
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .training.progress import Progress
    from .training.single import train
    from .training.systems import train_system
    from .translation.results import Translation
    from .translation.translator import Translator
    from .variants.comparison import compare_variants
    from .variants.fitting import fit_selector
    from .variants.selector import Decision, Selector

__version__ = "0.5.0"
__all__ = [
    "Decision",
    "Progress",
    "Selector",
    "Translation",
    "Translator",
    "compare_variants",
    "fit_selector",
    "register",
    "train",
    "train_system",
]
_MODULES = {
    "Decision": "variants.selector",
    "Progress": "training.progress",
    "Selector": "variants.selector",
    "Translation": "translation.results",
    "Translator": "translation.translator",
    "compare_variants": "variants.comparison",
    "fit_selector": "variants.fitting",
    "train": "training.single",
    "train_system": "training.systems",
}


def register() -> None:
    """Add the plugin to fairseq. `--user-dir bow_fairseq` calls this; a second call is harmless."""
    from .plugin.registration import register_once

    register_once()


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class _PackagePath(list[str]):
    """Answers `user_dir in __path__`, all that fairseq does with a package already imported.

    fairseq spells an installed package's folder with `..` in it, so a plain list would
    answer no; and after a yes it imports nothing, so this is the last chance to register.
    """

    def __contains__(self, folder: object) -> bool:
        found = os.path.realpath(str(folder)) in map(os.path.realpath, self)
        if found and "fairseq" in sys.modules:
            register()
        return found


__path__ = _PackagePath(__path__)

if "fairseq" in sys.modules:
    register()
