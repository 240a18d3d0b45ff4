PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: help install dev demo test lint check docs bench eval clean

help: ## List these targets
	@grep -E '^[a-z]+:.*##' Makefile | sed -E 's/:.*## /\t/'

install: $(VENV)/.installed ## Install kin and kin-mcp into .venv/bin

dev: $(VENV)/.dev ## Also install the test and lint tools

demo: install ## Play a team's day with kin, in a temporary folder
	$(BIN)/python examples/demo.py

test: dev ## Run the tests
	$(BIN)/python -m pytest -n auto

lint: dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test ## Run all that CI runs

docs: install ## Write docs/reference.md from the declared operations
	$(BIN)/python docs/make_reference.py > docs/reference.md

bench: dev ## Time kin in turn with kindex 0.49.0. DATA=folder uses real notes
	$(BIN)/python benchmarks/speed.py $(if $(DATA),--data "$(DATA)") $(ARGS)

eval: dev ## Score search on labelled questions. DATA=folder has the sets
	$(BIN)/python benchmarks/recall.py $(if $(DATA),--data "$(DATA)") $(ARGS)

clean: ## Remove the environment and every cache
	rm -rf $(VENV) dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find . -name __pycache__ -type d -prune -exec rm -rf {} +

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	if command -v npm >/dev/null; then npm install --silent --prefix $(VENV) @modelcontextprotocol/sdk; fi
	touch $@ $(VENV)/.installed
