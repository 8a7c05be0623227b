"""The commands and their flags."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .. import __version__


def _number(kind: Callable[[str], float], above: float, most: float = 10**9) -> Any:
    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not above < value <= most:
            whole = "whole " if kind is int else ""
            raise ArgumentTypeError(f"expected a {whole}number above {above}, up to {most:,}")
        return value

    return parse


def _parser() -> ArgumentParser:
    reading = ArgumentParser(add_help=False)
    reading.add_argument("--encoding", default="utf-8", help="of the text read (default: utf-8)")
    computing = ArgumentParser(add_help=False)
    computing.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    computing.add_argument(
        "--threads", type=_number(int, 0, 1024), metavar="N", help="(default: all cores)"
    )
    parser = ArgumentParser(
        prog="bow-fairseq", description="Train a translator from raw text, use it and judge it."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *parents: ArgumentParser, **more: Any) -> Any:
        return commands.add_parser(
            name, help=summary, description=summary, parents=parents, **more
        ).add_argument

    add = command("demo", "train, translate and score on a synthetic corpus", computing)
    add("--out", type=Path, metavar="DIR", help="keep the corpus, model and pages here")

    add = command(
        "train",
        "make a model folder from parallel text; run it again to resume",
        reading,
        computing,
        epilog="Flags after -- go to fairseq-train, and win over the chosen ones.",
    )
    pair = {"type": Path, "nargs": "+", "metavar": "FILE"}
    add("--train", required=True, help="SRC TGT, or one TSV; plain or .gz", **pair)
    add("--valid", help="likewise (default: held out from --train)", **pair)
    add("--out", type=Path, required=True, metavar="MODEL", help="the folder to make")
    add("--minutes", type=_number(float, 0), metavar="N", help="time for the whole command")
    add("--epochs", type=_number(int, 0), metavar="N", help="(default: from the corpus's size)")
    add("--seed", type=_number(int, -1), default=1, metavar="N", help="(default: 1)")
    add("--no-bag", action="store_true", help="train without the bag of words")
    add("--init", type=Path, metavar="MODEL", help="fine-tune this model")

    add = command("translate", "write one translation for each line", reading, computing)
    add("model", type=Path, metavar="MODEL")
    add("-i", "--input", type=Path, default="-", metavar="FILE", help="(default: standard input)")
    add("-o", "--output", type=Path, default="-", metavar="FILE", help="(default: standard output)")
    add("--beam", type=_number(int, 0), default=5, metavar="N", help="(default: 5)")
    add(
        "--nbest", type=_number(int, 0), default=1, metavar="N", help="N alternatives, between tabs"
    )
    add("--fast", action="store_true", help="int8 and a shortlist of words: nearly exact")
    add("--json", action="store_true", help="a JSON object a line: scores, alignment and bags")
    add("--html", type=Path, metavar="FILE", help="also picture attention and bags on a page")

    add = command("score", "judge translations against references", reading)
    add("hypotheses", type=Path, nargs="+", metavar="HYP", help="the first is the baseline")
    add("--ref", type=Path, nargs="+", action="extend", required=True, help="text or NIST sets")
    add("--source", type=Path, metavar="SRC", help="shown on the page")
    add("--lowercase", action="store_true", help="ignore case")
    add("--tokenize", choices=["13a", "zh", "char", "intl", "none"], help="(default: by script)")
    add("--json", action="store_true", help="print a list with an object for each system")
    add("--html", type=Path, metavar="FILE", help="also write a page with marked sentences")

    add = command("export", "make a model folder from fairseq-train's checkpoints")
    add("checkpoints", type=Path, nargs="+", metavar="CHECKPOINT", help="several are averaged")
    add("--data", type=Path, required=True, metavar="BIN", help="fairseq-preprocess's folder")
    add(
        "--subwords",
        type=Path,
        nargs=2,
        metavar=("SRC_SPM", "TGT_SPM"),
        help="sentencepiece models",
    )
    add("--out", type=Path, required=True, metavar="MODEL", help="the folder to make")
    return parser


def parse(words: Sequence[str]) -> Namespace:
    ours, theirs = list(words), []
    if ours[:1] == ["train"] and "--" in ours:
        ours, theirs = ours[: ours.index("--")], ours[ours.index("--") + 1 :]
    parser = _parser()
    args = parser.parse_args(ours)
    args.fairseq_flags = theirs
    for flag in ("train", "valid"):
        if len(getattr(args, flag, None) or ()) > 2:
            parser.error(f"--{flag} takes SRC TGT, or one TSV file")
    return args
