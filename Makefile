PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --dist worksteal
WITH_NODE = PATH="$$($(BIN)/python -c 'from chipmcp_tools.toolchain import node_folder; print(node_folder())'):$$PATH"

.PHONY: run test test-panel test-meters lint bench soak conformance fixture e2e flash deploy

run: .venv/.runtime
	@$(BIN)/chipmcp sim --port $(or $(PORT),8080)

flash deploy: .venv/.runtime
	@$(BIN)/chipmcp $@ $(if $(PORT),--port "$(PORT)")

e2e: .venv/.runtime
	@$(BIN)/chipmcp e2e "$(or $(HOST),127.0.0.1:8080)" $(if $(TOKEN),--token "$$TOKEN")

test: .venv/.dev
	$(PYTEST) --numprocesses 5

test-panel: .venv/.dev
	$(PYTEST) --numprocesses 3 -m browser

test-meters: .venv/.dev
	$(BIN)/pytest -m valgrind tests/bench

conformance: .venv/.dev
	$(BIN)/python -m conformance

fixture: .venv/.runtime
	@$(BIN)/python -m conformance --serve $(or $(PORT),3001)

bench: .venv/.dev
	$(BIN)/python -m bench

soak: .venv/.dev
	$(BIN)/python -m soak

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	"$$($(BIN)/python -c 'from chipmcp_tools.toolchain import biome; print(biome())')" ci --error-on-warnings
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/pytest --quiet tests/test_revisions_stay_apart.py
	$(WITH_NODE) $(BIN)/pyright
	$(WITH_NODE) $(BIN)/pyright --project pyright-device.json

.venv/.runtime: pyproject.toml constraints.txt
	@echo "Setting up .venv (first run only)..."
	@$(PYTHON) -c 'import sys; sys.exit("chipmcp needs Python 3.11 or later: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -m venv .venv
	@$(PIP) --editable .
	@touch $@

.venv/.dev: .venv/.runtime
	$(PIP) --editable '.[dev]'
	$(PIP) --upgrade --target .venv/stubs micropython-esp32-stubs==1.29.0.post1
	@touch $@
