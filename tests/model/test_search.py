from argparse import Namespace

import pytest
import torch
from fairseq.data import Dictionary
from fairseq.optim.adam import Adam
from fairseq.sequence_generator import SequenceGenerator
from hypothesis import given
from hypothesis import strategies as st
from reference import CONFIGS, EOS, padded, random_network
from torch.testing import assert_close

from bow_fairseq.model.ensemble import Ensemble
from bow_fairseq.model.search import SearchOptions, beam_search, best_extensions
from bow_fairseq.plugin.generator import Generator
from bow_fairseq.plugin.model import BowLstmModel
from bow_fairseq.plugin.optimizers import fused_step

SOURCES = [[5, 6, 7, 8, 9, 10, 11, EOS], [10, EOS], [4, 3, 4, EOS], [13, 20, EOS], [12, 11, 9, EOS]]
WORDS = 75  # two blocks and a remainder


def models(names):
    dictionary = Dictionary()
    for index in range(WORDS - 4):
        dictionary.add_symbol(f"w{index}")
    networks = [
        random_network(CONFIGS[name], WORDS, seed).float() for seed, name in enumerate(names)
    ]
    for network in networks:
        network.decoder.output_bias.data[EOS] += 2  # so that hypotheses end at various steps
    return [BowLstmModel(network, dictionary, dictionary) for network in networks], dictionary


@pytest.mark.parametrize("names", [["tied"], ["paper"], ["prior"], list(CONFIGS)])
@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ({"beam": 1}, {}),
        ({"beam": 10}, {}),
        ({"beam": 4, "lenpen": 0.5, "unkpen": -3.0}, {"len_penalty": 0.5, "unk_penalty": -3.0}),
        (
            {"beam": 3, "unnormalized": True, "min_len": 4},
            {"normalize_scores": False, "min_len": 4},
        ),
    ],
)
def test_search_returns_what_fairseqs_generator_returns(names, flags, keywords):
    ensemble, dictionary = models(names)
    source = padded(SOURCES)
    sample = {"net_input": {"src_tokens": source, "src_lengths": (source != 1).sum(1)}}
    theirs = SequenceGenerator(ensemble, dictionary, flags["beam"], max_len_b=9, **keywords)
    ours = Generator(ensemble, Namespace(**flags, max_len_b=9), lambda: None)
    for found, expected in zip(
        ours.generate(ensemble, sample), theirs.generate(ensemble, sample), strict=True
    ):
        assert [h["tokens"].tolist() for h in found] == [h["tokens"].tolist() for h in expected]
        for key in ("score", "positional_scores"):
            assert_close([h[key] for h in found], [h[key] for h in expected], atol=1e-4, rtol=0)


def test_result_and_length_limit_do_not_depend_on_the_batch():
    network = random_network(CONFIGS["tied"], WORDS)
    network.decoder.output_bias.data[EOS] = -50
    options = SearchOptions(beam=3)
    together = beam_search(Ensemble([network]), padded(SOURCES), options)
    for index, source in enumerate(SOURCES):
        alone = beam_search(Ensemble([network]), padded([source]), options)
        length = 2 * len(source) + 20 + 1
        assert alone.lengths[0].tolist() == together.lengths[index].tolist() == [length] * 3
        assert alone.tokens[0].tolist() == together.tokens[index, :, :length].tolist()


def test_beam_wider_than_the_vocabulary_gives_distinct_hypotheses():
    found = beam_search(
        Ensemble([random_network(CONFIGS["tied"], 7)]), padded([[5, EOS]]), SearchOptions(50)
    )
    assert len({tuple(row) for row in found.tokens[0].tolist()}) == 6
    assert found.scores.isfinite().all()


@given(st.integers(1, 5), st.integers(8, 300), st.integers(1, 8), st.integers(0, 99))
def test_block_wise_top_k_equals_plain_top_k(beams, words, count, seed):
    torch.manual_seed(seed)
    log_probs, totals = torch.randn(3, beams, words), torch.randn(3, beams)
    best, beam, word = best_extensions(log_probs, totals, count)
    values, places = (log_probs + totals[..., None]).flatten(1).topk(count)
    assert torch.equal(best, values)
    assert torch.equal(beam * words + word, places)


@pytest.mark.parametrize(
    ("flags", "extras"),
    [
        ({"sampling": True}, {}),
        ({"temperature": 0.5}, {}),
        ({"no_repeat_ngram_size": 2}, {}),
        ({"diverse_beam_groups": 2}, {}),
        ({}, {"extra_gen_cls_kwargs": {"lm_model": object(), "lm_weight": 0.1}}),
        ({}, {"prefix_allowed_tokens_fn": len}),
    ],
)
def test_options_that_our_search_lacks_go_to_fairseq(flags, extras):
    ensemble, _ = models(["tied"])
    assert Generator.can_serve(ensemble, Namespace(), {"extra_gen_cls_kwargs": {"lm_weight": 0.0}})
    assert not Generator.can_serve(ensemble, Namespace(**flags), extras)


def test_fused_adam_takes_fairseqs_steps():
    torch.manual_seed(0)
    start = torch.randn(2, 50)
    ours, theirs = ([torch.nn.Parameter(row.clone()) for row in start] for _ in range(2))
    fused, plain = (Adam(each, lr=0.1, eps=1e-2, weight_decay=0.1) for each in (ours, theirs))
    for step in range(5):
        for index in range(2):
            skipped = index == 1 and step < 2
            ours[index].grad = theirs[index].grad = None if skipped else torch.randn(50)
        fused_step(fused)
        plain.step(closure=lambda: None)  # a closure keeps it on fairseq's own code
    assert_close(ours, theirs)
