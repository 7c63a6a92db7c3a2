PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false
export SQLMESH__DISABLE_ANONYMIZED_ANALYTICS := true

.PHONY: demo febrl test test-all lint bench vsix

demo: .venv/demo.installed
	$(BIN)/python examples/demo.py

febrl: .venv/febrl.installed
	$(BIN)/python examples/febrl.py

test: .venv/test.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m 'not system'

# The tests that `make test` leaves out. They need PostgreSQL, Java 17, Node 20 and Neovim.
test-all: .venv/all.installed tests/cube/node_modules clients/vscode/node_modules
	$(BIN)/pytest --numprocesses 2 -m system

lint: .venv/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/all.installed
	$(BIN)/python -m benchmarks

vsix: clients/vscode/node_modules
	npm run --prefix clients/vscode package

%/node_modules: %/package.json
	npm install --prefix $* --ignore-scripts --no-audit --no-fund --no-package-lock
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
