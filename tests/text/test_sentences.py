import pytest
from hypothesis import given
from hypothesis import strategies as st

from bow_fairseq.text.sentences import halved, join_parts, sentence_spans

COMMON = {"she", "the", "he", "die", "er", "dann", "brown", "runs"}


def sentences(line):
    return [line[start:end] for start, end in sentence_spans(line, COMMON.__contains__)]


@pytest.mark.parametrize(
    "marked",
    [
        "Ein Hund läuft. |Eine Frau singt. |Zwei Kinder spielen.",
        "Dr. Meier kommt am 3. Mai, z. B. mit ca. 5 Hunden bzw. Katzen. |Er bleibt.",
        "Mr. Brown of the U.S. Army met J. K. Smith at 3.5 p.m. today. |She left!",
        "He is 30. |She is 20.",
        "Call os.path.Join or see example.com/a?B for more.",
        '"Who is it?" he asked. |"A dog runs. |A woman sings." |(Yes.) |No.',
        'He said: "Go. |She went.',
        "„Komm her.“ |Dann ging er.",
        "A dog runs. |a woman sings, approx. five songs etc. and more.",
        "“谁？”他问。|50分钟后。",
        "1. Open the file.",
        "a dog runs . |a woman sings .",
        "他说：“好。”|你呢？|“不！”",
        "मैं घर जाता हूँ। |वह गाती है।",
        "هل أنت هنا؟ |نعم.",
        "ང་བོད་པ་ཡིན། |ཁྱེད་རང་སུ་ཡིན།",
        "Πού είσαι; |Εδώ.",
        "ᎣᏏᏲ ᏙᎯᏧ. |ᎣᏍᏓ ᏩᏙ.",
    ],
)
def test_lines_break_at_sentence_ends_only(marked):
    assert sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_a_very_long_line_has_all_its_sentences():
    assert sentences("A dog runs. " * 3000) == ["A dog runs."] * 3000


@given(st.text('aB .,!?。你\t"”(3', max_size=200), st.integers(1, 30))
def test_parts_fit_and_lose_no_character(line, limit):
    spans = sentence_spans(line, bool)
    parts = [line[a:b] for span in spans for a, b in halved(line, span, lambda t: len(t) <= limit)]
    assert all(0 < len(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(line.split())


def test_a_long_sentence_breaks_at_a_clause():
    line = "One two three, four five six seven"
    assert list(halved(line, (0, len(line)), lambda text: len(text) < 25)) == [(0, 14), (15, 34)]


def test_parts_are_joined_as_their_script_does():
    assert join_parts(["好。", "好。", "", "A.", "B."]) == "好。好。A. B."
    assert join_parts(["สุนัขวิ่ง", "ผู้หญิงร้องเพลง"]) == "สุนัขวิ่ง ผู้หญิงร้องเพลง"
