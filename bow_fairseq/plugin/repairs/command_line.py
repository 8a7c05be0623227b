"""Parsing a command's flags, and how the command ends."""

import errno
import logging
import os
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from typing import Any

from fairseq import options

from ...allocator import manage_memory
from ...errors import message_of
from ..defaults import defaults_for, settle
from . import decoding
from .wrapping import wrap

_HYDRA_DEPRECATIONS = ("https://hydra.cc/docs/.*upgrades/", "hydra.experimental")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def install() -> None:
    wrap(options, "parse_args_and_arch", _parse_with_defaults)
    # fairseq uses hydra and torch in ways that they deprecate, and users can mend none of it.
    for message in _HYDRA_DEPRECATIONS:
        warnings.filterwarnings("ignore", f"(?s).*{message}", UserWarning)
    warnings.filterwarnings("ignore", ".*'pin_memory' argument is set as true")
    warnings.filterwarnings("ignore", ".*torch.cuda.amp.autocast", FutureWarning)


def end_quietly() -> None:
    """No traceback for what is nobody's bug. For a process that is a command, not a library's."""
    logging.raiseExceptions = False
    wrap(sys, "excepthook", _explain_the_end)


def _explain_the_end(original: Any, kind: Any, error: BaseException, traceback: Any) -> None:
    if isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
    elif isinstance(error, KeyboardInterrupt):
        print("\ninterrupted; the same command carries on", file=sys.stderr)
    elif isinstance(error, OSError) and error.errno in _NO_ROOM:
        print(
            f"error: {message_of(error)}; with room, the same command carries on", file=sys.stderr
        )
    elif isinstance(error, FloatingPointError):
        print(f"error: training diverged ({error}); lower --lr", file=sys.stderr)
    else:
        original(kind, error, traceback)


def _parse_with_defaults(
    original: Any,
    parser: ArgumentParser,
    input_args: Sequence[str] | None = None,
    parse_known: bool = False,
    suppress_defaults: bool = False,
    modify_parser: Callable[[ArgumentParser], None] | None = None,
) -> Any:
    # An architecture can set only the model's own options, not the optimiser or the batch size.
    if suppress_defaults:  # fairseq calls back here for its first pass
        return original(parser, input_args, parse_known, True, modify_parser)
    flags = {word.split("=")[0] for word in (sys.argv[1:] if input_args is None else input_args)}
    defaults: dict[str, Any] = {}
    manage_memory()  # a process that parses fairseq's command line is a command
    decoding.adapt_commands()
    if input_args is None:
        end_quietly()

    def modify(parser: ArgumentParser) -> None:
        if modify_parser:
            modify_parser(parser)
        if not defaults:
            defaults.update(defaults_for(parser.parse_known_args(input_args)[0], flags))
        parser.set_defaults(**defaults)

    parsed = original(parser, input_args, parse_known, False, modify)
    settle(parsed[0] if parse_known else parsed, flags)
    return parsed
