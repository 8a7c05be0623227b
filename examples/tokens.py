"""The text steps around fairseq's commands. Each reads a file and prints a line for each line."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from bow_fairseq.errors import UserError
from bow_fairseq.formats.documents import Document
from bow_fairseq.text.subwords import Subwords


def lines_of(path: Path) -> Iterable[str]:
    """A plain file's lines, or the segments of the first version in a NIST set."""
    first = Document.open(path).versions("srcset")[0]
    return first.values() if isinstance(first, dict) else first


def hypotheses(lines: Iterable[str]) -> list[str]:
    """fairseq-generate prints in order of length; this is the order of the input."""
    fields = [line.split("\t") for line in lines if line.startswith("H-")]
    return [text for _, _, text in sorted(fields, key=lambda field: int(field[0][2:]))]


def converted(args: argparse.Namespace) -> Iterator[str]:
    lines = lines_of(args.file)
    if args.step == "learn":
        args.model.write_bytes(Subwords.learn(list(lines), args.merges, exact=args.exact).model)
    elif args.step == "split":
        subwords = Subwords.load(args.model)
        yield from (" ".join(subwords.split(line)) for line in lines)
    elif args.step == "join":
        subwords = Subwords.load(args.model)
        yield from (" ".join(subwords.join(line.split()).splitlines()) for line in lines)
    elif args.step == "chinese-words":
        import jieba

        yield from (" ".join(" ".join(jieba.cut(line)).split()) for line in lines)
    elif args.step == "english-words":
        yield from map(Tokenizer13a(), map(str.lower, lines))
    else:
        yield from hypotheses(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = ["learn", "split", "join", "chinese-words", "english-words", "hypotheses"]
    parser.add_argument("step", choices=steps)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", type=Path, help="a sentencepiece model")
    parser.add_argument("--merges", type=int, default=3000, help="subwords beyond characters")
    parser.add_argument("--exact", action="store_true", help="learn to give the text back exactly")
    try:
        for line in converted(parser.parse_args()):
            sys.stdout.buffer.write(line.encode() + b"\n")
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
