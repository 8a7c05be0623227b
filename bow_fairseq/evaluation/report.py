"""The page of `score --html`: the table, and the sentences that differ most."""

from collections import Counter
from pathlib import Path
from typing import Any

from .metrics import as_seen
from .pages import write_page
from .verdict import Verdict
from .word_use import bag_of

SENTENCES_SHOWN = 50


def write_report(verdict: Verdict, path: Path) -> None:
    by_sentence = list(zip(*verdict.sentence_chrf, strict=True))
    compared = len(verdict.rows) > 1
    gaps = [max(scores) - min(scores) if compared else 100 - scores[0] for scores in by_sentence]
    chosen = sorted(range(len(gaps)), key=lambda i: -gaps[i])[:SENTENCES_SHOWN]
    write_page(
        path,
        "score.jinja",
        table=verdict.table(),
        notes=verdict.notes(),
        compared=compared,
        sentences=[_sentence(verdict, i) for i in chosen],
    )


def _sentence(verdict: Verdict, index: int) -> dict[str, Any]:
    outputs = verdict.outputs
    systems = []
    for system, (name, lines) in enumerate(outputs.systems):
        hypothesis = as_seen(lines[index])
        reference = as_seen(outputs.references[verdict.closest[system][index]][index])
        systems.append(
            {
                "name": name,
                "chrf": verdict.sentence_chrf[system][index],
                "hypothesis": unmatched_spans(verdict, hypothesis, reference),
                "reference": unmatched_spans(verdict, reference, hypothesis),
            }
        )
    source = outputs.sources[index] if outputs.sources else None
    return {"line": index + 1, "source": source, "systems": systems}


def unmatched_spans(verdict: Verdict, text: str, other: str) -> list[tuple[str, bool]]:
    """`text` in spans, each with whether it is a word that has no match in `other`."""
    available: Counter[str] = bag_of(verdict.tokens(other))
    spans, done, position = [], 0, 0
    for token in verdict.tokens(text):
        start = text.find(token, position)
        if start < 0 or not bag_of([token]):
            continue
        position = start + len(token)
        available[token.casefold()] -= 1
        if available[token.casefold()] < 0:
            spans += [(text[done:start], False), (token, True)]
            done = position
    return [*spans, (text[done:], False)]
