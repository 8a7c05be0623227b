"""The learning-curve picture."""

import json
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from ..files.writing import replacing

_PANELS = (
    ("nll_loss", "word loss (bits a token)"),
    ("bow_loss", "bag loss (bits a token)"),
    ("bleu", "validation BLEU (greedy)"),
)


def draw_learning_curve(history: Path, picture: Path) -> None:
    entries = []
    for line in history.read_text().splitlines() if history.exists() else []:
        with suppress(ValueError):  # a line that a kill cut short
            entries.append(json.loads(line))
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, len(_PANELS)), _PANELS, strict=True):
        for split, style in (("train", "C0-"), ("valid", "C1o-")):
            # After a resume, the later figure for an update is the one that counts.
            points = {e["num_updates"]: e[key] for e in entries if e["split"] == split and key in e}
            if points:
                axes.plot(*zip(*sorted(points.items()), strict=True), style, label=split, ms=4)
        axes.set(title=title, xlabel="updates")
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
        if len(axes.lines) > 1:
            axes.legend()
    with replacing(picture) as draft:
        figure.savefig(draft, format="png", dpi=100)
