"""The grid's table, with paired tests, and its plot."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bow_fairseq.evaluation.metrics import Bleu, Chrf, Metric
from bow_fairseq.evaluation.significance import paired_bootstrap
from bow_fairseq.evaluation.word_use import WordUse, bag_of

from .runs import Run


@dataclass(frozen=True)
class Row:
    """One setting at one budget, over its seeds."""

    name: str
    minutes: float | None
    core_minutes: float  # that it took
    valid_bleu: float
    bleu: list[float]  # for each seed, on the test split if there is one
    chrf: float
    length: float  # in BLEU's tokens, over the references'
    words: WordUse
    p_value: float | None  # against the first setting at this budget


def rows_of(runs: Sequence[Run], lowercase: bool) -> list[Row]:
    corpus = runs[0].corpus
    judged = corpus.held_out[-1]
    references = {split: [corpus.sides(split)[1]] for split in corpus.held_out}
    valid, bleu = (Bleu(references[split], lowercase) for split in ("valid", judged))
    chrf = Chrf(references[judged], lowercase)
    grid: dict[float | None, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        grid[run.budget][run.name].append(run)

    def mean(metric: Metric, seeds: list[Run], split: str) -> float:
        return statistics.mean(metric.score(run.output(split)) for run in seeds)

    def bags(lines: Sequence[str]) -> list[Counter[str]]:
        return [bag_of(bleu.tokens(line)) for line in lines]

    wanted = bags(references[judged][0])
    rows = []
    for minutes, settings in grid.items():
        counts = [
            np.array([bleu.counts(run.output(judged)) for run in seeds])
            for seeds in settings.values()
        ]
        # A sentence is drawn with all of its seeds' translations: they are not independent.
        tests = paired_bootstrap([each.sum(0).tolist() for each in counts], bleu.from_sums)
        for (name, seeds), each, test in zip(settings.items(), counts, tests, strict=True):
            seconds = statistics.mean(
                json.loads(run.record.read_text())["seconds"] for run in seeds
            )
            by_seed = [bleu.from_sums(sums) for sums in each.sum(1).tolist()]
            figures = mean(valid, seeds, "valid"), by_seed, mean(chrf, seeds, judged)
            written, expected = each.sum((0, 1))[:2]
            words = WordUse.of(
                pair for run in seeds for pair in zip(bags(run.output(judged)), wanted, strict=True)
            )
            spent = seconds * seeds[0].threads / 60
            rows.append(
                Row(name, minutes, spent, *figures, written / expected, words, test.p_value)
            )
    return rows


def table(rows: Sequence[Row], judged: str) -> str:
    tested = judged != "valid"
    header = ["setting", "minutes", "core-minutes", *["valid BLEU"] * tested, f"{judged} BLEU"]
    header += ["by seed", "chrF", "p", "length", "bag recall", "omitted", "repeated"]
    lines = [header, ["---"] * len(header)]
    for row in rows:
        cells = [
            row.name.replace("|", "\\|"),
            f"{row.minutes:g}" if row.minutes else "",
            f"{row.core_minutes:.1f}",
            *[f"{row.valid_bleu:.2f}"] * tested,
            f"{statistics.mean(row.bleu):.2f}",
            ", ".join(f"{score:.2f}" for score in row.bleu),
            f"{row.chrf:.2f}",
            f"{row.p_value:.3f}" if row.p_value else "",
            f"{row.length:.3f}",
            *(f"{x:.1f}" for x in (row.words.bag_recall, row.words.omitted, row.words.repeated)),
        ]
        lines.append(cells)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def plot(rows: Sequence[Row], judged: str, path: Path) -> None:
    """A line through each setting's means, and a dot for each seed."""
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    for name in dict.fromkeys(row.name for row in rows):
        own = sorted((row for row in rows if row.name == name), key=lambda row: row.core_minutes)
        means = [(row.core_minutes, statistics.mean(row.bleu)) for row in own]
        (line,) = axes.plot(*zip(*means, strict=True), "o-", label=name.replace("$", r"\$"))
        seeds = [(row.core_minutes, score) for row in own for score in row.bleu]
        axes.plot(*zip(*seeds, strict=True), ".", color=line.get_color(), alpha=0.5)
    axes.set(xlabel="core-minutes of training", ylabel=f"{judged} BLEU")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)
