"""Equations 1 to 14 of Ma et al. (2018), one sentence and one position at a time."""

import torch

from bow_fairseq.model.config import NetworkConfig
from bow_fairseq.model.network import Network

PAD, EOS, UNK = 1, 2, 3
CONFIGS = {
    "paper": NetworkConfig(6, 8, 3, 5, 8, 2, 0.0, "tanh", "context"),
    "tied": NetworkConfig(8, 8, 3, 8, 8, 2, 0.0, bow_predictor=True),
    "lexical": NetworkConfig(6, 8, 2, 8, 8, 1, 0.0, "lexical", bow_predictor=True),
    "prior": NetworkConfig(8, 8, 1, 8, 8, 1, 0.0, "lexical", bow_predictor=True, bow_prior=0.5),
    "shared": NetworkConfig(
        8,
        8,
        1,
        8,
        8,
        1,
        0.0,
        "lexical",
        bow_predictor=True,
        bow_prior=0.5,
        share_all_embeddings=True,
    ),
    "copying": NetworkConfig(8, 6, 1, 8, 8, 1, 0.0, "lexical", "tied", True, 0.5, 0.0, True, True),
    "remembering": NetworkConfig(8, 6, 1, 8, 8, 1, 0.0, bow_memory=True),
    "every bag": NetworkConfig(
        8, 6, 1, 8, 8, 1, 0.0, "lexical", "tied", True, 0.5, 0.0, True, True, True
    ),
    "deeper decoder of another width": NetworkConfig(6, 7, 1, 5, 9, 2, 0.0),
}


def random_network(config, words=23, seed=0):
    torch.manual_seed(seed)
    network = Network(config, words, words).double().eval()
    for parameter in network.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return network


def padded(rows):
    width = max(map(len, rows))
    return torch.tensor([row + [PAD] * (width - len(row)) for row in rows])


def _lstm(layer, inputs, h, c, suffix=""):
    w_x, w_h, b_x, b_h = (
        getattr(layer, f"{name}_l0{suffix}")
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    outputs = []
    for x in inputs:
        i, f, g, o = (w_x @ x + b_x + w_h @ h + b_h).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        outputs.append(h)
    return outputs, h, c


def _normalised(x, norm):
    return (x - x.mean()) / (x.var(unbiased=False) + 1e-5).sqrt() * norm.weight + norm.bias


def encode(network, source):
    config, encoder = network.config, network.encoder
    states = [encoder.embedding.weight[x] * config.encoder_embed_dim**0.5 for x in source]
    zero = torch.zeros(config.encoder_hidden_size, dtype=torch.float64)
    finals = []
    for layer in encoder.layers:
        forwards, h1, c1 = _lstm(layer, states, zero, zero)  # eq. 1
        backwards, h2, c2 = _lstm(layer, states[::-1], zero, zero, "_reverse")  # eq. 2
        states = [f + b for f, b in zip(forwards, backwards[::-1], strict=True)]  # eq. 3
        finals.append((h1 + h2, c1 + c2))
    if config.attention == "lexical":
        states = [_normalised(h, encoder.norm) for h in states]
    return states, finals


def word_scores(network, source, target):
    return [scores for scores, *_ in _decode(network, source, target)]


def voted_scores(network, source, target):
    """With every bag's say in them."""
    voted = []
    for step, (scores, pointed, features, attention) in enumerate(_decode(network, source, target)):
        odds = list((scores + prior(network, source)).exp())
        for word, score in zip(source, pointed, strict=False):
            odds[word] = odds[word] + (score.exp() if word > UNK else 0)
        if network.config.bow_memory:
            odds = _with_neighbours(
                network, odds, source, [EOS, *target[:step]], features, attention
            )
        voted.append(torch.stack(odds).log())
    return voted


def neighbours_of(source):
    """Made-up ones: each token's word, rank, decile, support and source position."""
    rows = [[7, 7, UNK, 9, 7, EOS], [source[0], 4, EOS], [20, 8, EOS]][: len(source)]
    return [
        [word, rank, (word + len(source)) % 10, (word + place) % 3, place % len(source)]
        for rank, row in enumerate(rows)
        for place, word in enumerate(row)
    ]


def neighbours(network, sources):
    """As a network is given them."""
    if not network.config.bow_memory:
        return None
    rows = list(map(neighbours_of, sources))
    table = [row + [[PAD] * 5] * (max(map(len, rows)) - len(row)) for row in rows]
    return torch.tensor(table, device=network.length_ratio.device)


def _with_neighbours(network, odds, source, written, features, attention):
    own, tokens = network.neighbour_weights, neighbours_of(source)
    table = 4 * own.table.view(19, 3, 2, 4)
    gate = own.gate.view(2, -1) / (len(features) + 1) ** 0.25
    opening, offset = gate[:, :-1] @ features + gate[:, -1]
    more = [0] * len(odds)
    for place, (word, rank, decile, support, position) in enumerate(tokens):
        before = [EOS, *(each[0] for each in tokens[:place])]
        echo = max(
            n for n in range(4) if n == 0 or len(before) >= n and before[-n:] == written[-n:]
        )
        weights = (table[rank] + table[6 + decile] + table[16 + support])[
            :, int(word in written), echo
        ]
        looked_at = weights[2] * attention[position] * (support == 2)
        odds[word] = odds[word] * ((weights[0] + looked_at) * 2 * opening.sigmoid()).exp()
        more[word] = more[word] + (weights[1] + looked_at + offset).exp()
    return [own + added for own, added in zip(odds, more, strict=True)]


def _decode(network, source, target):
    """For each position, the word scores, the pointer's, the features and the attention."""
    config, decoder = network.config, network.decoder
    states, finals = encode(network, source)
    width = config.decoder_hidden_size
    zero = torch.zeros(config.encoder_hidden_size, dtype=torch.float64)
    starts = ([(zero, zero)] * config.decoder_layers + finals)[-config.decoder_layers :]
    previous = [EOS, *target[:-1]]
    queries = [decoder.embedding.weight[y] * config.decoder_embed_dim**0.5 for y in previous]
    for layer, (h, c) in zip(decoder.layers, starts, strict=True):
        queries, _, _ = _lstm(layer, queries, decoder.bridge(h), decoder.bridge(c))  # eq. 4
    values = states
    if config.attention == "lexical":
        encoder = network.encoder
        queries = [_normalised(q, decoder.query_norm) for q in queries]
        words = [encoder.embedding.weight[x] * config.encoder_embed_dim**0.5 for x in source]
        values = [h + encoder.shortcut(x) for h, x in zip(states, words, strict=True)]
    scores = []
    for q in queries:
        g = torch.stack([q @ decoder.attention.key.weight @ h for h in states])
        g = g.tanh() if config.attention == "tanh" else g / width**0.5  # eq. 7
        alpha = g.exp() / g.exp().sum()  # eq. 6
        v = sum(a * h for a, h in zip(alpha, values, strict=True))  # eq. 5
        if config.readout == "context":
            s = decoder.generator.weight @ v + decoder.output_bias  # eq. 9
        else:
            v = decoder.readout.weight @ torch.cat([v, q]) + decoder.readout.bias
            v = _normalised(v, decoder.readout_norm)
            s = decoder.embedding.weight @ v + decoder.output_bias
        keys = map(network.pointer_key, values) if config.bow_copy else []
        scores.append((s, [v @ key / len(v) ** 0.5 for key in keys], v, alpha))
    return scores


def predicted_bag(network, source):
    predictor = network.predictor
    scores = [
        network.decoder.embedding.weight.detach() @ predictor.projection(h)
        for h in encode(network, source)[0]
    ]
    return (torch.stack(scores).max(0).values + predictor.bias).sigmoid()


def prior(network, source):
    if not network.config.bow_prior:
        return 0
    added = network.config.bow_prior * predicted_bag(network, source).log()
    return torch.cat([torch.zeros(4), added[4:]])


def losses(network, source, target, smoothing):
    """The smoothed word loss, l1, l2, and the predictor's loss."""
    scores = word_scores(network, source, target)
    smoothed = l1 = predictor = 0
    for s, y in zip(voted_scores(network, source, target), target, strict=True):
        log_p = (s.exp() / s.exp().sum()).log()  # eq. 8
        l1 = l1 - log_p[y]  # eq. 11
        others = log_p.sum() - log_p[y]
        smoothed = smoothed - (1 - smoothing) * log_p[y] - smoothing * others / (len(s) - 1)
    p_bag = 1 / (1 + (-sum(scores)).exp())  # eq. 10
    bag = set(target) - {EOS, UNK}
    l2 = -sum(p_bag[word].log() for word in bag)  # eq. 12
    if network.predictor:
        chances = enumerate(predicted_bag(network, source))
        predictor = -sum((p if word in bag else 1 - p).log() for word, p in chances)
    return smoothed, l1, l2, predictor
