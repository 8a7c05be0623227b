"""Running a command, and turning whatever stops it into one message."""

import gc
import importlib
import io
import os
import sys
import time
from collections.abc import Sequence

from ..allocator import manage_memory
from ..errors import UserError, message_of
from .arguments import parse


def main(words: Sequence[str] | None = None) -> None:
    started = time.monotonic()
    args = parse(sys.argv[1:] if words is None else words)
    args.started = started
    manage_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        # Importing torch makes a million lasting objects; collecting among them takes a fifth
        # of the start-up time, and as long again at exit.
        gc.disable()
        command = importlib.import_module(f".{args.command}", __package__)
        gc.freeze()
        gc.enable()
        if getattr(args, "threads", None) and "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(args.threads)
        command.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        sys.exit(141)
    except (UserError, OSError) as error:
        sys.exit(f"bow-fairseq: {message_of(error)}")
    except KeyboardInterrupt:
        advice = "; the same command resumes" if args.command.endswith("train") else ""
        print(f"\nbow-fairseq: interrupted{advice}", file=sys.stderr)
        sys.exit(130)
