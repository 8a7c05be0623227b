"""What the bag loss and the predictor add to a step: too little for whole runs to show."""

import time
from collections.abc import Callable

import torch
from torch import Tensor

from bow_fairseq.allocator import manage_memory
from bow_fairseq.model.bag import Bags, bag_loss, bag_scores
from bow_fairseq.model.config import NetworkConfig
from bow_fairseq.model.network import Network
from bow_fairseq.model.objective import network_losses
from bow_fairseq.model.predictor import predictor_loss

from .jobs import Jobs


def _seconds(loss: Callable[[], Tensor]) -> float:
    times = []
    for _ in range(2):  # the first try makes the gradients that the second adds to
        start = time.perf_counter()
        loss().backward()
        times.append(time.perf_counter() - start)
    return min(times)


def shares_of_a_step(jobs: Jobs) -> dict[str, float]:
    """Percentages of a forward and backward pass in float32. Words are drawn evenly, which
    makes the bags as large as they get."""
    manage_memory()
    torch.set_num_threads(jobs.threads or torch.get_num_threads())
    corpus, width, depths = jobs.corpus, jobs.width, jobs.layers
    config = NetworkConfig(width, width, depths[0], width, width, depths[1], bow_predictor=True)
    network = Network(config, corpus.words, corpus.words)
    decoder, predictor = network.decoder, network.predictor
    assert predictor
    source, target = torch.randint(4, corpus.words, (2, corpus.batch, corpus.test_length))
    step = _seconds(lambda: network_losses(network, source, target, target, 0.0).total(1.0))
    with torch.no_grad():
        encoding = network.encoder(source)
        features, _ = decoder(target, *decoder.start(encoding))
    encoding.states.requires_grad_()
    weight, inputs = decoder.output_weight, features.requires_grad_()

    def predicting() -> Tensor:
        sample = predictor.sample(bags := Bags.of(target))
        return predictor_loss(predictor.some_words(encoding, weight, sample.words), sample, bags)

    def bagging() -> Tensor:
        bags = Bags.of(target)
        return bag_loss(bag_scores(inputs, weight, decoder.output_bias, target, bags), bags)

    parts = {"the bag loss": bagging, "the predictor": predicting}
    return {name: 100 * _seconds(loss) / step for name, loss in parts.items()}
