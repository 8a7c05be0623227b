"""The benchmarks' plumbing, at sizes that measure nothing."""

import subprocess
import sys
from pathlib import Path

from commands import write_lines
from conftest import TEST

from benchmarks.bag_cost import shares_of_a_step
from benchmarks.corpus import Corpus
from benchmarks.jobs import PLUGIN, Jobs
from benchmarks.table import STOCK, Table


def test_side_by_side_jobs_fill_a_table(tmp_path):
    corpus = Corpus(tmp_path / "corpus", 100, 2, 8)
    corpus.write_sentences()
    jobs, table = Jobs(corpus, 1, width=16, layers=(1, 1)), Table()
    rows = [(STOCK, jobs.train_stock()), ("ours", jobs.train_ours("ours", "--bow-predictor"))]
    rows += [
        (STOCK, jobs.decode_in_batches("stock")),
        ("ours", jobs.decode_in_batches("ours", PLUGIN)),
    ]
    table.add_column("tiny", iter(rows))
    assert all(figure > 0 for _, figures in rows for figure in figures.values())
    assert "beam 10, sentences/s" in str(table) and str(table).count("x)") == 5
    assert all(share > 0 for share in shares_of_a_step(jobs).values())


def test_trade_off_has_a_row_for_each_beam(model, tmp_path):
    files = [
        write_lines(tmp_path / str(side), [pair[side] for pair in TEST[:8]]) for side in (0, 1)
    ]
    command = [sys.executable, "-m", "benchmarks.trade_off", model, *files]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("100.00") == 8
