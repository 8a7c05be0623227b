"""Judge every way of using two variant corpora, cut from a text that has two source versions.

DATA holds SPLIT.NAME.gz for train, valid and test, aligned line by line. Each variant gets its
own training lines; validation and test lines take their source from either, at random.
"""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from sacrebleu import BLEU

from bow_fairseq import Translator, fit_selector, train_system
from bow_fairseq.errors import UserError
from bow_fairseq.evaluation.outputs import Outputs
from bow_fairseq.evaluation.verdict import Verdict
from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.storage.headers import write_json
from bow_fairseq.variants import MERGED_NAME

Pairs = list[tuple[str, str]]
SHARED = 0.04  # of each variant is in the other too; the paper's corpora share 4.8%


def cut(data: Path, names: Sequence[str], target: str) -> dict[str, Pairs]:
    """The two variants, `valid` and `test`."""
    draw = random.Random(1)
    corpora: dict[str, Pairs] = {name: [] for name in (*names, "valid", "test")}
    for split in ("train", "valid", "test"):
        files = ([data / f"{split}.{side}.gz" for side in (name, target)] for name in names)
        for versions in zip(*map(read_pairs, files), strict=True):
            both = split == "train" and draw.random() < SHARED / 2
            for side in (0, 1) if both else (draw.randrange(2),):
                corpora[names[side] if split == "train" else split].append(versions[side])
    return corpora


def write(pairs: Pairs, prefix: Path) -> list[Path]:
    paths = [prefix.with_name(f"{prefix.name}.{side}") for side in ("src", "tgt")]
    for path, lines in zip(paths, zip(*pairs, strict=True), strict=True):
        path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return paths


def translated(model: Path, pairs: Pairs, kept: Path) -> tuple[list[str], list[float]]:
    if not kept.exists() or kept.stat().st_mtime < (model / "config.json").stat().st_mtime:
        found = Translator.load(model).analyse([source for source, _ in pairs], explained=False)
        write_json([[each.text for each in found], [each.score for each in found]], kept)
    lines, scores = json.loads(kept.read_text())
    return lines, scores


def oracle(outputs: Sequence[Sequence[str]], references: Sequence[str]) -> list[str]:
    bleu = BLEU(effective_order=True)
    return [
        max(dict.fromkeys(texts), key=lambda text: bleu.sentence_score(text, [reference]).score)
        for reference, *texts in zip(references, *outputs, strict=True)
    ]


def compare(args: argparse.Namespace) -> None:
    corpora = cut(args.data, args.sources, args.target)
    args.out.mkdir(parents=True, exist_ok=True)
    files = {name: write(pairs, args.out / name) for name, pairs in corpora.items()}
    variants = {name: corpora[name] for name in args.sources}
    whole = train_system(
        {name: files[name] for name in variants}, files["valid"], args.out / "system",
        engines=args.engines, minutes=args.minutes, epochs=args.epochs, seed=args.seed,
    )  # fmt: skip
    texts: dict[str, dict[str, list[str]]] = {"valid": {}, "test": {}}
    scores: dict[str, dict[str, list[float]]] = {"valid": {}, "test": {}}
    for split in texts:
        for name in whole.engines:
            model, kept = args.out / "system" / "engines" / name, args.out / f"{split}.{name}.json"
            texts[split][name], scores[split][name] = translated(model, corpora[split], kept)

    sources, references = map(list, zip(*corpora["test"], strict=True))
    engines = {
        variant: {e.name: texts["valid"][e.name] for e in whole.tuning.engines if e.variant == n}
        for n, variant in enumerate(variants)
    }
    apart = fit_selector(variants, corpora["valid"], engines, own_scores=scores["valid"])
    pooled = fit_selector(
        {"all": [pair for pairs in variants.values() for pair in pairs]},
        corpora["valid"],
        {"all": {name: texts["valid"][name] for name in apart.engines}},
    )
    outputs = {name: texts["test"][name] for name in apart.engines}

    def by(rule: str) -> list[str]:
        decisions = apart.select(sources, outputs, rule=rule, own_scores=scores["test"])
        return [decision.text for decision in decisions]

    rows = {f"engine {name}": lines for name, lines in outputs.items()}
    rows["engine on the merged corpora"] = texts["test"][MERGED_NAME]
    decisions = apart.select(sources, outputs, rule="paper", explained=True)
    for variant, own in engines.items():
        winners = (each.details["variants"].get(variant, {}).get("winner") for each in decisions)
        chosen = [outputs[winner or next(iter(own))][row] for row, winner in enumerate(winners)]
        rows[f"hypothesis selection in {variant}"] = chosen
    rows["variant selection (`paper`)"] = by("paper")
    rows["the same with Akiba's fallback (`akiba`)"] = by("akiba")
    rows["merged-corpus selector"] = [d.text for d in pooled.select(sources, outputs, rule="paper")]
    rows["plain consensus (`consensus`)"] = by("consensus")
    rows["routing (`routed`)"] = by("routed")
    rows["our default (`weighted`)"] = default = by("weighted")
    rows["oracle"] = oracle(list(outputs.values()), references)
    rows["our default with the merged engine too: twice the time"] = [
        each.text for each in whole.select(sources, texts["test"], own_scores=scores["test"])
    ]
    print(table(rows, default, references), end="")


def table(rows: dict[str, list[str]], default: list[str], references: list[str]) -> str:
    """The first row is the engine that is best on validation data."""
    first, second = (
        Verdict(Outputs([*baseline, *rows.items()], [references])).rows[len(baseline) :]
        for baseline in ([], [("default", default)])
    )
    lines = [["", "BLEU", "chrF", "p against the first", "p against our default"], ["---"] * 5]
    for row, again in zip(first, second, strict=True):
        tests = (f"{p:.3f}" if p and p < 1 else "" for p in (row["bleu_p"], again["bleu_p"]))
        lines.append([row["system"], f"{row['bleu']:.2f}", f"{row['chrf']:.2f}", *tests])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.variants", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA")
    add("--sources", nargs=2, required=True, metavar="NAME")
    add("--target", required=True, metavar="NAME")
    add("--out", type=Path, required=True, help="the same command resumes")
    add("--minutes", type=float, help="for `variants train`")
    add("--epochs", type=int)
    add("--engines", type=int, default=3)
    add("--seed", type=int, default=1)
    try:
        compare(parser.parse_args())
    except (UserError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
