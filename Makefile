BIN := .venv/bin

.PHONY: demo test wheels gpu gpu-site

demo: .venv/installed
	$(BIN)/bow-fairseq demo

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# For a GPU machine that has torch but no network: `make wheels` elsewhere, with the same Python
# version, then `make gpu` there. That may be Python 3.12. Nothing is installed outside build/.
GPU_PACKAGES := fairseq-fixed hydra-core omegaconf antlr4-python3-runtime bitarray cffi pycparser \
  babel opencc rapidfuzz sentencepiece sentencex tensorboardX pytest-xdist execnet \
  starlette uvicorn python-multipart
GPU_SITE := $(CURDIR)/build/gpu
wheels gpu gpu-site: PYTHON ?= python3

wheels:
	$(PYTHON) -m pip wheel --no-deps --wheel-dir wheels --constraint requirements.txt $(GPU_PACKAGES)

gpu: export PYTHONPATH := $(GPU_SITE)
gpu: export PATH := $(GPU_SITE)/bin:$(PATH)
gpu: gpu-site
	$(PYTHON) -m pytest --numprocesses 6 -m gpu tests/test_gpu.py; tests=$$?; $(PYTHON) -m benchmarks.gpu $(FLAGS) && exit $$tests

gpu-site:
	rm -rf build
	$(PYTHON) -m pip install --quiet --no-index --no-deps --no-build-isolation \
	  --ignore-requires-python --target $(GPU_SITE) wheels/*.whl .
	cp $(GPU_SITE)/bow_fairseq.pth $(GPU_SITE)/sitecustomize.py  # PYTHONPATH's .pth files are not read

.venv/installed: .python-version requirements.txt setup.py
	@install/venv.sh
	@touch $@
