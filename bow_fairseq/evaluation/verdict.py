"""Every figure that `bow-fairseq score` gives for a set of systems."""

from dataclasses import asdict
from typing import Any

from .literals_kept import shares_kept
from .metrics import Bleu, Chrf, Metric
from .outputs import Outputs
from .word_use import WordUse, bag_of, closest_reference

_WORD_COLUMNS = {
    "bag precision": "bag_precision",
    "bag recall": "bag_recall",
    "omitted": "omitted",
    "repeated": "repeated",
}


class Verdict:
    """`rows` has a dictionary of figures for each system; the first is the others' baseline."""

    def __init__(self, outputs: Outputs, lowercase: bool = False, tokenizer: str = "") -> None:
        self.outputs = outputs
        references = outputs.references
        bleu = Bleu(references, lowercase, tokenizer)
        self.tokens = bleu.tokens
        self.rows: list[dict[str, Any]] = [{"system": name} for name, _ in outputs.systems]
        self._add_metric("bleu", bleu)
        self.sentence_chrf = self._add_metric("chrf", Chrf(references, lowercase))
        self.closest: list[list[int]] = []  # for each system and sentence, a reference's index
        self._add_word_use()
        if outputs.sources:
            for row, (_, lines) in zip(self.rows, outputs.systems, strict=True):
                row["literals"] = shares_kept(outputs.sources, lines, references)

    def _add_metric(self, key: str, metric: Metric) -> list[list[float]]:
        """Fill in the rows, and return each system's sentence scores."""
        score = metric.from_sums
        statistics = [metric.counts(lines) for _, lines in self.outputs.systems]
        for row, counts in zip(self.rows, statistics, strict=True):
            row[key] = metric.from_counts(counts)
            row[f"{key}_signature"] = metric.signature
        if len(self.rows) > 1:
            from .significance import paired_bootstrap  # numpy would double a lone system's time

            for row, result in zip(self.rows, paired_bootstrap(statistics, score), strict=True):
                row[f"{key}_interval"], row[f"{key}_p"] = result
        return [[score(counts) for counts in system] for system in statistics]

    def _add_word_use(self) -> None:
        wanted = [
            [bag_of(self.tokens(text)) for text in texts]
            for texts in zip(*self.outputs.references, strict=True)
        ]
        for row, (_, lines) in zip(self.rows, self.outputs.systems, strict=True):
            bags = [bag_of(self.tokens(line)) for line in lines]
            closest = list(map(closest_reference, bags, wanted))
            references = (options[i] for options, i in zip(wanted, closest, strict=True))
            row.update(asdict(WordUse.of(zip(bags, references, strict=True))))
            self.closest.append(closest)

    def table(self) -> list[list[str]]:
        """A header and a row for each system, as text."""

        def metric_cell(row: dict[str, Any], key: str) -> str:
            cell = f"{row[key]:.2f}"
            if interval := row.get(f"{key}_interval"):
                cell += " [{:.1f}, {:.1f}]".format(*interval)
            return cell + (f" p={p:.3f}" if (p := row.get(f"{key}_p")) else "")

        return [["system", "BLEU", "chrF", *_WORD_COLUMNS]] + [
            [row["system"], metric_cell(row, "bleu"), metric_cell(row, "chrf")]
            + [f"{row[key]:.1f}%" for key in _WORD_COLUMNS.values()]
            for row in self.rows
        ]

    def notes(self) -> list[str]:
        first = self.rows[0]
        notes = [f"BLEU|{first['bleu_signature']}", f"chrF2|{first['chrf_signature']}"]
        for row in self.rows:
            if kinds := row.get("literals"):
                shares = (f"{k} {v['kept']:.1f}% of {v['count']:,}" for k, v in kinds.items())
                notes.append(f"Literals kept by {row['system']}: {', '.join(shares)}")
        if len(self.rows) > 1:
            notes.append(
                "[95% interval]; p by paired bootstrap resampling against the first system"
            )
        return notes
