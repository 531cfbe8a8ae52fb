PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: .venv demo test test-hub lint audit bench

.venv: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[hub,cluster,dev]'
	$(BIN)/python -m compileall -q autograder bvcore
	touch $@

demo: .venv
	$(BIN)/bvkit demo

test: .venv
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2

# Needs root, and the system packages that .ci/hub-setup installs.
test-hub: .venv
	$(INSTALL) --editable '.[browser]'
	$(BIN)/pytest -q -m hub tests/hub

lint: .venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

audit: .venv
	$(BIN)/bvkit release --check
	$(BIN)/bvkit audit

bench: .venv
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python benchmarks/grading.py
	$(BIN)/python benchmarks/library.py
