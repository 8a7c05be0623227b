"""Looking inside finished translations: attention between words, and the bags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..model.bag import Bags, bag_scores
from ..model.network import Started
from ..storage.model_folder import Model
from ..symbols import EOS, PAD
from ..text.invisible import visible_places
from ..text.slots import SLOTS
from ..text.tokenizer import Word
from .keeping import Attempt
from .results import Part

LIKELY = 0.1  # a predicted word is listed from this probability on, or if it was used


class Searched(NamedTuple):
    attempt: Attempt
    spans: Sequence[tuple[int, int]]  # of its source tokens
    said: Sequence[str]  # the literals in its translation, in their order there


def explain(
    model: Model, sentences: Sequence[Searched], started: Started, target: Tensor
) -> list[Part]:
    """Run the decoder over its own output `target`, so that search need track nothing."""
    decoder, symbols = model.network.decoder, model.target.vocabulary.symbols
    previous = torch.cat([torch.full_like(target[:, :1], EOS), target[:, :-1]], 1)
    features, attention = decoder(previous, started.attended, started.state)
    bags = Bags.of(target)

    def listed(rows: Tensor, words: Tensor, values: Tensor) -> list[dict[str, float]]:
        each: list[dict[str, float]] = [{} for _ in sentences]
        entries = zip(values.tolist(), rows.tolist(), words.tolist(), strict=True)
        for value, sentence, word in sorted(entries, reverse=True):
            each[sentence][symbols[word]] = round(value, 4)
        return each

    scores = bag_scores(features, decoder.output_weight, decoder.output_bias, target, bags)
    owners, words = bags.members.nonzero()[:, 0], bags.words[bags.members]
    output_bags = listed(owners, words, scores[bags.members].sigmoid())
    predicted_bags = None
    if started.votes.predicted is not None:
        probabilities = started.votes.predicted.sigmoid()
        shown = probabilities >= LIKELY
        shown[owners, words] = True
        rows, words = shown.nonzero(as_tuple=True)
        predicted_bags = listed(rows, words, probabilities[shown])

    parts = []
    for i, (row, weights) in enumerate(zip(target.tolist(), attention.cpu().numpy(), strict=True)):
        tokens = [symbols[index] for index in row if index not in (EOS, PAD)]
        attempt, spans, said = sentences[i]
        read, text = attempt.tokens, attempt.sentence.text
        reading, writing = model.source.words(read), model.target.words(tokens)
        places = [*visible_places(text, model.source.word_breaks), len(text)]
        spans = [(places[a], places[b - 1] + 1 if b > a else places[a]) for a, b in spans]
        starts = [word.tokens.start for word in reading]
        by_source_word = np.add.reduceat(weights[:, : len(read)], starts, axis=1)
        parts.append(
            Part(
                _filled(reading, [literal.text for literal in attempt.placed]),
                _filled(writing, said),
                [by_source_word[word.tokens].mean(0).tolist() for word in writing],
                output_bags[i],
                predicted_bags[i] if predicted_bags else None,
                [_span_of(spans[word.tokens], text) for word in reading],
            )
        )
    return parts


def _filled(words: Sequence[Word], literals: Sequence[str]) -> list[str]:
    waiting = iter(literals)
    return [next(waiting, word.text) if word.text in SLOTS else word.text for word in words]


def _span_of(tokens: Sequence[tuple[int, int]], text: str) -> tuple[int, int]:
    start, end = tokens[0][0], tokens[-1][1]
    return end - len(text[start:end].lstrip()), end
