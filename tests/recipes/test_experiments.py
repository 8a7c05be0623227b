"""The experiment runner, on the synthetic corpus."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from commands import bow, write_lines
from conftest import TEST, TINY, TRAINING

from bow_fairseq import Translator
from bow_fairseq.errors import UserError
from examples.confidence import report
from examples.experiments.__main__ import read_grid
from examples.experiments.runs import Corpus, Run, Setting

SIZES = " ".join(TINY)
GRID = {
    "lstm": {
        "merges": [50, 50],
        "flags": f"--arch=lstm {SIZES} --optimizer=adam --max-tokens=300 --max-update=2",
    },
    "ours": {"flags": f"--epochs=5 -- {SIZES} --lr=0.02 --save-interval-updates=0"},
}


def experiment(folder, grid, *flags):
    (folder / "grid.json").write_text(json.dumps(grid))
    splits = {"train": TRAINING[:500], "valid": TEST[:5], "test": TEST[5:45]}
    corpus = [
        f"--{split}={write_lines(folder / f'{split}.tsv', map(chr(9).join, pairs))}"
        for split, pairs in splits.items()
    ]
    command = ["-m", "examples.experiments", folder / "grid.json", *corpus, "--out", folder / "out"]
    return subprocess.run(
        [sys.executable, *command, "--seeds=1", *flags],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )


def test_grid_gives_a_table_and_a_plot_and_keeps_finished_runs(tmp_path):
    done = experiment(tmp_path, GRID, "--jobs=2", "--threads=1")
    assert done.returncode == 0, done.stderr
    _, _, baseline, ours = ([c.strip() for c in row.split("|")] for row in done.stdout.splitlines())
    (output,) = (path.with_name("output.test") for path in tmp_path.glob("out/runs/*/model"))
    references = [target for _, target in TEST[5:45]]
    bleu = sacrebleu.corpus_bleu(output.read_text().splitlines(), [references])
    expected = bleu.score
    assert (baseline[1], ours[1], float(ours[5])) == (
        "lstm",
        "ours",
        pytest.approx(expected, abs=0.01),
    )
    assert float(baseline[5]) < expected and float(ours[8]) < 0.05
    reference = write_lines(tmp_path / "reference", references)
    (scored,) = json.loads(bow("score", output, "--ref", reference, "--json").out)
    assert ours[10:13] == [f"{scored[key]:.1f}" for key in ("bag_recall", "omitted", "repeated")]
    assert ours[9] == f"{bleu.sys_len / bleu.ref_len:.3f}"
    assert (tmp_path / "out" / "results.png").read_bytes().startswith(b"\x89PNG")

    written = output.stat().st_mtime_ns
    again = experiment(
        tmp_path, {**GRID, "twin": GRID["ours"]}, "--threads=1", "--only", "ours", "twin"
    )
    assert again.stdout.splitlines()[-1].split("|")[8] == " 1.000 "
    assert output.stat().st_mtime_ns == written


def test_mistyped_grid_is_refused(tmp_path):
    refused = experiment(tmp_path, {"ours": {"flag": ""}})
    assert refused.returncode and "is no grid of settings" in refused.stderr


def test_grids_that_come_with_the_examples_are_read():
    grids = list((Path(__file__).parents[2] / "examples" / "experiments").rglob("*.json"))
    assert grids and all(len(read_grid(path, None)) > 1 for path in grids)


def test_confidence_is_lower_for_bad_translations(model, tmp_path):
    pairs = [
        (source[: 4 if i % 2 else None], target) for i, (source, target) in enumerate(TEST[:60])
    ]
    said = report(model, [write_lines(tmp_path / "pairs.tsv", map("\t".join, pairs))])
    results = Translator.load(model).analyse(source for source, _ in pairs)
    quality = [
        sacrebleu.sentence_chrf(result.text, [target]).score
        for result, (_, target) in zip(results, pairs, strict=True)
    ]
    expected = np.corrcoef([result.confidence for result in results], quality)[0, 1]
    assert expected > 0.5 and f"confidence with sentence chrF: {expected:.3f}" in said


def test_run_on_one_core_gets_the_minutes_of_all_cores(tmp_path):
    wide, narrow = (
        Run("name", Setting(one_core=one), 10, 1, 4, Corpus({}), tmp_path) for one in (False, True)
    )
    assert [(run.minutes, run.threads) for run in (wide, narrow)] == [(10, 4), (40, 1)]


@pytest.mark.parametrize(
    ("pairs", "cause"),
    [
        (TEST[:1], "at least two pairs"),
        (TEST[:1] * 2, "score alike"),
        ([(source, "§") for source, _ in TEST[:5]], "score alike"),
    ],
)
def test_confidence_report_names_why_there_is_no_correlation(model, tmp_path, pairs, cause):
    with pytest.raises(UserError, match=cause):
        report(model, [write_lines(tmp_path / "pairs.tsv", map("\t".join, pairs))])
