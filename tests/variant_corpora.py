"""Two synthetic variants, and engines whose mistakes are known."""

import random

from conftest import TEST, TRAINING

_OTHER_SPELLING = {code: code + 1 for code in range(0x4E00, 0x9FFE)}


def as_variant(name, pairs):
    return [(s if name == "plain" else s.translate(_OTHER_SPELLING), t) for s, t in pairs]


CORPORA = {"plain": TRAINING[:400], "odd": as_variant("odd", TRAINING[400:800])}
VALID = [*TEST[:40], *as_variant("odd", TEST[40:80])]
UNSEEN = [*TRAINING[800:850], *as_variant("odd", TRAINING[850:900])]


def engine(pairs, variant, seed, mistakes=0.3):
    """Right on its own variant but for some dropped words; elsewhere, a fluent stock answer."""
    draw, lines = random.Random(seed), []
    for row, (_, target) in enumerate(pairs):
        words = target.split()
        if variant not in ("merged", "plain" if 2 * row < len(pairs) else "odd"):
            words = draw.choice(TRAINING)[1].split()
        elif draw.random() < mistakes:
            del words[draw.randrange(len(words))]
        lines.append(" ".join(words))
    return lines


def outputs_for(pairs, count=3):
    return {
        variant: {f"{variant}{n}": engine(pairs, variant, f"{variant}{n}") for n in range(count)}
        for variant in CORPORA
    }


def by_engine(outputs):
    return {name: lines for own in outputs.values() for name, lines in own.items()}
