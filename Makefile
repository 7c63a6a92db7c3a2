PYTHON ?= python3
# `make bench` compares with bloomery, which needs Python 3.12 or later.
BLOOMERY_PYTHON ?= python3.12
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false
export SQLMESH__DISABLE_ANONYMIZED_ANALYTICS := true
# Many containers set it, and then each process that a test or a benchmark starts compiles its source.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo febrl test test-all test-stacks test-latest golden soak soak-history lint bench trino adapters vsix

demo: .venv/demo.installed
	$(BIN)/python examples/demo.py

febrl: .venv/febrl.installed
	$(BIN)/python examples/febrl.py

test: .venv/test.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m 'not system and not slow'

# What `make test` leaves out: the slow tests, and those that need PostgreSQL, Java 17, Node 20,
# Neovim, Chromium or micromamba.
test-all: .venv/all.installed trino adapters tests/cube/node_modules clients/vscode/node_modules
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'system or slow'

# Hours long: each test that can run anywhere, in both tools on each of these.
DATABASES ?= duckdb postgres trino spark databricks bigquery snowflake
test-stacks: .venv/all.installed trino adapters
	WINZE_STACKS='$(DATABASES:%=sqlmesh-%) $(DATABASES:%=dbt-%)' $(BIN)/pytest --numprocesses 2 \
		--dist worksteal -m 'anywhere or seldom_on'

# What runs in winze's own process, on the newest libraries: those that a plain `pip install` takes.
test-latest: | $(BIN)/python
	$(PYTHON) -m venv .venv/latest
	.venv/latest/bin/python -m pip install --quiet --upgrade --upgrade-strategy eager \
		--editable . hypothesis pytest pytest-asyncio pytest-xdist
	.venv/latest/bin/pytest --numprocesses 2 -m 'not system' -k 'not sqlmesh_builds and not bigquery' \
		tests/values tests/preview

golden: .venv/test.installed
	$(BIN)/python -m tests.golden.output

soak: .venv/test.installed
	$(BIN)/python -m tests.daemon.soak

soak-history: .venv/all.installed
	WINZE_SEEDS=1-20 WINZE_STEPS=24 WINZE_STACKS='dbt-duckdb sqlmesh-postgres' \
		$(BIN)/pytest --numprocesses 2 tests/history/test_sequences.py

lint: .venv/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/all.installed trino .venv/bloomery/bin/bloomery
	$(BIN)/python -m benchmarks

trino: .venv/trino/opt/trino-server

adapters: .venv/adapters/bin/dbt

vsix: clients/vscode/node_modules
	npm run --prefix clients/vscode package

%/node_modules: %/package.json
	npm install --prefix $* --ignore-scripts --no-audit --no-fund --no-package-lock
	touch $@

# By its address, which skips the solver: conda-forge has no Java 17 for Arm.
.venv/trino/opt/trino-server: | $(BIN)/python
	address=$$(micromamba search --json --channel conda-forge trino-server=434 | $(BIN)/python -c \
		'import json, sys; print(json.load(sys.stdin)["result"]["pkgs"][0]["url"])') && \
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/trino "$$address"

# dbt's adapters for the clouds need other versions of libraries than the rest.
.venv/adapters/bin/dbt: | $(BIN)/python
	$(PYTHON) -m venv .venv/adapters
	.venv/adapters/bin/python -m pip install --quiet --no-compile dbt-core==1.11.17 \
		dbt-bigquery==1.12.1 dbt-databricks==1.12.7 dbt-snowflake==1.12.4

.venv/bloomery/bin/bloomery: | $(BIN)/python
	$(BLOOMERY_PYTHON) -m venv .venv/bloomery
	.venv/bloomery/bin/python -m pip install --quiet bloomery==0.7.0

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
