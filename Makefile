PYTHON ?= python3
BIN := .venv/bin
PINNED := --quiet --constraint constraints.txt
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check $(PINNED)
# uv is several times quicker than pip. It does not read pip's settings, so where it fails, pip has a try.
install_quickly = $(BIN)/uv pip install --python $(BIN)/python $(PINNED) --editable $(1) || $(INSTALL) --editable $(1)
WITH_EXTRAS := '.[hub,cluster,dev]'
NEWEST_PYTHON := 3.14
SYSTEM := browser or hub or slow

.PHONY: .venv demo test test-long test-lowest test-newest test-system test-image lint audit bench

.venv: .venv/installed

# Only what bvkit needs to run. Compiling every library would take longer than the demo does.
.venv/runnable: pyproject.toml constraints.txt
	@echo "Installing bvkit in .venv"
	@$(PYTHON) -m venv .venv
	@$(INSTALL) uv
	@$(call install_quickly,.)
	@touch $@

# Confined code cannot save bytecode, so it is compiled here. Some libraries ship files that do not compile.
.venv/installed: .venv/runnable
	$(call install_quickly,$(WITH_EXTRAS))
	$(BIN)/python -m compileall -qq -j 0 autograder bvcore .venv/lib || true
	touch $@

demo: .venv/runnable
	$(BIN)/bvkit demo

test: .venv
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 -m 'not long and not ($(SYSTEM))'

test-long: .venv
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 -m 'long and not ($(SYSTEM))'

test-lowest: .venv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --compile-bytecode --resolution lowest-direct --editable '.[hub,cluster,postgres]'
	$(BIN)/uv pip install --quiet --python .venv/lowest hypothesis pytest-xdist tqdm
	OPENBLAS_NUM_THREADS=1 .venv/lowest/bin/pytest -q -n 2

# Needs micromamba, which fetches that Python.
test-newest: .venv
	micromamba create --quiet --yes --prefix $(CURDIR)/.venv/newest-python --channel conda-forge python=$(NEWEST_PYTHON)
	$(BIN)/uv venv --quiet --clear --python .venv/newest-python/bin/python .venv/newest
	$(BIN)/uv pip install --quiet --python .venv/newest --compile-bytecode --upgrade --editable '.[hub,cluster,postgres]' hypothesis pytest-xdist tqdm
	OPENBLAS_NUM_THREADS=1 .venv/newest/bin/pytest -q -n 2

# Needs root, and the programs that .ci/system-setup installs.
test-system: .venv
	$(INSTALL) --editable '.[browser]'
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -m '$(SYSTEM)'

# Needs root and buildah. It takes minutes, so CI leaves it out.
test-image:
	tests/deploy/image.sh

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
	$(BIN)/python benchmarks/ordinary.py
	$(BIN)/python benchmarks/site.py
	$(BIN)/python benchmarks/strangers.py
	$(BIN)/python benchmarks/lists.py
	$(BIN)/python benchmarks/lists.py --term --students 400
	$(BIN)/python benchmarks/marking.py
	$(BIN)/python benchmarks/quizzes.py
	$(BIN)/python benchmarks/sitting.py
	$(BIN)/python benchmarks/library.py
	$(BIN)/python benchmarks/resampling.py
