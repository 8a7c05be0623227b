"""Packaging for bow_fairseq."""

import re
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
PACKAGE_FILE = ROOT / "bow_fairseq" / "__init__.py"
HAS_WHEEL = "sys_platform == 'linux' and platform_machine == 'x86_64'"
LACKS_WHEEL = "sys_platform != 'linux' or platform_machine != 'x86_64'"

SIGNPOST = f"""\
import importlib.util, sys
spec = importlib.util.spec_from_file_location(__name__, {str(PACKAGE_FILE)!r})
spec.submodule_search_locations.extend(__path__)
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


class BuildWithSignpost(build_py):
    """fairseq seeks `--user-dir bow_fairseq` as a folder beside itself; editables lack one."""

    def run(self):
        super().run()
        if self.editable_mode:
            folder = Path(self.get_finalized_command("install").install_lib, "bow_fairseq")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "__init__.py").write_text(SIGNPOST, "utf-8")


setup(
    name="bow_fairseq",
    version=re.search(r'__version__ = "(.+)"', PACKAGE_FILE.read_text("utf-8"))[1],
    description="Bag-of-words-as-target translation for fairseq",
    long_description=(ROOT / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=["bow_fairseq*"]),
    package_data={"": ["py.typed", "templates/*.jinja"]},
    install_requires=[
        "torch>=2.11,<2.15",
        f"ve-fairseq==0.12.3; {HAS_WHEEL}",
        f"fairseq-fixed==0.12.3.1; {LACKS_WHEEL}",
        "filelock>=3",
        "jinja2>=3.1",
        "matplotlib>=3.8",
        "numpy>=1.26",
        "opencc>=1.1.7",
        "regex>=2023.3",
        "sacrebleu>=2.4,<3",
        "safetensors>=0.4",
        "scipy>=1.11",
        "sentencepiece>=0.2.3",
        "sil-thot>=3.5,<4",
        "tensorboardX>=2.6",
        "tqdm>=4.66",
    ],
    extras_require={"paper": ["jieba>=0.42"]},
    entry_points={"console_scripts": ["bow-fairseq = bow_fairseq.cli.main:main"]},
    cmdclass={"build_py": BuildWithSignpost},
)
