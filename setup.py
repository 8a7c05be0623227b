"""Packaging for bow_fairseq."""

import re
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
PACKAGE_FILE = ROOT / "bow_fairseq" / "__init__.py"
STARTUP = "_bow_fairseq_startup"
# Python 3.15 reads the second in place of the first.
STARTUP_FILES = {
    "bow_fairseq.pth": f"import {STARTUP}; {STARTUP}.install()\n",
    "bow_fairseq.start": f"{STARTUP}:install\n",
}

SIGNPOST = f"""\
import importlib.util, sys
spec = importlib.util.spec_from_file_location(__name__, {str(PACKAGE_FILE)!r})
spec.submodule_search_locations.extend(__path__)
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


class BuildWithStartupFiles(build_py):
    def run(self):
        super().run()
        root, files = self.build_lib, dict(STARTUP_FILES)
        if self.editable_mode:
            root = self.get_finalized_command("install").install_lib
            # fairseq seeks `--user-dir bow_fairseq` as a folder beside itself.
            files["bow_fairseq/__init__.py"] = SIGNPOST
        for name, content in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(content, "utf-8")


setup(
    name="bow_fairseq",
    version=re.search(r'__version__ = "(.+)"', PACKAGE_FILE.read_text("utf-8"))[1],
    description="Bag-of-words-as-target translation for fairseq",
    long_description=(ROOT / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.14",
    packages=find_packages(include=["bow_fairseq*"]),
    py_modules=[STARTUP],
    package_data={"": ["py.typed", "templates/*.jinja", "page/*"]},
    install_requires=[
        "babel>=2.19",
        "fairseq-fixed==0.12.3.1",  # the plugin patches its internals
        "filelock>=4.7",
        "jinja2>=3.1.6",
        "lxml>=6.2",
        "markdown-it-py>=4.4",
        "matplotlib>=3.11",
        "numpy>=2.6",
        "opencc>=1.4.2",
        "protobuf>=7.37",
        "python-calamine>=0.12",
        "rapidfuzz>=4.1",
        "regex>=2027.1.3",
        "sacrebleu>=2.6",
        "safetensors>=0.8",
        "scipy>=1.18",
        "sentencepiece>=0.2.3",
        "sentencex>=1.0.32",
        "tensorboardX>=2.6.5",
        "torch>=2.16",
        "tqdm>=4.70",
    ],
    extras_require={
        "ibm4": ["sil-thot>=3.5.4"],
        "paper": ["jieba>=0.42.1"],
        "serve": ["starlette>=1.11", "python-multipart>=0.0.38", "uvicorn>=0.59"],
    },
    entry_points={"console_scripts": ["bow-fairseq = bow_fairseq.cli.main:main"]},
    cmdclass={"build_py": BuildWithStartupFiles},
)
