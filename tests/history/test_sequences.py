"""Whatever happens on the way, the warehouse is what a first build over all that arrived gives.

`make soak-history` draws many more and longer sequences, through WINZE_SEEDS and WINZE_STEPS.
"""

import os
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from random import Random
from unittest.mock import patch

import pytest

from tests.history.world import InMemory, Loaders, Model
from tests.runners import Stopped, anywhere

FIRST_SEED, _, LAST_SEED = os.environ.get("WINZE_SEEDS", "1").partition("-")
SEEDS = range(int(FIRST_SEED), int(LAST_SEED or FIRST_SEED) + 1)
STEPS = int(os.environ.get("WINZE_STEPS", 6))


class Killed(Exception):
    pass


class Sequence:
    def __init__(self, runner, seed):
        self.runner, self.warehouse = runner, runner.warehouse
        self.random = Random(f"{runner.target} {runner.warehouse.dialect} {seed}")
        self.loaders = Loaders(self.random)
        self.deployed = [Model(keeps_versions=self.random.random() < 0.3)]
        self.load()
        runner.deploy(str(self.model))

    @property
    def model(self):
        return self.deployed[-1]

    def step(self):
        actions = [
            self.run,
            self.edit,
            self.edit,
            self.revert,
            self.refresh,
            self.develop,
            self.kill,
        ]
        action = self.random.choice([*actions, self.clean_up])
        # A full entity keeps nothing, so what is purged in that time never reaches an archive.
        if self.model.is_incremental and self.random.random() < 0.6:
            self.loaders.purge()
        self.load()
        print(action.__name__)
        action()

    def load(self):
        self.loaders.load()
        self.loaders.write(self.warehouse)

    def run(self):
        self.runner.run(days_later=self.random.choice([0, 1]))

    def deploy(self, model, **options):
        print(repr(model), options)
        # These deployments archive nothing themselves.
        if model == self.model or not model.is_incremental or options:
            self.run()
        self.deployed.append(model)
        self.runner.deploy(str(model), **options)
        if self.runner.target == "sqlmesh":
            # SQLMesh leaves its own kinds of table, such as the owners, as they were until then.
            self.run()

    def edit(self):
        model = self.model.edited(self.random)
        is_in_place = self.runner.target == "sqlmesh" and self.random.random() < 0.3
        self.deploy(model, **({"forward_only": True} if is_in_place else {}))

    def revert(self):
        self.deploy(self.random.choice(self.deployed))

    def refresh(self):
        if self.runner.target == "dbt":
            self.runner.invoke("build", "--full-refresh")
        else:
            self.runner.plan(restate_models=["*"])
            self.run()

    def develop(self):
        """It sees a load that production never does, and may be promoted later."""
        draft = self.random.choice([self.model.edited(self.random), *self.deployed])
        self.run()
        stray = Loaders(self.random)
        stray.load()
        stray.write(self.warehouse)
        self.runner.develop(str(replace(draft, redacts=True)))
        self.loaders.write(self.warehouse)
        self.runner.compile(str(self.model))
        self.run()
        if self.random.random() < 0.5:
            self.deploy(replace(draft, redacts=True))

    def kill(self):
        with suppress(Stopped, Killed), self.killed_after(self.random.randint(5, 150)):
            self.run()
        self.run()

    @contextmanager
    def killed_after(self, statements):
        from dbt.adapters.sql import SQLConnectionManager
        from sqlmesh.core.engine_adapter import EngineAdapter

        owner, name = {
            "dbt": (SQLConnectionManager, "add_query"),
            "sqlmesh": (EngineAdapter, "_execute"),
        }[self.runner.target]
        execute, number = getattr(owner, name), count()

        def dying(adapter, sql, *args, **kwargs):
            # SQLMesh's own state is not what is being tried.
            if '"sqlmesh".' not in sql and next(number) >= statements:
                raise Killed
            return execute(adapter, sql, *args, **kwargs)

        with patch.object(owner, name, dying):
            yield

    def clean_up(self):
        if self.runner.target == "sqlmesh":
            self.runner.clean_up()
        else:
            tables = [
                f"{self.model.table}{suffix}"
                for suffix in ("", "__staged", "__reject", "__mirror__mapped")
            ]
            with_views = " CASCADE" if self.warehouse.dialect == "postgres" else ""
            self.warehouse.rows(
                f"DROP TABLE IF EXISTS silver.{self.random.choice(tables)}{with_views}"
            )
        self.run()

    def check(self):
        model = self.model
        first = InMemory(model, self.loaders)
        tag = model.tag or "NULL"
        shown = f"SELECT id, seen, n, owner, {tag}, _source, _quality_flags"
        table = f"silver.{model.table}"
        current = " WHERE valid_to IS NULL" if model.has_versions else ""
        rows = self.warehouse.sorted(f"{shown} FROM {table}{current}")
        assert rows == first.sorted(f"{shown} FROM silver.item{current}")
        if model.is_incremental:
            # That entity has SQL of its own, and knows nothing of archives or versions.
            full = InMemory(replace(model, is_incremental=False), self.everything())
            assert rows == full.sorted(f"{shown} FROM silver.item")
        if model.has_versions:
            # The other two tables no longer hold their past versions.
            versions = f"{shown}, valid_from, valid_to FROM {{}} WHERE _source = '{model.log}'"
            assert self.warehouse.sorted(versions.format(table)) == first.sorted(
                versions.format("silver.item")
            )
            overlapping = (
                f"SELECT * FROM {table} AS a JOIN {table} AS b ON a.id = b.id AND a.valid_from < b.valid_from "
                "AND COALESCE(a.valid_to > b.valid_from, TRUE)"
            )
            assert self.warehouse.rows(overlapping) == []
        if model.is_incremental:
            of_log = f" AND {{}} = '{model.log}'" if model.has_versions else ""
            rejects = (
                f"SELECT source_relation, _load_id, failed_rules FROM {table}__reject "
                f"WHERE resolved_at IS NULL{of_log.format('source_relation')}"
            )
            rejected = (
                "SELECT _source, _load_id, STRING_SPLIT(_winze_failed_rules, ',') FROM silver.item__staged "
                f"WHERE _winze_outcome = 'rejected'{of_log.format('_source')}"
            )
            assert self.warehouse.sorted(rejects) == first.sorted(rejected)

    def everything(self):
        loaders = Loaders(Random())
        loaders.held = {
            table: rows + self.loaders.purged[table] for table, rows in self.loaders.held.items()
        }
        return loaders


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@anywhere("sqlmesh-duckdb", "dbt-postgres")
def test_each_state_is_that_of_a_first_build(runner, seed):
    sequence = Sequence(runner, seed)
    sequence.check()
    for _ in range(STEPS):
        sequence.step()
        sequence.check()
