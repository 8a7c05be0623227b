"""A service of a test's own, on a free port of the loopback address."""

import re
import subprocess
import sys
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx


class Running(NamedTuple):
    url: str
    client: httpx.Client
    process: Any


@contextmanager
def serving(model, folder, *flags):
    words = ["serve", model, "--port=0", "--corrections", folder / "corrections.jsonl", *flags]
    command = [sys.executable, "-m", "bow_fairseq", *map(str, words)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            said = process.stdout.readline()
            url = re.match(r"Serving at (http://127\.0\.0\.1:\d+)/", said)
            assert url, said + process.stdout.read()
            with httpx.Client(base_url=url[1], timeout=120, trust_env=False) as client:
                yield Running(url[1], client, process)
        finally:
            process.kill()
