"""The service beside `Translator`: many clients, one client, and memory over many requests."""

import argparse
import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from bow_fairseq import Translator
from bow_fairseq.files.reading import read_lines

CLIENTS = 32
_ALONE = 200  # sentences


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _client(port: int) -> Callable[[str], object]:
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def ask(text: str) -> object:
        body = json.dumps({"q": text}).encode()
        connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())["translatedText"]

    return ask


def _at_once(port: int, lines: Sequence[str]) -> None:
    waiting = iter(lines)
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(lambda _: list(map(_client(port), waiting)), range(CLIENTS)))


def _measure(translator: Translator, port: int, pid: int, lines: list[str], requests: int) -> None:
    def megabytes() -> float:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) / 256

    rounds = [
        (_seconds(translator.translate, lines), _seconds(_at_once, port, lines)) for _ in range(3)
    ]
    bulk, served = (len(lines) / min(each) for each in zip(*rounds, strict=True))
    print(f"{CLIENTS} clients: {served:.0f} sentences/s, {served / bulk:.0%} of {bulk:.0f} in bulk")
    ask = _client(port)
    waits = [
        (_seconds(translator.translate, [each]), _seconds(ask, each)) for each in lines[:_ALONE]
    ]
    own, more = (
        1000 * statistics.median(each) for each in zip(*((a, b - a) for a, b in waits), strict=True)
    )
    print(f"one sentence: {more:.1f} ms more than {own:.1f}")
    with ThreadPoolExecutor(1) as thread:
        long, waited = thread.submit(_client(port), "\n".join(lines)[:100_000]), list[float]()
        while not long.done():
            waited.append(_seconds(ask, lines[len(waited) % len(lines)]))
    print(f"beside a long document: {1000 * statistics.median(waited):.0f} ms")
    short = sorted(lines, key=len)[: len(lines) // 10]
    for done in range(1, 5):
        _at_once(port, (short * requests)[: requests // 4])
        print(f"after {done * requests // 4:,} short requests: {megabytes():.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.serving", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    args = parser.parse_args()
    torch.set_num_threads(1)  # another core is for the clients
    with tempfile.TemporaryDirectory() as scratch:
        words = ["serve", str(args.model), "--port=0", "--threads=1", f"--corrections={scratch}/c"]
        with subprocess.Popen(
            [sys.executable, "-m", "bow_fairseq", *words], stderr=subprocess.PIPE, text=True
        ) as service:
            try:
                assert service.stderr
                (port,) = re.findall(r":(\d+)/ ", service.stderr.readline())
                lines = list(read_lines(args.sources))
                _measure(Translator.load(args.model), int(port), service.pid, lines, args.requests)
            finally:
                service.kill()


if __name__ == "__main__":
    main()
