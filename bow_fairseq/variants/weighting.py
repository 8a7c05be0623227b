"""Weights for choosing among candidates, fitted to the expected BLEU of the choices."""

from typing import NamedTuple

import numpy as np

PENALTY = 0.3  # on squared weights, in units of each feature's spread; divided by the sentences
_CROSS_VALIDATION_FOLDS = 5


class Choices(NamedTuple):
    features: np.ndarray  # (sentences, candidates, features)
    allowed: np.ndarray  # (sentences, candidates); at least one for each sentence

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return np.where(self.allowed, self.features @ weights, -np.inf)

    def probabilities(self, weights: np.ndarray) -> np.ndarray:
        scores = self.scores(weights)
        shares = np.exp(scores - scores.max(1, keepdims=True))
        return shares / shares.sum(1, keepdims=True)

    def take(self, rows: np.ndarray) -> "Choices":
        return Choices(self.features[rows], self.allowed[rows])


def _log_bleu(sums: np.ndarray) -> tuple[float, np.ndarray]:
    """A smoothed log BLEU of sacreBLEU's summed statistics, and its gradient."""
    (length, wanted), matches, totals = sums[:2] + 1, sums[2:6] + 1, sums[6:] + 1
    short = length < wanted
    value = np.log(matches / totals).mean() + short * (1 - wanted / length)
    brevity = short * np.array([wanted / length**2, -1 / length])
    return value, np.concatenate([brevity, 0.25 / matches, -0.25 / totals])


def fit_weights(
    choices: Choices, statistics: np.ndarray, prior: np.ndarray | float = 0.0
) -> np.ndarray:
    """`statistics` (sentences, candidates, 10) are sacreBLEU's. Weights are drawn to `prior`."""
    from scipy.optimize import minimize

    features, even = choices.features, choices.probabilities(np.zeros(choices.features.shape[2]))
    centred = features - np.einsum("sc,scf->sf", even, features)[:, None]
    spread = np.sqrt(np.einsum("sc,scf->f", even, centred**2) / len(features))
    unit = np.where(spread > 1e-6, 1 / spread.clip(1e-2), 0)
    penalty = PENALTY / len(features)

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        shares = choices.probabilities(prior + steps * unit)
        value, slopes = _log_bleu(np.einsum("sc,scn->n", shares, statistics))
        gains = statistics @ slopes
        gains -= (shares * gains).sum(1, keepdims=True)
        gradient = np.einsum("sc,scf->f", shares * gains, features) * unit
        return penalty * steps @ steps - value, 2 * penalty * steps - gradient

    return prior + minimize(loss, np.zeros(len(unit)), jac=True, method="L-BFGS-B").x * unit


def cross_validated_choices(choices: Choices, statistics: np.ndarray) -> np.ndarray:
    """Each sentence's choice, by weights that were fitted without it."""
    chosen = choices.allowed.argmax(1)
    folds = np.arange(len(chosen)) % _CROSS_VALIDATION_FOLDS
    for fold in np.unique(folds) if len(chosen) > 1 else ():
        weights = fit_weights(choices.take(folds != fold), statistics[folds != fold])
        chosen[folds == fold] = choices.take(folds == fold).scores(weights).argmax(1)
    return chosen
