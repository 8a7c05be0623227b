"""How much of the damage that is put into a corpus `check` finds, and how much else it flags."""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from bow_fairseq.formats.corpus import Corpus
from bow_fairseq.formats.pairs import read_pairs
from bow_fairseq.formats.reading import Reading
from bow_fairseq.training.checks.findings import Reason
from bow_fairseq.training.checks.inspection import inspect

Pair = tuple[str, str]

_SHARE = 0.005  # of the pairs, for each kind
_SLIPPED = 0.03


def damaged(pairs: list[Pair], foreign: Sequence[str]) -> dict[int, str]:
    """Damage `pairs` in place, and return the kind at each place."""
    draw, clean = random.Random(1), list(pairs)
    changes: dict[str, Callable[[str, str], Pair]] = {
        "mismatched": lambda source, _: (source, draw.choice(clean)[1]),
        "untranslated": lambda source, _: (source, source),
        "swapped": lambda source, target: (target, source),
        "other language": lambda source, _: (source, draw.choice(foreign)),
        "misread": lambda *sides: (_misread(sides[0]), _misread(sides[1])),
        "literal changed": lambda source, target: (
            source,
            re.sub(r"%s|\d\d+", "987", target, count=1),
        ),
        "duplicate": lambda *_: draw.choice(clean[:100]),
    }
    first, last = len(pairs) // 2, len(pairs) // 2 + int(_SLIPPED * len(pairs))
    pairs[first:last] = [(clean[at][0], clean[at - 2][1]) for at in range(first, last)]
    kinds, counts = dict.fromkeys(range(first, last), "slipped"), Counter[str]()
    for at in draw.sample(range(100, len(pairs)), len(pairs) - 100):
        kind = draw.choice(list(changes))
        if at not in kinds and counts[kind] < _SHARE * len(pairs):
            pairs[at] = changes[kind](*clean[at])
            if pairs[at] != clean[at]:
                kinds[at] = kind
                counts[kind] += 1
    return kinds


def _misread(text: str) -> str:
    return text.encode().decode("cp1252", "replace")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.damage", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="SRC TGT, or a TSV")
    parser.add_argument("--foreign", type=Path, required=True, help="lines in a third language")
    args = parser.parse_args()
    pairs = list(read_pairs(args.files))
    kinds = damaged(pairs, [line for line, _ in read_pairs([args.foreign] * 2)])
    with tempfile.TemporaryDirectory() as scratch:
        corpus, start = Corpus.of(pairs, Reading(), Path(scratch)), time.perf_counter()
        findings = inspect(corpus)
    print(f"{len(pairs):,} pairs in {time.perf_counter() - start:.1f} s", *findings.slips, sep="\n")
    found = Counter(kind for at, kind in kinds.items() if at in findings.suspects)
    for kind, count in Counter(kinds.values()).items():
        print(f"{kind}: {100 * found[kind] / count:.1f}% of {count:,} found")
    rest = {at: each for at, each in findings.suspects.items() if at not in kinds}
    others = Counter(each.reason.value for each in rest.values() if each.reason != Reason.DUPLICATE)
    print(
        f"all: {100 * found.total() / len(kinds):.1f}% found\n"
        f"the rest: {100 * others.total() / (len(pairs) - len(kinds)):.2f}% flagged, "
        f"{sum(each.sure for each in rest.values())} as sure; {dict(others)}"
    )


if __name__ == "__main__":
    main()
