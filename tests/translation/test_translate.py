import gzip
import json
import select
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from commands import bow, fairseq, refusal, saved, write_lines
from conftest import TEST, TRAINING
from hypothesis import given, settings
from hypothesis import strategies as st

from bow_fairseq import Translator
from bow_fairseq.errors import UserError
from bow_fairseq.formats.documents import Document
from bow_fairseq.model.search import beam_search
from bow_fairseq.storage.checkpoints import read_checkpoint
from bow_fairseq.storage.model_folder import Model
from bow_fairseq.text.subwords import Subwords
from bow_fairseq.translation import engine

SOURCES, REFERENCES = map(list, zip(*TEST, strict=True))


@pytest.fixture(scope="module")
def translator(model):
    return Translator.load(model)


def test_one_line_out_for_each_line_in(model, translator):
    first, second = translator.translate(SOURCES[:2])
    lines = [SOURCES[0], "", " \t\u3000", "a\rb\u2028c </s> <pad>", SOURCES[1]]
    output = bow("translate", model, stdin="\ufeff" + "\r\n".join(lines)).out.splitlines()
    assert output[:3] + output[4:] == [first, "", "", second]
    assert output[3]


@settings(max_examples=25)
@given(st.lists(st.text(st.characters(exclude_categories=["Cs"]), max_size=12), max_size=4))
def test_any_text_gives_single_lines(translator, lines):
    results = translator.analyse(lines, beam=2)
    assert [result.source for result in results] == lines
    assert all(len(f"{result.text}.".splitlines()) == 1 for result in results)
    assert all(result.text == "" for result in results if not result.source.strip())


def test_length_penalty_lengthens_translations(model, translator):
    lines = [source[:4] for source in SOURCES[:60]]  # cut off, so that the model is unsure
    short, long = (translator.translate(lines, lenpen=each) for each in (0, 5))
    assert sum(map(len, short)) < sum(map(len, long))
    assert bow("translate", model, "--lenpen=5", stdin="\n".join(lines)).out.splitlines() == long
    for bad in ("-1", "nan", "6"):
        result = bow("translate", model, f"--lenpen={bad}", stdin="x", check=False)
        assert "from 0 to 5" in refusal(result)


def test_batch_that_runs_out_of_memory_is_halved(translator, monkeypatch):
    expected = translator.translate(SOURCES[:20])

    def search_in_little_memory(ensemble, source, *more):
        if len(source) > room:
            raise torch.OutOfMemoryError
        return beam_search(ensemble, source, *more)

    monkeypatch.setattr(engine, "beam_search", search_in_little_memory)
    room = 3
    assert translator.translate(SOURCES[:20]) == expected
    room = 0
    with pytest.raises(UserError, match="out of memory"):
        translator.translate(SOURCES[:20])


def test_long_line_is_translated_whole(translator):
    assert translator.translate(["".join(SOURCES)]) == [" ".join(translator.translate(SOURCES))]


def test_every_sentence_of_a_short_line_is_translated(translator):
    first, second = sorted(SOURCES, key=len)[:2]
    expected = " ".join(translator.translate([first, second]))
    hidden = "\u200e" + "\xad".join(first) + "\u200b" + "\u2060".join(second)
    assert translator.translate([first + second, hidden]) == [expected] * 2


def test_lines_stay_whole_for_a_model_that_does_better_so(model):
    line = "".join(sorted(SOURCES, key=len)[:2])
    whole = Translator(replace(Model.load(model), whole_lines=True))
    assert [len(each.parts) for each in whole.analyse([line, "".join(SOURCES[:9])])] == [1, 9]


def test_lines_with_equal_tokens_keep_their_own_text(translator):
    plain, wide = translator.analyse(["银行 ab?", "银行  ａｂ？"])
    assert plain.source_words[0] == wide.source_words[0]
    assert [each.source[slice(*each.source_spans[-2])] for each in (plain, wide)] == ["ab", "ａｂ"]


def test_what_is_no_text_is_refused_with_its_line(translator):
    with pytest.raises(TypeError, match="line 2 is None"):
        translator.translate(["a", None, "b"])
    with pytest.raises(UserError, match="line 1 holds the lone surrogate U.DCE4"):
        translator.translate(["a\udce4"])


@pytest.mark.parametrize("fast", [False, True])
def test_a_callers_settings_of_torch_change_nothing(model, fast):
    def analyse():
        return Translator.load(model, fast=fast).analyse(SOURCES[:5])

    expected = analyse()
    with torch.autocast("cpu"):
        assert analyse() == expected
    with torch.inference_mode():
        assert analyse() == expected
    try:
        for kind in (torch.float64, torch.bfloat16):
            torch.set_default_dtype(kind)
            assert analyse() == expected
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_loaded_model_no_longer_needs_its_files(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy", ignore=shutil.ignore_patterns("training"))
    translator, weights = Translator.load(copy), copy / "weights.safetensors"
    weights.write_bytes(bytes(weights.stat().st_size))
    assert translator.translate(SOURCES[:3]) == REFERENCES[:3]


def test_threads_order_and_batch_do_not_change_a_translation(translator):
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda line: translator.translate([line])[0], SOURCES[:40]))
    assert alone == translator.translate(SOURCES[39::-1])[::-1]


def test_a_lone_string_is_not_taken_for_lines(translator):
    with pytest.raises(TypeError, match="list of lines"):
        translator.translate("你好。")


def test_json_has_scores_alternatives_alignment_and_bags(model):
    lines = ["银行今天开门吗？", "", "".join(SOURCES[:9])]
    out = bow("translate", model, "--no-memory", "--json", "--nbest=7", stdin="\n".join(lines)).out
    short, empty, long = map(json.loads, out.splitlines())
    assert short["translation"] == short["nbest"][0]["text"] == "Is the bank open today?"
    scores = [alternative["score"] for alternative in short["nbest"]]
    assert len(set(scores)) == 7 and short["score"] == scores[0] == max(scores)
    assert short["omitted"] == []
    assert [long["source"][a:b] for a, b in long["source_spans"]][-1] == long["source"][-1]
    assert "".join(long["source"][a:b] for a, b in long["source_spans"]) == long["source"]
    assert 0.5 < short["confidence"] <= 1
    assert short["target_words"] == ["Is", "the", "bank", "open", "today", "?"]
    assert set(short["bag"]) == {"▁Is", "▁the", "▁bank", "▁open", "▁today", "?"}
    assert short["predicted_bag"]["▁bank"] > short["predicted_bag"].get("▁hotel", 0)
    assert (empty["translation"], empty["alignment"]) == ("", [])
    sources, targets = zip(*long["alignment"], strict=True)
    assert list(targets) == list(range(len(long["target_words"])))
    assert len(long["source_words"]) / 2 < max(sources) < len(long["source_words"])


def test_typed_line_is_answered_before_the_next_and_a_closed_pipe_is_quiet(model, translator):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["bow-fairseq", "translate", model], bufsize=0, **pipes) as process:
        for line in SOURCES[:2]:
            process.stdin.write(f"{line}\n".encode())
            assert select.select([process.stdout], [], [], 60)[0]
            assert [process.stdout.readline().decode().strip()] == translator.translate([line])
        process.stdout.close()
        process.stdin.write(b"more\n")
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_files_are_read_in_any_encoding_and_written_whole_or_not_at_all(
    model, translator, tmp_path
):
    (tmp_path / "in").write_bytes("\n".join(SOURCES[:3]).encode("gb18030"))
    command = ["translate", model, "-i", "in", "-o", "out.gz"]
    assert "in, line 1" in refusal(bow(*command, cwd=tmp_path, check=False))
    assert "overwritten" in refusal(bow(*command[:-1], "in", cwd=tmp_path, check=False))
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    bow(*command, "--encoding=gb18030", cwd=tmp_path)
    written = gzip.decompress((tmp_path / "out.gz").read_bytes()).decode()
    assert written.splitlines() == translator.translate(SOURCES[:3])


def test_nist_source_set_gives_a_line_for_each_segment(model, translator, tmp_path):
    segments = [f"<seg id={i}>{text}</seg>" for i, text in enumerate(SOURCES[:2])]
    path = write_lines(tmp_path / "a.sgm", ["<srcset><doc docid=a>", *segments, "</doc></srcset>"])
    assert bow("translate", model, "-i", path).out.splitlines() == translator.translate(SOURCES[:2])
    bow("translate", model, "-i", path, "-o", tmp_path / "out.sgm")
    first, second = translator.translate(SOURCES[:2])
    assert Document.open(tmp_path / "out.sgm").keyed() == {("a", "0"): first, ("a", "1"): second}
    unkeyed = bow("translate", model, "-o", tmp_path / "out.sgm", stdin="a", check=False)
    assert "whose ids standard input lacks" in refusal(unkeyed)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("weights.safetensors", lambda content: content[:-99], "cut off"),
        ("dict.target.txt", lambda content: b"new 1\n" + content, "target dictionary"),
        ("source.spm", lambda content: b"", "no sentencepiece model"),
        ("config.json", lambda content: content.replace(b'version": ', b'version": 9'), "newer"),
        ("config.json", lambda content: content[:50], "damaged"),
    ],
)
def test_damaged_model_folder_is_refused(name, spoil, message, model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy", ignore=shutil.ignore_patterns("training"))
    assert Translator.load(copy).translate(SOURCES[:1]) == REFERENCES[:1]
    (copy / name).write_bytes(spoil((copy / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        Translator.load(copy)


def test_exported_model_translates_as_fairseq_generate_does(data, checkpoint, tmp_path):
    bow("export", checkpoint, "--data", data, "--out", tmp_path / "model")
    generated = fairseq("generate", data, "--path", checkpoint)
    sources = (data.parent / "test.zh").read_text("utf-8").splitlines()
    found = Translator.load(tmp_path / "model").translate(sources)
    assert [[line] for line in found] == generated.fields("H")


def test_export_averages_and_takes_subwords(model, tmp_path):
    training = model / "training"
    checkpoints = sorted((training / "checkpoints").glob("checkpoint.best*"))[-2:]
    command = ["export", *checkpoints, "--data", training / "data", "--out", tmp_path / "new"]
    subwords = [model / "source.spm", model / "target.spm"]
    assert "source's model, then" in refusal(
        bow(*command, "--subwords", *subwords[::-1], check=False)
    )
    for side, merges in ((0, 5), (1, 50)):  # another model's, from the same text
        lines = [pair[side] for pair in TRAINING]
        other = saved(tmp_path, Subwords.learn(lines, merges, exact=bool(side)).model, "other.spm")
        given = [other if place == side else subwords[place] for place in (0, 1)]
        assert "did not make" in refusal(bow(*command, "--subwords", *given, check=False))
    bow(*command, "--subwords", *subwords)
    first, second = (read_checkpoint(path)["model"] for path in checkpoints)
    for name, weight in Model.load(tmp_path / "new").network.state_dict().items():
        assert torch.equal(weight, (first[f"network.{name}"] + second[f"network.{name}"]) / 2)
    assert Translator.load(tmp_path / "new").translate(SOURCES[:1]) == REFERENCES[:1]
    assert "exists already" in refusal(bow(*command, check=False))


def test_export_refuses_other_data_and_cut_checkpoints(model, data, checkpoint, tmp_path):
    other = model / "training" / "data"
    result = bow("export", checkpoint, "--data", other, "--out", tmp_path / "a", check=False)
    assert "lacks the source dictionary" in refusal(result)
    (tmp_path / "cut.pt").write_bytes(checkpoint.read_bytes()[:9999])
    result = bow(
        "export", tmp_path / "cut.pt", "--data", data, "--out", tmp_path / "a", check=False
    )
    assert "cut off" in refusal(result)
