"""Bag-of-words-as-target translation for fairseq. Importing this loads no heavy library."""

import os
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .workflows.translator import Translation, Translator

__version__ = "0.2.0"
__all__ = ["Translation", "Translator", "register"]


def register() -> None:
    """Add the plugin to fairseq. `--user-dir bow_fairseq` calls this; a second call is harmless."""
    from .plugin.registration import register_once

    register_once()


def __getattr__(name: str) -> Any:
    if name in ("Translation", "Translator"):
        from .workflows import translator

        return getattr(translator, name)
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
