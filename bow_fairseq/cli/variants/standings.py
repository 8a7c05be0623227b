"""What a new selector found on the development set."""

from ...variants import RULES
from ...variants.evidence import MERGED
from ...variants.fitting import WITHOUT_MERGED
from ...variants.tuning import Tuning
from ..columns import as_columns


def standings(tuning: Tuning) -> str:
    rows = [[f"engine {engine.name}", f"{engine.bleu:.2f}"] for engine in tuning.engines]
    rules = [rule for rule in (*RULES, WITHOUT_MERGED) if rule in tuning.bleu]
    rows += [[f"rule {rule}", f"{tuning.bleu[rule]:.2f}"] for rule in rules]
    lines = [as_columns([["validation", "BLEU"], *rows]), ""]
    if tuning.weights[RULES[0]] is None:
        lines.append("Weighing gains nothing here, so the best engine for each source is used.")
    if merged := [engine for engine in tuning.engines if engine.variant == MERGED]:
        together, apart = merged[0].bleu, tuning.bleu[WITHOUT_MERGED]
        figures = f"{together:.2f} from {merged[0].name}, {apart:.2f} from the variants' engines"
        if together > apart:
            lines.append(f"Merging wins: {figures}.")
            lines.append("Your time is better spent on one model, trained on all of the corpora.")
        else:
            lines.append(f"Keeping the variants apart wins: {figures}.")
    return "\n".join(lines).rstrip()
