"""What a user is told of a finished model."""

from collections.abc import Iterator

from .choosing import Candidate, Judge

_SAMPLES = 3
_LONGEST_SAMPLE = 150  # characters
_TOO_WEAK = 5.0, 30.0  # BLEU and chrF; either may be enough, by the language
_TOO_SHORT = 0.8  # of the references' length
_SETTLED = 0.5  # of the epochs that a corpus can use


def scores_of(candidate: Candidate, judge: Judge) -> dict[str, float]:
    metrics = {"validation_bleu": judge.bleu, "validation_chrf": judge.chrf}
    return {name: round(metric.score(candidate.texts), 2) for name, metric in metrics.items()}


def verdict(
    kept: Candidate, scores: dict[str, float], judge: Judge, share_of_epochs: float
) -> Iterator[str]:
    bleu, chrf = scores.values()
    origin = f", from the best {kept.averaged} checkpoint(s) averaged" if kept.averaged else ""
    yield f"Validation BLEU {bleu} and chrF {chrf} (greedy){origin}"
    rows = list(zip(judge.sources, kept.texts, judge.references, strict=True))
    for row in rows[:: -(-len(rows) // _SAMPLES)]:
        named = zip(("source", "model", "reference"), row, strict=True)
        yield "\n".join(f"{name:>11}: {_printable(text)}" for name, text in named)
    if bleu < _TOO_WEAK[0] and chrf < _TOO_WEAK[1]:
        yield "This model is too weak to use: most of its sentences will be wrong"
    if (length := sum(map(len, kept.texts)) / sum(map(len, judge.references))) < _TOO_SHORT:
        yield f"Its greedy translations have only {length:.0%} of the references' length"
    if share_of_epochs < _SETTLED:
        yield "More time would help most: it has not read its corpus often enough"
    else:
        yield "More data would help most; more time would add little"


def _printable(text: str) -> str:
    shown = "".join(each if each.isprintable() else " " for each in text[:_LONGEST_SAMPLE])
    return shown + "…" * (len(text) > _LONGEST_SAMPLE)
