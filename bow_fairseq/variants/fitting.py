"""Fitting a selector: models from each variant's corpus, then its tuning on held-out text."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import UserError
from ..evaluation.metrics import Bleu
from . import ALIGNERS, MERGED_NAME
from .evidence import MERGED, ROUTING_PRIOR, Evidence, Models, batches
from .paper_rule import select_hypothesis
from .selector import Selector
from .sentences import Bitext, Words
from .tuning import Entrant, Tuning
from .variant import FOLDS, VariantModels, aligners_named
from .weighting import Choices, cross_validated_choices, fit_weights

Pairs = Iterable[tuple[str, str]]
MOST_ENGINES = 64
WITHOUT_MERGED = "weighted, without merged engines"


def fit_selector(
    corpora: Mapping[str, Pairs],
    valid: Pairs,
    outputs: Mapping[str, Mapping[str, Sequence[str]]],
    *,
    aligner: str = ALIGNERS[0],
    threads: int = 1,
    own_scores: Mapping[str, Sequence[float]] | None = None,
) -> Selector:
    """`outputs[variant][engine]` are that engine's translations of the sources in `valid`."""
    valid = list(valid)
    check_plan(dict.fromkeys(corpora, FOLDS), outputs, aligner)
    if not valid or any(len(e) != len(valid) for own in outputs.values() for e in own.values()):
        raise UserError("there must be validation pairs, and from each engine one line for each")
    words = Words(), Words()
    texts = {name: Bitext.of(pairs, *words) for name, pairs in corpora.items()}
    source, target = (side.sort() for side in words)  # their first order would spell the corpus
    texts = {name: text.renumbered(source, target) for name, text in texts.items()}
    check_plan({name: len(text) for name, text in texts.items()}, outputs, aligner)
    with ThreadPoolExecutor(threads) as pool:
        apply: Any = pool.map if min(threads, len(texts)) > 1 else map
        variants = list(apply(lambda text: VariantModels.train(text, aligner), texts.values()))
    return tune(Models(*words, variants), list(corpora), valid, outputs, own_scores)


def check_plan(
    pairs: Mapping[str, int], engines: Mapping[str, Collection[str]], aligner: str
) -> None:
    """Refuse, given each variant's number of pairs and its engines' names."""
    names = [name for own in engines.values() for name in own]
    if aligner not in ALIGNERS:
        raise UserError(f"there is no aligner {aligner!r}; use {' or '.join(ALIGNERS)}")
    aligners_named(aligner)  # its library may be missing
    if unknown := set(engines) - {*pairs, MERGED_NAME}:
        raise UserError(f"no variant is named {min(unknown)}; there are {', '.join(pairs)}")
    for variant, count in pairs.items():
        if not engines.get(variant):
            raise UserError(f"the variant {variant} has no engine; give one, or leave it out")
        if count < FOLDS:
            raise UserError(f"the variant {variant} has {count} usable pairs, and needs {FOLDS}")
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"two engines are named {twice[0]}; rename one")
    if not pairs or len(names) > MOST_ENGINES:
        raise UserError(f"a selector takes at least one variant and at most {MOST_ENGINES} engines")


class _Judge:
    """The development set's BLEU for any choice of an engine for each sentence."""

    def __init__(self, references: Sequence[str], outputs: Iterable[Sequence[str]]) -> None:
        self._metric = Bleu.for_ranking(references)
        each = [self._metric.counts(lines) for lines in outputs]
        self.statistics = np.array(each).swapaxes(0, 1)

    def bleu(self, chosen: Sequence[int] | np.ndarray | int) -> float:
        sums = self.statistics[np.arange(len(self.statistics)), chosen].sum(0)
        return self._metric.from_sums(sums.tolist())


def tune(
    models: Models,
    variants: list[str],
    valid: Sequence[tuple[str, str]],
    outputs: Mapping[str, Mapping[str, Sequence[str]]],
    own_scores: Mapping[str, Sequence[float]] | None = None,
) -> Selector:
    sources, references = zip(*valid, strict=True)
    lines = {name: each for own in outputs.values() for name, each in own.items()}
    places = {MERGED_NAME: MERGED} | {name: place for place, name in enumerate(variants)}
    origins = {name: places[variant] for variant, own in outputs.items() for name in own}
    judge = _Judge(references, lines.values())
    engines = [Entrant(name, origins[name], judge.bleu(i)) for i, name in enumerate(lines)]
    order = sorted(range(len(engines)), key=lambda i: (-engines[i].bleu, engines[i].name))
    engines, judge.statistics = [engines[i] for i in order], judge.statistics[:, order]

    own = [own_scores[each.name] if own_scores else [0.0] * len(valid) for each in engines]
    texts = zip(*(lines[each.name] for each in engines), strict=True)
    evidence = list(batches(models, zip(sources, texts, zip(*own, strict=True), strict=True)))
    members = [[i for i, e in enumerate(engines) if e.variant == v] for v in range(len(variants))]
    selected = [judge.bleu(_selections(evidence, *each)) for each in enumerate(members)]
    routing = fit_weights(
        models.routes(models.source_words.encode(sources)),
        judge.statistics[:, [own[0] for own in members]],
        np.array([ROUTING_PRIOR, *[0.0] * len(variants)]),
    )
    variant_order = sorted(range(len(variants)), key=lambda variant: -selected[variant])
    tuning = Tuning(variants, engines, variant_order, routing.tolist(), {}, {})
    selector = Selector(models, _with_weights(tuning, models, evidence, judge))
    for rule in ("consensus", "paper", "akiba"):
        decisions = (each for batch in evidence for each in selector.decide(batch, rule, False))
        chosen = [selector.engines.index(decision.engine) for decision in decisions]
        selector.tuning.bleu[rule] = judge.bleu(chosen)
    return selector


def _selections(evidence: Sequence[Evidence], variant: int, engines: list[int]) -> list[int]:
    """What hypothesis selection takes within one variant."""
    chosen = []
    for batch in evidence:
        present = np.broadcast_to(np.isin(range(batch.shape[1]), engines), batch.shape)
        rows = zip(batch.texts, batch.totals[variant], batch.meant(present), strict=True)
        for texts, scores, meant in rows:
            chosen.append(select_hypothesis(texts, scores, np.flatnonzero(meant).tolist()).engine)
    return chosen


def _with_weights(
    tuning: Tuning, models: Models, evidence: Sequence[Evidence], judge: _Judge
) -> Tuning:
    """Weights are kept only if, on sentences that they were not fitted to, they gain."""
    routes = [tuning.route(models, batch.sources) for batch in evidence]
    on_route = np.concatenate([tuning.on_route(each) for each in routes])
    presence = {"weighted": np.ones_like(on_route), "routed": on_route}
    if MERGED in tuning.variant_of:
        presence[WITHOUT_MERGED] = presence["weighted"] & (tuning.variant_of != MERGED)
    weights: dict[str, Sequence[float] | None] = {}
    bleu = {}
    for rule, present in presence.items():
        rows = np.split(present, np.cumsum([len(each) for each in routes[:-1]], dtype=int))
        parts = [
            batch.choices(here, tuning.variant_of, route)
            for batch, here, route in zip(evidence, rows, routes, strict=True)
        ]
        choices = Choices(*map(np.concatenate, zip(*parts, strict=True)))
        weighed = judge.bleu(cross_validated_choices(choices, judge.statistics))
        plain = judge.bleu((choices.allowed * (1 + on_route)).argmax(1))
        bleu[rule] = max(weighed, plain)
        if rule != WITHOUT_MERGED:
            gains = weighed > plain
            weights[rule] = fit_weights(choices, judge.statistics).tolist() if gains else None
    return replace(tuning, weights=weights, bleu=bleu)
