PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint bench stress mutation platforms picture

demo: .venv/installed
	$(BIN)/census demo

test: .venv/installed-dev
	$(BIN)/python -m pytest -q --numprocesses auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

stress: .venv/installed-dev
	CENSUS_TEST_KILLS=50 CENSUS_TEST_MUTATIONS=200000 $(BIN)/python -m pytest -q -rP --numprocesses auto \
		--durations 20 tests/test_crashes.py tests/test_fuzz.py

mutation: .venv/installed-dev
	$(INSTALL) '.[dev,mutation]'
	$(BIN)/python -m benchmarks.mutation $(or $(ARGS),--sample 40)

platforms: .venv/installed-dev
	$(BIN)/python -m benchmarks.platforms

picture: .venv/installed-dev
	$(BIN)/python -m benchmarks.picture

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv; the first time takes a few minutes."
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv; the first time takes a few minutes."
	$(INSTALL) '.[dev]'
	touch $@ .venv/installed
