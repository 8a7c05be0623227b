"""The commands and their flags."""

import math
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .. import __version__
from ..variants import ALIGNERS, MERGED_NAME, RULES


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


class _Once(Action):
    """argparse would keep the last value, and drop the others without a word."""

    def __call__(self, parser: Any, args: Namespace, values: Any, flag: str | None = None) -> None:
        if vars(args).setdefault("given", {}).setdefault(self.dest, str(values)) != str(values):
            parser.error(f"{flag} is given twice; give it once")
        setattr(args, self.dest, values)


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _Once)


_PAIR: dict[str, Any] = {"type": Path, "nargs": "+", "action": "append", "metavar": "FILE"}
_THREADS: dict[str, Any] = {
    "type": _number(int, 0, 1024),
    "metavar": "N",
    "help": "(default: all cores)",
}


def _reading() -> ArgumentParser:
    flags = _Parser(add_help=False)
    flags.add_argument("--encoding", default="utf-8", help="of the text read (default: utf-8)")
    return flags


def _pairing() -> ArgumentParser:
    flags = _reading()
    flags.add_argument(
        "--languages",
        nargs=2,
        metavar=("SRC", "TGT"),
        help="tags such as en and pt-BR, where a file does not say",
    )
    return flags


def _computing() -> ArgumentParser:
    flags = _Parser(add_help=False)
    flags.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    flags.add_argument("--threads", **_THREADS)
    return flags


def _add_budget(add: Callable[..., Any]) -> None:
    add("--minutes", type=_number(float, 0), metavar="N", help="time for the whole command")
    add("--epochs", type=_number(int, 0), metavar="N", help="(default: from the corpus's size)")
    add("--seed", type=_number(int, -1), default=1, metavar="N", help="(default: 1)")


def _add_translator(add: Callable[..., Any]) -> None:
    add("model", type=Path, metavar="MODEL", help="or a SYSTEM from `variants train`")
    add("--rule", choices=RULES, help=f"for a SYSTEM (default: {RULES[0]})")
    add("--memory", help="past translations, which outrank the corpus; repeat it for more", **_PAIR)
    add("--glossary", type=Path, metavar="FILE", help="terms and their translations")
    add("--no-memory", action="store_true", help="do not use the corpus that the model keeps")
    add("--fast", action="store_true", help="int8 and a shortlist of words: nearly exact")


def _parser() -> ArgumentParser:
    reading, computing = _pairing(), _computing()
    parser: ArgumentParser = _Parser(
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

    add = command("check", "find the pairs of a corpus that are likely to be wrong", reading)
    add("--train", required=True, help="SRC TGT, or one file of pairs; repeat it for more", **_PAIR)
    add("--valid", help="likewise, to find those that are also in training", **_PAIR)
    add("--json", action="store_true", help="print one object with every suspect")
    add("--html", type=Path, metavar="FILE", help="also write a page of the suspects")

    add = command(
        "train",
        "make a model folder from parallel text; run it again to resume",
        reading,
        computing,
        epilog="Flags after -- go to fairseq-train, and win over the chosen ones.",
    )
    add("--train", required=True, help="SRC TGT, or one TSV or CSV; repeat it for more", **_PAIR)
    add("--valid", help="likewise (default: held out from --train)", **_PAIR)
    add("--out", type=Path, required=True, metavar="MODEL", help="the folder to make")
    _add_budget(add)
    add("--monolingual", type=Path, metavar="FILE", help="more text in the target language")
    add("--no-bag", action="store_true", help="train without the bag of words")
    add("--init", type=Path, metavar="MODEL", help="fine-tune this model")
    add("--no-memory", action="store_true", help="keep no sentences in the model, and use none")

    add = command(
        "translate",
        "translate lines of text, or a PO, XLIFF, subtitle, Markdown or HTML file",
        reading,
        computing,
    )
    _add_translator(add)
    add("-i", "--input", type=Path, default="-", metavar="FILE", help="(default: standard input)")
    add("-o", "--output", type=Path, default="-", metavar="FILE", help="(default: standard output)")
    add("--beam", type=_number(int, 0), default=5, metavar="N", help="(default: 5)")
    add(
        "--lenpen", type=float, metavar="X", help="more gives longer translations (default: fitted)"
    )
    add(
        "--nbest", type=_number(int, 0), default=1, metavar="N", help="N alternatives, between tabs"
    )
    add("--json", action="store_true", help="a JSON object a line: scores, alignment and bags")
    add("--html", type=Path, metavar="FILE", help="also picture attention and bags on a page")

    add = command("serve", "answer LibreTranslate's clients, and show a page", reading, computing)
    _add_translator(add)
    add("--host", default="127.0.0.1", help="any but a loopback address needs a key")
    add("--port", type=_number(int, -1, 65535), default=5000, metavar="N", help="(default: 5000)")
    add("--api-key", metavar="KEY", help="better given in BOW_FAIRSEQ_API_KEY, which no one sees")
    add("--corrections", type=Path, metavar="FILE", help="(default: MODEL.corrections.jsonl)")

    add = command("score", "judge translations against references", _reading())
    add("hypotheses", type=Path, nargs="+", metavar="HYP", help="the first is the baseline")
    add("--ref", type=Path, nargs="+", action="extend", required=True, help="text or NIST sets")
    add("--source", type=Path, metavar="SRC", help="to count the literals kept, and for the page")
    add("--lowercase", action="store_true", help="ignore case")
    add("--tokenize", choices=["13a", "zh", "char", "intl", "none"], help="(default: by script)")
    add("--json", action="store_true", help="print a list with an object for each system")
    add("--html", type=Path, metavar="FILE", help="also write a page with marked sentences")

    add = command("export", "make a model to share, or one from fairseq-train's checkpoints")
    add(
        "checkpoints", type=Path, nargs="+", metavar="MODEL|CHECKPOINT",
        help="several checkpoints are averaged",
    )  # fmt: skip
    add("--with-memory", action="store_true", help="include the sentences that the MODEL keeps")
    add("--data", type=Path, metavar="BIN", help="for checkpoints: fairseq-preprocess's folder")
    add(
        "--subwords",
        type=Path,
        nargs=2,
        metavar=("SRC_SPM", "TGT_SPM"),
        help="sentencepiece models",
    )
    add("--out", type=Path, required=True, metavar="MODEL", help="the folder or FILE.zip to make")

    summary = "get one better translation out of engines trained on variant corpora"
    _add_variants(commands.add_parser("variants", help=summary, description=summary))
    return parser


def _add_variants(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    corpora = _Parser(add_help=False)
    corpora.add_argument(
        "--variant", nargs="+", action="append", required=True, metavar=("NAME", "FILE"),
        help="NAME SRC TGT, or NAME TSV; once for each corpus",
    )  # fmt: skip

    def command(name: str, summary: str, *parents: ArgumentParser) -> Any:
        own = commands.add_parser(
            name,
            help=summary,
            description=summary,
            parents=[_pairing() if parents else _reading(), *parents],
        )
        own.set_defaults(command=f"variants.{name}")
        return own.add_argument

    add = command("compare", "say how the corpora differ", corpora)
    add("--json", action="store_true", help="print one JSON object")

    held_out = "SRC TGT, or one TSV: unseen text, like that to be translated"
    aligner = {"choices": ALIGNERS, "default": ALIGNERS[0], "help": "(default: %(default)s)"}
    add = command("train", "train engines and their selector; resumes", corpora, _computing())
    add("--valid", required=True, help=held_out, **_PAIR)
    add("--out", type=Path, required=True, metavar="SYSTEM", help="the folder to make")
    add("--engines", type=_number(int, 0), default=3, metavar="M", help="a variant (default: 3)")
    _add_budget(add)
    add("--no-merged", action="store_true", help="train no engine on the merged corpora")
    add("--aligner", **aligner)

    add = command("fit", "fit a selector to the outputs of any engines", corpora)
    add("--valid", required=True, help=held_out, **_PAIR)
    add(
        "--engine", nargs=3, action="append", required=True,
        metavar=("VARIANT", "ENGINE", "VALID_HYP"),
        help=f"VARIANT is `{MERGED_NAME}` for an engine that learned from them all",
    )  # fmt: skip
    add("--out", type=Path, required=True, metavar="SELECTOR", help="the folder to make")
    add("--aligner", **aligner)
    add("--threads", **_THREADS)

    add = command("select", "choose one engine's translation for each line")
    add("selector", type=Path, metavar="SELECTOR")
    add("-i", "--input", type=Path, required=True, metavar="SRC")
    add("--engine", nargs=2, action="append", required=True, metavar=("ENGINE", "HYP"))
    add("-o", "--output", type=Path, default="-", metavar="FILE", help="(default: standard output)")
    add("--rule", choices=RULES, default=RULES[0], help="(default: %(default)s)")
    add("--json", action="store_true", help="a JSON object a line, which explains its decision")


def parse(words: Sequence[str]) -> Namespace:
    ours, theirs = list(words), []
    if ours[:1] == ["train"] and "--" in ours:
        ours, theirs = ours[: ours.index("--")], ours[ours.index("--") + 1 :]
    parser = _parser()
    args = parser.parse_args(ours)
    args.fairseq_flags = theirs
    for flag in ("train", "valid", "memory"):
        if any(len(paths) > 2 for paths in getattr(args, flag, None) or ()):
            parser.error(f"--{flag} takes SRC TGT, or one TSV file; repeat it for each corpus")
    variants = getattr(args, "variant", [])
    for name, *paths in variants:
        if len(paths) not in (1, 2):
            parser.error("--variant takes NAME SRC TGT, or NAME TSV")
        if name not in paths and (Path(name).suffix or "/" in name) and Path(name).exists():
            parser.error(f"--variant takes a NAME first, and {name} is a file")
    args.variants = {name: list(map(Path, paths)) for name, *paths in variants}
    if len(args.variants) < len(variants):
        parser.error("two variants have one name; rename one")
    return args
