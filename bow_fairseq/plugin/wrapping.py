"""The means of patching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from ..errors import UserError


def wrap(owner: Any, name: str, repair: Callable[..., Any]) -> None:
    """Route calls of `owner.name` through `repair`, which gets the original first."""
    original = getattr(owner, name)
    if getattr(original, "repair", None) is not repair:
        routed: Any = wraps(original)(lambda *args, **kwargs: repair(original, *args, **kwargs))
        routed.repair = repair
        setattr(owner, name, routed)


def running(command: str) -> list[Any]:
    """The loaded copies of a command's module, which `python -m` knows by other names."""
    name = f"fairseq_cli.{command}"
    copies = (sys.modules.get(alias) for alias in ("__main__", "__mp_main__", name))
    return [each for each in copies if getattr(getattr(each, "__spec__", None), "name", 0) == name]


@contextmanager
def refusing() -> Iterator[None]:
    """fairseq's commands catch nothing, so a user's mistake has to leave as an exit."""
    try:
        yield
    except UserError as error:
        raise SystemExit(f"error: {error}") from None
