"""Looking inside finished translations: attention between words, and the bags."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..core.bag import Bags, bag_scores
from ..symbols import EOS, PAD
from .model_folder import Model
from .translation import Part

LIKELY = 0.1  # a predicted word is listed from this probability on, or if it was used


@torch.no_grad()
def explain(
    model: Model, source_tokens: Sequence[list[str]], source: Tensor, target: Tensor
) -> list[Part]:
    """Run the network over its own output `target`, so that search need track nothing."""
    network, symbols = model.network, model.target.vocabulary.symbols
    decoder = network.decoder
    previous = torch.cat([torch.full_like(target[:, :1], EOS), target[:, :-1]], 1)
    encoding = network.encoder(source)
    features, attention = decoder(previous, *decoder.start(encoding))
    bags = Bags.of(target)

    def listed(sentences: Tensor, words: Tensor, values: Tensor) -> list[dict[str, float]]:
        each: list[dict[str, float]] = [{} for _ in source_tokens]
        entries = zip(values.tolist(), sentences.tolist(), words.tolist(), strict=True)
        for value, sentence, word in sorted(entries, reverse=True):
            each[sentence][symbols[word]] = round(value, 4)
        return each

    scores = bag_scores(features, decoder.output_weight, decoder.output_bias, target, bags)
    output_bags = listed(bags.sentences, bags.words, scores.sigmoid())
    predicted_bags = None
    if network.predictor:
        probabilities = network.predictor.all_words(encoding, decoder.output_weight).sigmoid()
        shown = probabilities >= LIKELY
        shown[bags.sentences, bags.words] = True
        sentences, words = shown.nonzero(as_tuple=True)
        predicted_bags = listed(sentences, words, probabilities[shown])

    parts = []
    for i, (row, weights) in enumerate(zip(target.tolist(), attention.cpu().numpy(), strict=True)):
        tokens = [symbols[index] for index in row if index not in (EOS, PAD)]
        reading, writing = model.source.words(source_tokens[i]), model.target.words(tokens)
        starts = [word.tokens.start for word in reading]
        by_source_word = np.add.reduceat(weights[:, : len(source_tokens[i])], starts, axis=1)
        parts.append(
            Part(
                [word.text for word in reading],
                [word.text for word in writing],
                [by_source_word[word.tokens].mean(0).tolist() for word in writing],
                output_bags[i],
                predicted_bags[i] if predicted_bags else None,
            )
        )
    return parts
