"""`bow-fairseq check`."""

from argparse import Namespace
from collections import Counter
from typing import Any

from ..files.reading import STANDARD_STREAM
from ..training.checks.findings import Findings, Suspect
from ..training.checks.inspection import inspect
from .files import guard, json_line, opening_corpora, say

_PRINTED, _PICTURED = 5, 300  # for each reason
_LONGEST_QUOTE = 60


def run(args: Namespace) -> None:
    with opening_corpora(args.encoding, args.languages) as corpus_of:
        train, valid = corpus_of(args.train), corpus_of(args.valid or ())
        guard([args.html, STANDARD_STREAM], [*train.paths, *valid.paths])
        findings = inspect(train, valid, say=say)
    if args.html:
        from ..evaluation.pages import write_page

        write_page(args.html, "check.jinja", findings=findings, shown=_first(findings, _PICTURED))
    print(json_line(_as_json(findings)) if args.json else _as_text(findings))


def _first(findings: Findings, count: int) -> list[Suspect]:
    """Of each reason, the sure ones before the others."""
    seen, kept = Counter[str](), []
    for each in sorted(findings.suspects.values(), key=lambda each: not each.sure):
        seen[each.reason] += 1
        kept += [each] * (seen[each.reason] <= count)
    return kept


def _as_json(findings: Findings) -> dict[str, Any]:
    return {
        "pairs": findings.pairs,
        "slips": [each._asdict() for each in findings.slips],
        "suspects": [each._asdict() for each in findings.suspects.values()],
    }


def _as_text(findings: Findings) -> str:
    lines = [
        f"{findings.pairs:,} pairs: {len(findings.suspects):,} suspect, of which `train` leaves "
        f"out {len(findings.surely_bad()):,} as surely bad",
        *map(str, findings.slips),
    ]
    shown = _first(findings, _PRINTED)
    for reason, count in findings.counts.items():
        lines.append(f"\n{reason}: {count:,}")
        lines += [_as_line(each) for each in shown if each.reason == reason]
    return "\n".join(lines)


def _as_line(suspect: Suspect) -> str:
    sides = suspect.source, suspect.target
    quotes = [repr(text[:_LONGEST_QUOTE] + "…" * (len(text) > _LONGEST_QUOTE)) for text in sides]
    return "  ".join(["", f"{suspect.file}:{suspect.line}", *quotes, suspect.detail]).rstrip()
