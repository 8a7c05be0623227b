"""Choosing vocabulary, network and recipe from the corpus, the time and the hardware."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from ..model.config import USUAL_PRIOR, USUAL_REWARD, NetworkConfig
from ..model.hardware import matmul_rate
from ..model.precision import cpu_has_bfloat16
from ..text.scripts import count_unspaced

LONGEST_PAIR = 512  # tokens on a side; a batch always has room for one such pair
_CHARACTERS_A_TOKEN = 4  # of spaced text
_EFFICIENCY = 0.67  # the share of the matmul rate that training's products reach
_IN_FLOAT32 = 0.85  # of that, on a processor without bfloat16
_THREADS_EXPONENT = -0.2  # a large product gains more from threads than training does
_OVERHEAD = 1_800_000  # all other work for a token, as the multiply-adds that take as long
_WANTED_EPOCHS = 8  # a narrower network that gets this many beats a wider one that does not
_WANTED_SHARE = 0.25  # of the epochs that the corpus can use, if that is more
_MOST_NETWORKS = 4
_FOR_EACH_OF_SEVERAL = 2  # times the wanted epochs; with fewer, one wider network is as good
_SIZES_GIVEN_UP = 2  # below the largest that a corpus justifies, for the sake of more networks
_TIMED_EPOCHS = 10  # times those that the corpus can use
_VALIDATIONS = (3, 12)  # the fewest and the most in a run
_VALIDATION_SHARE = 0.05  # of the work
_VALIDATION_COST = 4  # of a token, in training tokens: all words are scored, and then searched
_BAG_WEIGHT = 0.1  # the prior was chosen with this; the rising weight does no better
_FINE_TUNING_EPOCHS = 10
_FINE_TUNING_DECAY = 0.05  # more would erase what the model knew

# Width, encoder and decoder layers, and the fewest target tokens that justify them.
_SIZES = (
    (128, 1, 1, 0),
    (160, 1, 1, 30_000),
    (192, 1, 1, 30_000),
    (256, 1, 1, 150_000),
    (320, 1, 1, 500_000),
    (384, 2, 1, 2_000_000),
    (512, 2, 2, 10_000_000),
)


@dataclass(frozen=True)
class Effort:
    """What a run can spend. None is no limit."""

    multiply_adds: float | None
    epochs: int | None


def rate_for_training(device: torch.device) -> float:
    """Multiply-adds a second, as an `Effort` counts them."""
    if device.type != "cpu":
        return matmul_rate(device)
    precision = 1 if cpu_has_bfloat16() else _IN_FLOAT32
    return matmul_rate(device) * precision * torch.get_num_threads() ** _THREADS_EXPONENT


def merges_for(sample: Sequence[str], pairs: int, effort: Effort) -> int:
    """Subwords beyond single characters, for a side of `pairs` lines like those of `sample`.

    Spaced text does best with nearly whole words. The characters of unspaced text mean
    something alone, and only a large corpus repays joining them.
    """
    unspaced = sum(map(count_unspaced, sample))
    spaced = (sum(map(len, sample)) - unspaced) / _CHARACTERS_A_TOKEN
    # Text that there is no time to read does not count.
    scale = min(pairs / len(sample), _readable_tokens(effort) / max(spaced + unspaced, 1))
    return min(32_000, max(100, round(12 * math.sqrt(scale * spaced) + scale * unspaced / 2000)))


def shared_merges(source: int, target: int) -> int:
    """For one set of subwords. Search scores them all, so they are as many as one side's."""
    return max(source, target)


@dataclass(frozen=True)
class CorpusSize:
    source_tokens: int
    target_tokens: int
    target_words: int  # in the vocabulary
    validation_tokens: int


@dataclass(frozen=True)
class Plan:
    network: NetworkConfig
    batch_tokens: int
    learning_rate: float
    validation_interval: int  # updates
    sampled_words: int
    weight_decay: float
    bag_weight: float  # its cap
    made_up_pairs: int = 0  # at the start of the training data
    networks: int = 1  # trained side by side, each by this plan

    @classmethod
    def choose(
        cls,
        corpus: CorpusSize,
        effort: Effort,
        init: NetworkConfig | None,
        copying: bool = False,
        memory: bool = False,
        lanes: int = 1,
    ) -> "Plan":
        """At most `lanes` networks share the `effort`."""
        fitting = [_network(*size) for *size, least in _SIZES if corpus.target_tokens >= least]
        usable = effort.epochs or usable_epochs(corpus)
        wanted = min(usable, max(_WANTED_EPOCHS, _WANTED_SHARE * usable))
        networks = 1
        if effort.multiply_adds:
            affordable = _affordable_epochs(fitting[-_SIZES_GIVEN_UP - 1 :][0], corpus, effort)
            networks = max(
                1, min(_MOST_NETWORKS, lanes, int(affordable / (_FOR_EACH_OF_SEVERAL * wanted)))
            )
            effort = replace(effort, multiply_adds=effort.multiply_adds / networks)
        quick = [size for size in fitting if _affordable_epochs(size, corpus, effort) >= wanted]
        largest = (quick or fitting[:1])[-1]
        network = init or replace(
            largest, share_all_embeddings=copying, bow_copy=copying, bow_memory=memory
        )

        epochs = min(_affordable_epochs(network, corpus, effort), most_epochs(corpus, effort))
        tokens_seen = epochs * _epoch_tokens(corpus)
        batch_tokens = min(8000, max(LONGEST_PAIR + 1, round(0.7 * math.sqrt(tokens_seen))))
        updates = tokens_seen / batch_tokens
        fewest, most = _VALIDATIONS
        validations = (
            _VALIDATION_SHARE * tokens_seen / (_VALIDATION_COST * corpus.validation_tokens)
        )
        # Text that is seen again and again gets memorised.
        dropout = round(min(0.4, 0.085 * math.log2(max(epochs / 2, 1))), 2)
        rate = 0.005 * (128 / network.decoder_hidden_size) ** 0.25
        if init:  # a few pairs, seen again and again at the full rate, undo what it knew
            rate *= min(1, _FINE_TUNING_EPOCHS / epochs) / 4
        return cls(
            replace(network, dropout=dropout, bow_reward=USUAL_REWARD),
            batch_tokens,
            round(rate, 6),
            min(5000, max(20, round(updates / min(most, max(fewest, validations))))),
            sample_size_for(corpus.target_words),
            # Decay is a clock: a weight forgets over 1 / (rate x decay) updates.
            _FINE_TUNING_DECAY if init else round(min(0.3, 3.5 / (rate * updates)), 4),
            _BAG_WEIGHT,
            networks=networks,
        )


def usable_epochs(corpus: CorpusSize) -> int:
    return min(60, max(10, round(20_000 / math.sqrt(corpus.target_tokens))))


def most_epochs(corpus: CorpusSize, effort: Effort) -> int:
    """The epochs asked for, or as many as a corpus of this size can use. Minutes are there to
    be used, so with them the limit only keeps a tiny corpus from taking hours."""
    return effort.epochs or usable_epochs(corpus) * (_TIMED_EPOCHS if effort.multiply_adds else 1)


def most_validation_tokens(effort: Effort) -> float:
    """So many that the fewest validations keep to their share of a short run."""
    return _VALIDATION_SHARE * _readable_tokens(effort) / (_VALIDATION_COST * _VALIDATIONS[0])


def _readable_tokens(effort: Effort) -> float:
    """By the smallest network."""
    cost = _training_cost(_network(128, 1, 1), 1000, 1)
    return _EFFICIENCY * (effort.multiply_adds or math.inf) / cost


def _network(width: int, encoder_layers: int, decoder_layers: int) -> NetworkConfig:
    sizes = width, width, encoder_layers, width, width, decoder_layers
    return NetworkConfig(*sizes, attention="lexical", bow_predictor=True, bow_prior=USUAL_PRIOR)


def sample_size_for(target_words: int) -> int:
    return max(700, target_words // 10)


def _epoch_tokens(corpus: CorpusSize) -> int:
    return max(corpus.source_tokens, corpus.target_tokens)  # as fairseq counts a batch


def _training_cost(network: NetworkConfig, words: int, source_ratio: float) -> float:
    """Multiply-adds for each target token, forwards and backwards."""
    encoder = (16 * network.encoder_layers + 2) * network.encoder_hidden_size**2
    decoder = (8 * network.decoder_layers + 2) * network.decoder_hidden_size**2
    return _OVERHEAD + 3 * (source_ratio * encoder + decoder + words * network.decoder_embed_dim)


def _affordable_epochs(network: NetworkConfig, corpus: CorpusSize, effort: Effort) -> float:
    if effort.multiply_adds is None:
        return math.inf
    # The batch's own words come on top of the sample, and the predictor scores them again.
    scored = min(corpus.target_words, 2 * sample_size_for(corpus.target_words))
    cost = _training_cost(network, scored, corpus.source_tokens / corpus.target_tokens)
    return _EFFICIENCY * effort.multiply_adds / (cost * corpus.target_tokens)
