PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Many tests start a process, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format services test-lowest test-debian test-installs bench docs

demo: .venv-demo/ready  ## Run the demo. For a real model: make demo ARGS="--model ollama:qwen3"
	@.venv-demo/bin/python examples/demo.py $(ARGS)

test: .venv/ready  ## Run the tests. Those that need a service skip without it.
	$(BIN)/python -m pytest -q -n 2 --dist loadscope $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/ready
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .

services: .venv/ready  ## Install Ollama, PostgreSQL, Chromium and the small test models.
	.ci/services

test-lowest: .venv/ready  ## Run the adapter tests on the lowest versions that pyproject.toml allows.
	.ci/lowest

test-debian: .venv/ready  ## Run the tests of the code that reads text on Debian's own Python.
	.ci/debian $(ARGS)

test-installs: .venv/ready  ## Install the built package in clean environments, and run each extra's main job.
	$(BIN)/python -m pytest -q tests/installs/check_installs.py $(ARGS)

bench: .venv/bench-ready  ## Print the benchmark tables. ARGS=--write puts them into the docs.
	$(BIN)/python -m tests.benchmarks --data "$(DATA)" $(ARGS)

docs: .venv/ready  ## Write the generated pages again.
	$(BIN)/python -m tests.docs.generate

.venv-demo/ready: pyproject.toml constraints.txt
	@echo "Setting up .venv-demo (once)..."
	@$(PYTHON) -m venv .venv-demo
	@.venv-demo/bin/python $(INSTALL) --editable ".[langchain]" langchain-ollama
	@touch $@

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable ".[dev]"
	touch $@

.venv/bench-ready: .venv/ready
	$(BIN)/python $(INSTALL) --editable ".[bench]"
	touch $@
