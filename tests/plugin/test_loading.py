"""The plugin loads however it is installed, and in whatever order things are imported."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LOAD = """
from argparse import Namespace
from fairseq import models, tasks, utils
utils.import_user_module(Namespace(user_dir="bow_fairseq"))
assert "bow_lstm_small" in models.ARCH_MODEL_REGISTRY
assert tasks.get_task("translation").__name__ == "BowTranslationTask"
"""
SPAWN = """
import multiprocessing
import bow_fairseq

def child(dictionary, results):
    bow_fairseq.register()
    bow_fairseq.register()
    from fairseq import tasks
    results.put((tasks.get_task("translation").__name__, dictionary.encode_line("<pad>").tolist()))

if __name__ == "__main__":
    from bow_fairseq.plugin.dictionary import TextDictionary
    spawn = multiprocessing.get_context("spawn")
    results = spawn.Queue()
    process = spawn.Process(target=child, args=(TextDictionary(), results))
    process.start()
    process.join()
    print(results.get(timeout=1))
"""


def python(code, folder):
    (folder / "script.py").write_text(code)
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("first", ["", "import bow_fairseq"])
def test_user_dir_is_found_from_any_folder_before_or_after_an_import(first, tmp_path):
    assert python(f"{first}\n{LOAD}\nprint('loaded')", tmp_path).endswith("loaded")


def test_spawned_process_registers_once_and_unpickles_our_objects(tmp_path):
    assert python(SPAWN, tmp_path).endswith("('BowTranslationTask', [3, 2])")


def test_checkout_works_as_a_plain_user_directory(tmp_path):
    copy = shutil.copytree(ROOT / "bow_fairseq", tmp_path / "elsewhere" / "bow_fairseq")
    code = LOAD.replace('"bow_fairseq"', repr(str(copy)))
    where = python(f"{code}\nimport bow_fairseq\nprint(bow_fairseq.__file__)", tmp_path)
    assert where.endswith(str(copy / "__init__.py"))


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import bow_fairseq.cli.main", ["torch", "fairseq", "sacrebleu", "numpy"]),
        ("import bow_fairseq.cli.score", ["torch", "fairseq", "numpy"]),
        (
            "import bow_fairseq as b; b.Translator.load(MODEL).analyse(['我'])",
            ["fairseq", "torch._dynamo"],
        ),
    ],
)
def test_commands_import_only_what_they_need(code, absent, model, tmp_path):
    check = f"import sys; print([name for name in {absent} if name in sys.modules])"
    assert python(f"MODEL = {str(model)!r}\n{code}\n{check}", tmp_path) == "[]"


def test_plugin_needs_nothing_that_a_users_own_fairseq_lacks():
    lacking = ["sentencepiece", "safetensors", "opencc", "thot", "matplotlib", "babel", "sentencex"]
    code = f"import sys; sys.modules.update(dict.fromkeys({lacking})); import fairseq, bow_fairseq"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
