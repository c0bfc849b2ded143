PYTHON ?= python3
BIN := .venv/bin
# uv installs the same pinned versions as pip, only faster.
UV := uv pip install --compile-bytecode --python $(BIN)/python
PIP := $(if $(shell command -v uv),$(UV),$(BIN)/python -m pip install)
KERNEL_SOURCES := $(shell grep -rlE --include='*.py' 'numba|edgecount.kernels' edgecount)

.PHONY: install serve test lint bench openapi constraints

install: .venv/installed .venv/kernels-current
	$(BIN)/python -m compileall -q edgecount schemas worker service
	$(BIN)/edgecount compile

serve: install
	$(BIN)/edgecount serve $(ARGS)

# `install` compiles the kernels, so that the test processes do not each do it.
test: .venv/installed-test install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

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

# Numba does not notice when a kernel that another file calls has changed.
.venv/kernels-current: $(KERNEL_SOURCES) | $(BIN)/python
	find edgecount -name '*.nb[ci]' -delete
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --constraint constraints.txt --editable .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --constraint constraints.txt --editable '.[$*]'
	touch $@ .venv/installed
