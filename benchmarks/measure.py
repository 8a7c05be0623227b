"""Running a command, noting when each line of its output came and how much memory it took."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measurement:
    lines: list[tuple[float, str]]  # seconds since the start, and text
    seconds: float
    peak_megabytes: float
    gpu_bytes: list[int]  # that the command held at each line, if they were watched

    def times_of(self, pattern: str) -> list[float]:
        return [seconds for seconds, text in self.lines if re.search(pattern, text)]

    def most_gpu_bytes(self, until: float) -> int:
        held = zip(self.lines, self.gpu_bytes, strict=True)
        return max(size for (seconds, _), size in held if seconds < until)

    def figure(self, pattern: str) -> float:
        return next(
            float(found[1]) for _, text in self.lines if (found := re.search(pattern, text))
        )


def run(
    command: str,
    folder: Path,
    threads: int | None = None,
    free_on_gpu: Callable[[], int] = lambda: 0,
) -> Measurement:
    environment = {**os.environ, "PYTHONUNBUFFERED": "1"}
    if threads:
        environment.update(OMP_NUM_THREADS=str(threads), MKL_NUM_THREADS=str(threads))
    lines, gpu_bytes, free = [], [], free_on_gpu()
    start = time.perf_counter()
    with subprocess.Popen(
        shlex.split(command),
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        for line in process.stdout or ():
            lines.append((time.perf_counter() - start, line))
            gpu_bytes.append(free - free_on_gpu())
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n" + "".join(text for _, text in lines[-30:]))
    return Measurement(lines, time.perf_counter() - start, usage.ru_maxrss / 1024, gpu_bytes)
