"""Takes torch's place while fairseq is built, so that its torch extensions are left out.

They are most of the build's time, and serve only models that are not ours (the Levenshtein
transformer, BASE layers, monotonic attention) and a GPU form of n-gram blocking.
"""

from setuptools import Extension
from setuptools.command.build_ext import build_ext


class CppExtension(Extension):
    pass


class BuildExtension(build_ext):
    def finalize_options(self) -> None:
        listed = self.distribution.ext_modules
        listed[:] = [each for each in listed if not isinstance(each, CppExtension)]
        self.parallel = True
        super().finalize_options()
