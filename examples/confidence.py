"""How well `confidence` and `omitted` find a model's bad translations, given references."""

import argparse
import math
import re
from pathlib import Path
from statistics import correlation

from sacrebleu import CHRF

from bow_fairseq import Translator
from bow_fairseq.errors import UserError, message_of
from bow_fairseq.formats.pairs import read_pairs


def report(model: Path, files: list[Path]) -> str:
    pairs = [pair for pair in read_pairs(files) if all(side.strip() for side in pair)]
    results = Translator.load(model).analyse(source for source, _ in pairs)
    if len(results) < 2:
        raise UserError(f"{files[0]} needs at least two pairs with text on both sides")
    if all(result.confidence is None for result in results):
        raise UserError(f"{model} has no bag predictor, and so no confidence")
    chrf = CHRF()
    quality, named, right = [], 0, 0
    for result, (_, reference) in zip(results, pairs, strict=True):
        quality.append(chrf.sentence_score(result.text, [reference]).score)
        words = set(re.findall(r"\w+", reference.casefold()))
        named += len(result.omitted or ())
        right += sum(word.casefold() in words for word in result.omitted or ())
    signals = {
        "score": [result.score for result in results],
        "e^score": [math.exp(result.score) for result in results],
        "confidence": [result.confidence or 0.0 for result in results],
    }
    if any(len(set(values)) == 1 for values in (quality, *signals.values())):
        raise UserError("all sentences score alike; do they differ, and do the sources come first?")
    lines = [
        f"Pearson correlation of {name} with sentence chrF: {correlation(values, quality):.3f}"
        for name, values in signals.items()
    ]
    return "\n".join([*lines, f"The reference has {right:,} of the {named:,} words in omitted"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.confidence", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("files", type=Path, nargs="+", help="SRC TGT, or a TSV")
    args = parser.parse_args()
    try:
        print(report(args.model, args.files))
    except (UserError, OSError) as error:
        raise SystemExit(message_of(error)) from None


if __name__ == "__main__":
    main()
