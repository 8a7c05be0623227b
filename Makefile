PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test wheels gpu

demo: .venv/installed
	$(BIN)/bow-fairseq demo

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/pytest

# For a GPU machine that has torch but no network: `make wheels` elsewhere, with the same Python
# version, then `make gpu` there. Nothing is installed outside build/.
GPU_PACKAGES := ve-fairseq hydra-core omegaconf antlr4-python3-runtime bitarray cffi pycparser \
  OpenCC sentencepiece sil-thot tensorboardX
GPU_SITE := $(CURDIR)/build/gpu

wheels:
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir wheels --constraint requirements.txt $(GPU_PACKAGES)

gpu: export PYTHONPATH := $(GPU_SITE)
gpu: export PATH := $(GPU_SITE)/bin:$(PATH)
gpu:
	rm -rf build
	$(PYTHON) -m pip install --quiet --no-index --no-deps --no-build-isolation --target $(GPU_SITE) wheels/*.whl .
	$(PYTHON) -m pytest -m gpu tests/test_gpu.py; tests=$$?; $(PYTHON) -m benchmarks.gpu $(FLAGS) && exit $$tests

# torch goes first, or fairseq would pull the newest CUDA build.
.venv/installed: requirements.txt setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt torch
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@
