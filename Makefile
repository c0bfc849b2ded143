PYTHON ?= python3
BIN := .venv/bin
# uv installs the same pinned versions as pip, only faster.
UV := uv pip install --python $(BIN)/python
PIP := $(if $(shell command -v uv),$(UV),$(BIN)/python -m pip install)
# Without bytecode, each of the many processes that the tests start would take twice as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install serve test test-checked test-lowest lint bench openapi constraints

install: .venv/installed
	$(BIN)/python -m compileall -q edgecount schemas worker service
	$(BIN)/edgecount compile

serve: install
	$(BIN)/edgecount serve $(ARGS)

# `install` compiles the kernels, so that the test processes do not each do it. The timeout
# keeps idle BLAS threads from spinning on the other process's core.
test: .venv/installed-test install
	OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

# The kernels compile again, with bounds checks and for a processor without vector extensions.
test-checked: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=build/checked-kernels \
		$(BIN)/pytest tests/graphs tests/calibration $(ARGS)

# In an environment of its own, with the oldest dependencies that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear build/lowest
	build/lowest/bin/pip install --quiet uv
	build/lowest/bin/uv pip compile pyproject.toml --resolution lowest-direct --quiet \
		--python build/lowest/bin/python --no-emit-package edgecount | tee build/lowest/pins.txt
	build/lowest/bin/pip install --constraint build/lowest/pins.txt --editable '.[test]'
	NUMBA_CACHE_DIR=$(CURDIR)/build/lowest/kernels build/lowest/bin/pytest $(ARGS)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-test .venv/installed-bench install
	$(BIN)/python -m benchmarks $(ARGS)

openapi: .venv/installed
	$(BIN)/edgecount openapi > openapi.json

constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	UV_COMPILE_BYTECODE=1 $(PIP) --constraint constraints.txt --editable .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --constraint constraints.txt --editable '.[$*]'
	touch $@ .venv/installed
