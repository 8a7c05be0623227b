"""What the install runs when Python starts."""

import subprocess
import sys

import pytest


def python(code, folder, *flags):
    done = subprocess.run(
        [sys.executable, *flags, "-c", code], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_other_programs_get_one_module_and_nothing_that_it_imports(tmp_path):
    import _bow_fairseq_startup as startup

    code = f"""
import sys
sys.path.append({startup.__file__.rpartition("/")[0]!r})
before = set(sys.modules)
import _bow_fairseq_startup as startup
startup.install(), startup.install()
print(*set(sys.modules) - before, sys.meta_path.count(startup._Finder))"""
    assert python(code, tmp_path, "-S") == "_bow_fairseq_startup 1"


def test_fairseq_imports_as_itself_and_leaves_torch_and_python_as_they_were(tmp_path):
    code = """
import dataclasses, sys, torch
def names(): return [getattr(torch.jit, "script", None), dict(vars(dataclasses))]
before = names()
import fairseq
args, _ = fairseq.options.get_training_parser().parse_known_args(["--max-tokens=5"])
print(names() == before, repr(args.max_tokens), "bow_fairseq" in sys.modules)"""
    assert python(code, tmp_path) == "True 5 False"


def test_fairseq_imports_without_the_name_that_python_3_15_removed(tmp_path):
    code = """
import dataclasses, torch, hydra
vars(dataclasses).pop("_MISSING_TYPE", None)
import fairseq
print(hasattr(dataclasses, "_MISSING_TYPE"))"""
    assert python(code, tmp_path) == "False"


@pytest.mark.parametrize("command", ["score", "train"])
def test_fairseqs_own_commands_start_without_a_warning(command):
    done = subprocess.run([f"fairseq-{command}", "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
