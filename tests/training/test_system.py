import json
import shutil

import pytest
from commands import bow, refusal, write_lines
from variant_corpora import CORPORA, UNSEEN, VALID

from bow_fairseq import Translator
from bow_fairseq.errors import UserError
from bow_fairseq.training.lanes import lanes_for
from bow_fairseq.translation.engine import Engine

SOURCES = [source for source, _ in UNSEEN[40:60]]


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """The folder, the command that made it, and its result."""
    folder = tmp_path_factory.mktemp("system")
    files = {
        name: write_lines(folder / name, map("\t".join, pairs))
        for name, pairs in {**CORPORA, "valid": VALID}.items()
    }
    command = [
        "variants", "train", "--variant", "plain", files["plain"], "--variant", "odd", files["odd"],
        "--valid", files["valid"], "--out", folder / "system", "--engines=2", "--epochs=3", "--threads=2",
    ]  # fmt: skip
    return folder / "system", command, bow(*command)


def test_system_translates_like_a_model(system):
    folder, _, trained = system
    assert "rule weighted" in trained.out and "from the variants' engines" in trained.out
    lines = [*SOURCES, ""]
    done = bow("translate", folder, "--json", stdin="\n".join(lines) + "\n")
    records = list(map(json.loads, done.out.splitlines()))
    assert [record["translation"] for record in records] == Translator.load(folder).translate(lines)
    assert records[-1]["translation"] == "" and "Taken from" in done.err
    alone = {path.name: Translator.load(path).translate(lines) for path in folder.glob("engines/*")}
    assert sorted(alone) == ["merged", "odd-1", "odd-2", "plain-1", "plain-2"]
    for row, record in enumerate(records):
        assert record["translation"] == alone[record["decision"]["engine"]][row]


def test_engines_of_a_variant_cut_words_differently(system):
    first, second = (system[0] / "engines" / f"plain-{n}" / "dict.target.txt" for n in (1, 2))
    assert len(first.read_bytes()) > len(second.read_bytes())


def test_routing_runs_only_one_variants_engines(system, monkeypatch):
    counts, translate = [], Engine.translate

    def counted(engine, lines, *more):
        counts.append(len(lines))
        return translate(engine, lines, *more)

    monkeypatch.setattr(Engine, "translate", counted)
    results = Translator.load(system[0], rule="routed").analyse(SOURCES)
    assert sorted(counts) == [10, 10, 10, 10, 20]
    assert not any(result.decision.engine.startswith("odd") for result in results[:10])


def test_finished_run_is_kept_and_another_is_refused(system):
    folder, command, trained = system
    written = (folder / "system.json").stat().st_mtime_ns
    assert bow(*command).out == trained.out
    assert (folder / "system.json").stat().st_mtime_ns == written
    assert "differs in: --seed" in refusal(bow(*command, "--seed=2", check=False))
    assert "need --minutes" in refusal(bow(*command, "--minutes=0.5", check=False))


def test_engine_name_cannot_lead_out_of_the_folder(system, tmp_path):
    copy = shutil.copytree(system[0], tmp_path / "s", ignore=shutil.ignore_patterns("training"))
    shutil.move(copy / "engines" / "odd-1", tmp_path / "outside")
    config = copy / "selector" / "selector.json"
    config.write_text(config.read_text().replace('"odd-1"', '"../../outside"'))
    with pytest.raises(UserError, match="cannot name a folder"):
        Translator.load(copy)


@pytest.mark.parametrize("threads", [1, 2, 3, 4, 16])
def test_lanes_keep_to_the_cores_and_give_merging_about_half(threads):
    lanes = lanes_for(list("abcdef"), "m", threads)
    cores = {n: s * lane.threads for lane in lanes for n, s in zip(*lane[:2], strict=True)}
    assert sorted(cores) == list("abcdefm")
    assert sum(lane.threads for lane in lanes) <= threads
    assert 1 / 3 <= cores["m"] / sum(cores.values()) + 1e-9 <= 0.6
