"""How a command ends, and what it prints that users cannot mend."""

import errno
import logging
import os
import sys
import warnings
from typing import Any

from ...errors import message_of
from ..wrapping import wrap

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def install() -> None:
    # fairseq uses torch in ways that it deprecates, and users can mend none of it.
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
