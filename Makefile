PYTHON ?= python3
BIN := .venv/bin
# uv takes seconds where pip takes a minute or two, so it is used if it is there.
UV = $(or $(wildcard $(BIN)/uv),$(shell command -v uv))
INSTALL = $(if $(UV),$(UV) pip install --python $(BIN)/python,$(BIN)/python -m pip install) --quiet
# Without npm, the tests that need these are skipped.
NODE_MODULES = $(if $(shell command -v npm),tests/node_modules examples/typescript/node_modules)

.PHONY: run demo test lint docs bench faults

run: .venv/.run
	$(BIN)/sayso serve --login

demo: .venv/.run
	$(BIN)/sayso demo

test: .venv/.dev $(NODE_MODULES)
	$(BIN)/pytest -n 4 --dist worksteal -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python -m scripts.reference

bench: .venv/.bench
	$(BIN)/python -m benchmarks

faults: .venv/.dev
	$(BIN)/python -m tests.faults.storm

%/node_modules: %/package.json
	cd $* && npm install --no-package-lock --no-audit --no-fund --ignore-scripts --loglevel=error
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.run

.venv/.bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	touch $@ .venv/.run
