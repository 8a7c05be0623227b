import pytest
from conftest import TRAINING
from hypothesis import example, given
from hypothesis import strategies as st

from bow_fairseq.text.invisible import visible
from bow_fairseq.text.scripts import bleu_tokenizer_for
from bow_fairseq.text.subwords import Subwords
from bow_fairseq.text.tokenizer import Tokenizer
from bow_fairseq.text.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def subwords():
    lines = [text for pair in TRAINING[:200] for text in pair] + ["a\u00a0b\u3000c\td </s>"] * 20
    return Subwords.learn(lines, 50_000, exact=True)  # far more than this corpus allows


@given(st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" ▁\ufdd0_0a\t\u00a0")))
@example("，！（）ﬁ① 𠀀  </s> <pad> <0x41> <U+00A0> a\u00a0b\u3000c\td ")
@example("\ufdd0_▁\ufdd00")
def test_target_subwords_give_any_text_back_through_fairseqs_tokens(subwords, text):
    tokens = " ".join(subwords.split(text)).split()
    assert set(tokens) <= set(subwords.tokens[4:])
    assert subwords.join(tokens) == text


def test_subwords_learn_from_very_long_lines():
    assert "▁zebra" in Subwords.learn(["zebra " * 1000], 20, exact=True).tokens


def test_tokens_group_into_words(subwords):
    tokenizer = Tokenizer(Vocabulary([]), subwords)
    words = tokenizer.words(tokenizer.split("Tokyoite taxis, 𠀀𠀁."))
    assert [word.text for word in words] == ["Tokyoite", "taxis", ",", "𠀀", "𠀁", "."]
    assert tokenizer.join(["a", "<0x0A>", "b"]) == "a b"


@given(st.text(st.sampled_from("ab 我们Ａﬁ①𠀀▁\ufdd0\xad\u200b\u2060\t"), max_size=12))
def test_tokens_keep_their_places_in_the_text_as_written(subwords, folding, text):
    exact = Tokenizer(Vocabulary([]), subwords)
    assert "".join(text[a:b] for a, b in exact.spans(text)) == text
    for tokenizer in (folding, Tokenizer(Vocabulary([]), None)):
        spans = tokenizer.spans(text)
        assert len(spans) == len(tokenizer.split(text))
        assert "".join(visible("".join(text[a:b] for a, b in spans)).split()) == "".join(
            visible(text).split()
        )


@pytest.fixture(scope="module")
def folding():
    return Tokenizer(
        Vocabulary([]), Subwords.learn([s for s, _ in TRAINING[:200]], 50, exact=False)
    )


@pytest.mark.parametrize("mark", "\xad\u200b\u200c\u200d\u2060\u200e\u202a\u2066\ufeff")
def test_invisible_characters_are_not_read(mark):
    assert visible(f"{mark}我{mark}们 Kin{mark}der{mark}") == "我们 Kinder"


def test_joiners_that_spell_are_kept():
    for text in (
        "می\u200cخواهم",
        "क्\u200dष",
        "👩\u200d💻",
        "❤\ufe0f\u200d🔥",
        "1\ufe0f\u20e3©\ufe0f",
    ):
        assert visible(text) == text
    assert visible("ខ្ញុំ\u200bទៅ a\u200bb", word_breaks=True) == "ខ្ញុំ\u200bទៅ ab"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("He is called 王 by all his friends.", "13a"),
        ("请参阅 :func:`os.path.join` 函数。", "zh"),
        ("ང་བོད་པ་ཡིན།", "char"),
        ("これは日本語の文です。", "char"),
    ],
)
def test_bleu_tokenizer_follows_the_script(text, name):
    assert bleu_tokenizer_for([text]) == name
