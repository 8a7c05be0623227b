import random

import pytest
from kills import Jobs, stop_and_carry_on


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    return Jobs(tmp_path_factory.mktemp("kills"))


@pytest.mark.parametrize(
    ("job", "way"),
    [
        ("preprocess", "kill during a save"),
        ("fairseq_train", "kill during a save"),
        ("fairseq_train", "Ctrl-C"),
        ("export", "full disk"),
        ("fit", "full disk"),
    ],
)
def test_stopped_command_leaves_whole_files_and_carries_on(jobs, job, way):
    draw = random.Random(job + way)
    assert any(stop_and_carry_on(jobs, job, way, draw) for _ in range(5))
