"""What a memory and a glossary are worth on some text, beside the closest match's translation."""

import argparse
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bow_fairseq import Translator
from bow_fairseq.evaluation.literals_kept import shares_kept
from bow_fairseq.evaluation.metrics import Bleu
from bow_fairseq.evaluation.significance import paired_bootstrap
from bow_fairseq.formats.pairs import read_pairs


def _terms_used(
    sources: Sequence[str], texts: Sequence[str], references: Sequence[str], glossary: Path
) -> float:
    """In percent, of those that the references use, in any case and inside any word."""
    used = [
        translation.lower() in text.lower()
        for term, translation in read_pairs([glossary])
        for source, text, reference in zip(sources, texts, references, strict=True)
        if translation.lower() in reference.lower()
        and re.search(rf"(?i)\b{re.escape(term)}\b", source)
    ]
    return 100 * statistics.mean(used)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.wording", description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="one for each seed")
    parser.add_argument("--test", type=Path, nargs="+", required=True, help="SRC TGT, or a TSV")
    parser.add_argument("--memory", type=Path, nargs="+", help="likewise")
    parser.add_argument("--glossary", type=Path)
    args = parser.parse_args()
    sources, references = zip(*read_pairs(args.test), strict=True)
    given: dict[str, Any] = {"memory": args.memory, "glossary": args.glossary}
    settings: dict[str, Any] = {"the model": {}} | {
        f"with the {k}": {k: v} for k, v in given.items() if v
    }
    outputs, repeated = defaultdict(list), 0
    for model in args.models:
        for name, options in settings.items():
            matching = name == ("with the memory" if args.memory else "the model")
            results = Translator.load(model, **options).analyse(sources, explained=matching)
            outputs[name].append([each.text for each in results])
            if matching:
                closest = [" ".join(m.translation for m in each.matches) for each in results]
                outputs["the closest match"].append(closest)
                repeated = sum(any(m.reused for m in each.matches) for each in results)
    bleu = Bleu([references])
    counts = [np.array(list(map(bleu.counts, own))).sum(0).tolist() for own in outputs.values()]
    print(f"{repeated} of {len(sources):,} lines have a sentence that is reused")
    for (name, own), test in zip(
        outputs.items(), paired_bootstrap(counts, bleu.from_sums), strict=True
    ):
        scores = [round(bleu.score(each), 2) for each in own]
        kept = {
            k: round(v["kept"], 1) for k, v in shares_kept(sources, own[0], [references]).items()
        }
        print(f"{name}: BLEU {statistics.mean(scores):.2f} {scores}, p {test.p_value}; kept {kept}")
        if args.glossary:
            used = (_terms_used(sources, each, references, args.glossary) for each in own)
            print(f"  terms used: {statistics.mean(used):.1f}%")


if __name__ == "__main__":
    main()
