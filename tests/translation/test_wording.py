"""Memories and glossaries, through the commands and `Translator`."""

import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from commands import bow, fairseq, refusal, saved, tsv
from conftest import TEST, TINY, TRAINING

from bow_fairseq import Translator
from bow_fairseq.errors import UserError
from bow_fairseq.memory.glossary import is_used
from bow_fairseq.storage.checkpoints import read_checkpoint
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.translation.term_case import as_first_word

SOURCES = [source for source, _ in TEST[:30]]
OLD_MODEL = "tests/fixtures/format-4/model"


@pytest.fixture(params=["new", "old"])
def either(request, model):
    return model if request.param == "new" else request.config.rootpath / OLD_MODEL


def test_exact_match_comes_back_and_the_latest_entry_wins(either):
    paragraph = f"{SOURCES[1]} {SOURCES[2]}"
    memory = [(SOURCES[0], "Earlier."), (SOURCES[0], "LATER,  odd"), (paragraph, "Both.")]
    translator = Translator.load(either, memory=memory)
    lines = [f" {SOURCES[0][:2]}\u00ad{SOURCES[0][2:]}", paragraph]
    assert translator.translate(lines) == [" LATER,  odd", "Both."]
    translator.remember(SOURCES[0], "Newest")
    assert translator.translate(SOURCES[:1]) == ["Newest"]
    assert translator.translate([SOURCES[3] + SOURCES[0]])[0].endswith(" Newest")


@pytest.mark.parametrize(
    ("stored", "source", "expected"),
    [
        (("把 %s 移到 {a}，共 12 次", "12 times: to {a}, move %s"), "把 %d 移到 {b}，共 8915 次", "8915 times: to {b}, move %d"),
        (("<b>银行</b>", "<b>bank</b>"), "<i>银行</i>", "<i>bank</i>"),
        (("有 77 个", "seventy-seven"), "有 78 个", None),
        (("{0} 到 {1}", "to {1} from {0}"), "%s 到 %d", None),
        (("55 到 55", "to 55 from 55"), "44 到 66", None),
    ],
)  # fmt: skip
def test_match_but_for_its_literals_is_put_right_if_it_can_be(model, stored, source, expected):
    (found,) = Translator.load(model, memory=[stored]).analyse([source])
    assert any(each.reused and each.similarity < 100 for each in found.matches) == bool(expected)
    assert found.text == expected or not expected


def test_corpus_gives_its_commonest_translation_and_the_user_outranks_it(tmp_path):
    source = TRAINING[0][0]
    pairs = [*TRAINING[1:200], *[(source, text) for text in ("Rare.", "Usual.", "Usual.", "Last.")]]
    pairs.append(("%s 在哪里？", "Where is it?"))
    files = "--train", tsv(tmp_path, pairs), "--valid", tsv(tmp_path, TEST[:20], "valid.tsv")
    trained = bow("train", *files, "--out", tmp_path / "model", "--epochs=1")
    assert "memory/ and training/ hold your sentences" in trained.err
    found, damaged = Translator.load(tmp_path / "model").analyse([source, "%s 在哪里？"])
    assert found.text == "Usual." and found.confidence == 1
    assert found.as_json()["matches"] == [
        {"source": source, "translation": "Usual.", "similarity": 100, "origin": "corpus"}
        | {"file": "corpus.tsv", "line": 202, "reused": True}
    ]
    assert "%s" in damaged.text
    assert Translator.load(tmp_path / "model", memory=[(source, "Mine.")]).translate([source]) == [
        "Mine."
    ]
    assert bow("translate", tmp_path / "model", "--no-memory", stdin=source).out != "Usual.\n"
    doubted = replace(Model.load(tmp_path / "model"), reuses_corpus=False)
    assert Translator(doubted).translate([source]) != ["Usual."]


def test_similar_pairs_are_named_in_json_and_on_the_page(model, tmp_path):
    memory = tsv(tmp_path, [("无关", "x"), (f"{SOURCES[0]}啊", "<script>x</script>")], "jobs.tsv")
    page = tmp_path / "page.html"
    flags = "--memory", memory, "--no-memory", "--json", "--html", page
    (match,) = json.loads(bow("translate", model, *flags, stdin=SOURCES[0]).out)["matches"]
    assert (match["file"], match["line"], match["origin"]) == ("jobs.tsv", 2, "memory")
    assert match["similarity"] == round(100 * len(SOURCES[0]) / (len(SOURCES[0]) + 1))
    assert (
        f"{match['similarity']}% match" in page.read_text() and "<script>x" not in page.read_text()
    )
    assert "jobs.tsv" in refusal(
        bow("translate", model, "--memory", memory, "-o", memory, check=False)
    )


def test_neighbours_change_the_scores(model):
    with_corpus, alone = (Translator.load(model, corpus_memory=each) for each in (True, False))
    one, other = (each.analyse(SOURCES) for each in (with_corpus, alone))
    assert all(a.score != b.score for a, b in zip(one, other, strict=True))
    assert [each.score for each in one[:3]] == pytest.approx(
        [with_corpus.analyse([source])[0].score for source in SOURCES[:3]], abs=1e-4
    )


@pytest.mark.parametrize("fast", [False, True])
def test_terms_are_used_in_every_alternative(either, fast):
    sources = [source for source, _ in TEST if "银行" in source or "酒店" in source][:12]
    glossary = [("银行", "Sparkasse"), ("酒店", "")]
    results = Translator.load(either, glossary=glossary, fast=fast).analyse(sources, nbest=2)
    assert len(results) == 12
    for result in results:
        wanted = "Sparkasse" if "银行" in result.source else "酒店"
        assert all(is_used(wanted, each.text) for each in result.nbest) and not result.warnings


def test_a_term_takes_its_place_in_the_sentence(model):
    pairs = [pair for pair in TEST if "银行" in pair[0]]
    found = Translator.load(model, glossary=[("银行", "Sparkasse")]).translate(
        [s for s, _ in pairs]
    )
    right = [
        text == target.replace("bank", "Sparkasse")
        for text, (_, target) in zip(found, pairs, strict=True)
    ]
    assert sum(right) > len(right) / 2


def test_a_terms_case_follows_the_sentence(model):
    assert (
        "museum"
        in Translator.load(model, glossary=[("酒店", "Museum")]).translate(
            ["请问，巴黎的酒店在哪里？"]
        )[0]
    )
    assert (
        as_first_word("credit union", "Banks close.")
        == as_first_word("credit union", "银行")
        == "Credit union"
    )
    assert as_first_word("credit union", "bank") == "credit union"
    assert as_first_word("iPhone", "Phone") == "iPhone"


def test_threads_lose_no_remembered_pair(model):
    translator = Translator.load(model)

    def remember_and_ask(source):
        translator.remember(source, f"For {source}")
        return translator.translate([source])[0]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(remember_and_ask, SOURCES)) == translator.translate(SOURCES)
    assert translator.translate(SOURCES) == [f"For {source}" for source in SOURCES]
    with pytest.raises(UserError, match="blank"):
        translator.remember("a", " ")


def test_exported_zip_holds_no_sentence_unless_asked(model, tmp_path):
    bare, whole = tmp_path / "bare.zip", tmp_path / "whole.zip"
    assert "no sentence" in bow("export", model, "--out", bare).err
    bow("export", model, "--out", whole, "--with-memory")
    secrets = [text.encode() for pair in TRAINING[:50] for text in pair]
    assert not any(each in bare.read_bytes() for each in (*secrets, str(model.parent).encode()))
    assert all(each in whole.read_bytes() for each in secrets)
    for archive, memory in ((bare, False), (whole, True)):
        expected = Translator.load(model, corpus_memory=memory).analyse(SOURCES)
        assert Translator.load(archive).analyse(SOURCES) == expected
    assert "exists already" in refusal(bow("export", model, "--out", bare, check=False))


def test_fine_tuning_a_zip_keeps_and_rehearses_its_memory(model, tmp_path):
    bow("export", model, "--out", tmp_path / "start.zip", "--with-memory")
    new = [(f"天气{'很' * n}好", f"It is {'very ' * n}fine") for n in range(60)]
    flags = "--train", tsv(tmp_path, new), "--epochs=1", "--out", tmp_path / "tuned"
    bow("train", "--init", tmp_path / "start.zip", *flags)
    before, after = (Model.load(each).memory.texts for each in (model, tmp_path / "tuned"))
    assert [after[row][2:] for row in range(len(before), len(after))] == new
    run = json.loads((tmp_path / "tuned" / "training" / "run.json").read_text())
    assert run["prepared"]["size"]["target_tokens"] > 2000 * 3


def test_zips_as_users_make_or_break_them(model, tmp_path):
    packed = shutil.make_archive(tmp_path / "own", "zip", model.parent, model.name)
    assert Translator.load(packed).translate(SOURCES) == Translator.load(model).translate(SOURCES)
    cut = saved(tmp_path, open(packed, "rb").read()[:9999], "cut.zip")  # noqa: SIM115
    with zipfile.ZipFile(tmp_path / "huge.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("config.json", b" " * 2**27)
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("config.json", "{}")
        archive.writestr("../escaped.spm", "x")
    for name, cause in (
        (cut.name, "cut off"),
        ("huge.zip", "would grow"),
        ("other.zip", "other.zip/config"),
    ):
        with pytest.raises(UserError, match=cause):
            Translator.load(tmp_path / name)


def test_model_opens_without_its_memory_and_names_a_damaged_one(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model", ignore=shutil.ignore_patterns("training"))
    (copy / "memory" / "pairs.links.npy").write_bytes(b"")
    with pytest.raises(UserError, match="memory is cut off"):
        Translator.load(copy)
    shutil.rmtree(copy / "memory")
    assert all(Translator.load(copy).translate(SOURCES))


def test_fairseqs_commands_take_the_training_data_as_the_memory(data, tmp_path):
    flags = "--arch=bow_lstm_small", *TINY, "--bow-memory", "--max-epoch=2", "--max-tokens=300"
    fairseq("train", data, *flags, "--lr=0.02", "--eval-bleu", "--save-dir", tmp_path)
    path = tmp_path / "checkpoint_last.pt"
    assert read_checkpoint(path)["model"]["network.neighbour_weights.table"].abs().max() > 0.01
    alone = shutil.copytree(data, tmp_path / "bin", ignore=shutil.ignore_patterns("train.*"))

    def scores(folder, *more):
        return fairseq("generate", folder, "--path", path, "--beam=2", *more).fields("P")

    ours, theirs = scores(data), scores(data, "--no-repeat-ngram-size=50")  # fairseq's own search
    assert sum(a == b for a, b in zip(ours, theirs, strict=True)) > len(ours) / 2
    assert all(a != b for a, b in zip(ours, scores(alone), strict=True))
    line = " ".join(TEST[20][0])
    assert (
        fairseq("interactive", data, "--path", path, "--beam=2", stdin=line).fields("P")[0]
        == ours[0]
    )
