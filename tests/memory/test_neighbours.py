"""Finding similar pairs, against a search that compares a query with every sentence."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bow_fairseq.memory import index
from bow_fairseq.memory.neighbours import Tier, nearest, table_of
from bow_fairseq.memory.pairs import Pairs, Spellings
from bow_fairseq.memory.ragged import Ragged
from bow_fairseq.symbols import EOS, PAD, Support, Trait
from bow_fairseq.text.vocabulary import Vocabulary

SOURCE = Vocabulary(["open", "Open", "close", "the", "file", "tree", "window", "now", ".", "!"])
TARGET = Vocabulary(
    ["öffnen", "schließen", "Datei", "Baum", "Fenster", "jetzt", "aufmachen", ".", "!"]
)
SPELLINGS = Spellings.of(SOURCE.symbols, TARGET.symbols)
NOUNS, VERBS = (
    {"file": "Datei", "tree": "Baum", "window": "Fenster"},
    {"open": "öffnen", "close": "schließen"},
)
CORPUS = [(f"{v} the {n}", f"{NOUNS[n]} {VERBS[v]}") for v in VERBS for n in NOUNS]


def rows(vocabulary, texts):
    return Ragged.of([[*vocabulary.indices(text.split()), EOS] for text in texts])


def pairs_of(corpus, **options):
    sources, targets = zip(*corpus, strict=True)
    return Pairs.of(rows(SOURCE, sources), rows(TARGET, targets), SPELLINGS, **options)


def features(words):
    return {*words, *zip(words, words[1:], strict=False), frozenset(Counter(words).items())}


sentences = st.lists(st.lists(st.integers(4, 30), max_size=8), min_size=1, max_size=12)


@given(sentences, sentences)
def test_index_gives_the_share_of_weight_that_each_sentence_has(stored, queries):
    found = index.Index.of(Ragged.of(stored), np.arange(len(stored)))
    found = found.candidates(Ragged.of(queries), len(stored))
    counts, expected = Counter(each for words in stored for each in features(words)), {}
    for number, query in enumerate(queries):
        weights = {
            f: int(100 * math.log1p(len(stored) / max(1, counts[f]))) for f in features(query)
        }
        for row, words in enumerate(stored):
            if shared := sum(weights[each] for each in features(query) & features(words)):
                expected[number, row] = shared / sum(weights.values())
    assert {(q, r): share for q, r, share in zip(*found, strict=True)} == pytest.approx(expected)


def test_a_query_reads_its_rarest_features_first(monkeypatch):
    monkeypatch.setattr(index, "_POSTINGS_READ", 3)
    stored = Ragged.of([[4, 5], *[[4, word] for word in range(6, 106)]])
    found = index.Index.of(stored, np.arange(101)).candidates(Ragged.of([[5, 4]]), 101)
    assert found.rows.tolist() == [0, 100]


def test_nearest_pair_comes_first_whatever_its_case():
    found = nearest([Tier(pairs_of(CORPUS))], rows(SOURCE, ["Open the tree", "now", ""]))
    assert found.rows[0, 0] == 1 and found.deciles[0].tolist() == sorted(
        found.deciles[0], reverse=True
    )
    assert found.deciles[0, 0] == 9 and (found.rows[1:] == -1).all()


def test_a_training_pair_sees_none_that_shares_its_source_or_its_target():
    corpus = [*CORPUS, ("Open the file !", "Datei aufmachen"), ("open file now", "Datei öffnen .")]
    pairs = pairs_of(corpus)
    query = pairs.sources.take(np.array([0]))
    seen = nearest([Tier(pairs)], query, pairs.keys[:, :1]).rows[0]
    assert {1, 2, 3} <= set(seen) and not {0, 6, 7} & set(seen)
    assert {0, 6, 7} <= set(nearest([Tier(pairs)], query).rows[0])


def test_copies_count_once_and_a_bonus_outranks():
    corpus = pairs_of(CORPUS * 9)
    own = pairs_of(
        [("open the tree", "Baum öffnen"), ("open the tree", "Baum aufmachen")], latest_only=True
    )
    queries = rows(SOURCE, ["open the file", "close window"])
    plain = nearest([Tier(corpus)], queries).rows[0]
    assert len(set(plain % len(CORPUS))) == len(CORPUS)
    found = nearest([Tier(own, 0.9), Tier(corpus)], queries)
    assert found.tiers[0].tolist() == [0] * 6 and found.rows[0].tolist() == [1] * 6
    assert found.tiers[1, 0] == 1


def test_table_marks_the_words_that_translate_what_differs():
    tiers, queries = [Tier(pairs_of(CORPUS))], rows(SOURCE, ["now Open the tree", "."])
    table = table_of(tiers, queries, nearest(tiers, queries))
    marks = {
        TARGET.symbols[word]: (support, position)
        for word, support, position in table[0][
            :, [Trait.WORD, Trait.SUPPORT, Trait.POSITION]
        ].tolist()
    }
    assert marks["öffnen"] == (Support.SHARED, 1) and marks["Baum"] == (Support.SHARED, 3)
    assert marks["Datei"][0] == marks["schließen"][0] == Support.STALE
    assert [TARGET.symbols[word] for word in table[0, :3, Trait.WORD]] == ["Baum", "öffnen", "</s>"]
    assert (table[1] == PAD).all()
