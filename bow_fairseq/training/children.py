"""Work in processes of its own, which never outlive the one that started them.

fairseq takes over the logger, the arguments and the random state, and training sets the
allocator, the umask and the working folder. None of that may happen to a caller.
"""

import os
import pickle
import pkgutil
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..allocator import manage_memory
from ..errors import UserError, message_of
from ..files.privacy import withhold

_PACKAGE_PARENT = str(Path(__file__).resolve().parents[2])


class Job(NamedTuple):
    function: str  # `module:name`. It is given the arguments, and a function that sends an event
    arguments: Sequence[Any]
    threads: int | None = None
    withheld: int = 0  # permission bits, from all that it writes


class _Returned(NamedTuple):
    value: Any


class _Failed(NamedTuple):
    error: Exception


def run_side_by_side(jobs: Sequence[Job], listen: Callable[[Any], object]) -> list[Any]:
    """Each job's result. Their events come to `listen` in this thread; any error ends them all."""
    messages: queue.Queue[tuple[int, Any]] = queue.Queue()
    results: dict[int, Any] = {}

    def deliver(number: int, message: Any) -> None:
        messages.put((number, message))

    with ExitStack() as stack:
        for number, job in enumerate(jobs):
            _start(job, partial(deliver, number), stack)
        while len(results) < len(jobs):
            number, message = messages.get()
            if isinstance(message, _Failed):
                raise message.error
            if isinstance(message, _Returned):
                results[number] = message.value
            else:
                listen(message)
    return [results[number] for number in range(len(jobs))]


def _start(job: Job, deliver: Callable[[Any], None], stack: ExitStack) -> None:
    # Not `multiprocessing`, which would run the caller's script again.
    code = f"import sys; sys.path.insert(0, {_PACKAGE_PARENT!r}); import {__name__} as c; c.work()"
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(job.threads))
    printed = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=printed,
        env={**os.environ, **(threads if job.threads else {})},
    )
    thread = threading.Thread(target=_converse, args=(job, process, printed, deliver), daemon=True)

    def end() -> None:
        process.kill()
        thread.join()
        with suppress(BrokenPipeError), process:
            pass

    thread.start()
    stack.callback(end)


def _converse(job: Job, process: Any, printed: IO[bytes], deliver: Callable[[Any], None]) -> None:
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        pickle.dump(job, process.stdin)
        process.stdin.flush()
        while not isinstance(message := pickle.load(process.stdout), _Returned | _Failed):
            deliver(message)
        return deliver(message)
    status = process.wait()
    printed.seek(0)
    last = printed.read().decode(errors="replace").strip().rpartition("\n")[2]
    cause = "perhaps for lack of memory" if status == -9 else last[-300:]
    message = f"training ended with status {status} ({cause}); the same command resumes"
    return deliver(_Failed(UserError(message)))


def work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print is no message
    job: Job = pickle.load(sys.stdin.buffer)

    def send(message: Any) -> None:
        pickle.dump(message, channel)
        channel.flush()

    def end_with_the_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    manage_memory()
    withhold(job.withheld)
    try:
        send(_Returned(pkgutil.resolve_name(job.function)(*job.arguments, send)))
    except (UserError, OSError) as error:
        send(_Failed(UserError(message_of(error))))
    except SystemExit as error:  # as the plugin refuses in fairseq's commands
        send(_Failed(UserError(str(error.code).removeprefix("error: "))))
    except Exception:
        send(_Failed(RuntimeError(f"training failed:\n{traceback.format_exc()}")))
