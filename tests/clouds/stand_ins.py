"""The real SQLMesh and dbt-bigquery on BigQuery's reference evaluator."""

import os
import re
import subprocess
from contextlib import contextmanager
from multiprocessing import Pipe
from pathlib import Path

import pytest

from tests.bigquery import bare
from tests.clouds.bigquery_project import BigQueryProject
from tests.support import ROOT
from tests.warehouses import Warehouse, take_on_trust

_TYPES = {"BOOLEAN": "BOOL", "BIGINT": "INT64", "INT": "INT64", "TIMESTAMP": "DATETIME"}


class BigQueryWarehouse(Warehouse):
    dialect = "bigquery"
    text = "STRING"
    quote = "`"

    def __init__(self):
        self.project = BigQueryProject()

    def rows(self, sql):
        return self.project.execute(sql)[1]

    def load(self, table, columns, rows, schema="bronze"):
        typed = [re.sub(r":DECIMAL.*", ":BIGNUMERIC", column).partition(":") for column in columns]
        columns = [f"{name}:{_TYPES.get(type, type or self.text)}" for name, _, type in typed]
        super().load(table, columns, rows, schema)

    def literal(self, value):
        if value is None:
            return "NULL"
        return "'" + "".join(f"\\U{ord(character):08x}" for character in str(value)) + "'"

    def insert(self, table, rows):
        self.rows(f"INSERT INTO {table} SELECT {' UNION ALL SELECT '.join(rows)}")

    def tables(self):
        return [name.split(".") for name, kind in self.project.listing().items() if kind == "TABLE"]

    def update(self, table, values):
        replaced = ", ".join(f"{sql} AS {column}" for column, sql in values.items())
        self.project.store(table, f"SELECT * REPLACE ({replaced}) FROM {table}")

    def days_before(self, time, days):
        return f"{time} - INTERVAL {days} DAY"

    def json_text(self, column):
        return f"TO_JSON_STRING({column})"

    def sqlmesh_connection(self):
        return {"type": "bigquery", "project": "project", "check_import": False}

    def dbt_output(self):
        return {
            "type": "bigquery",
            "method": "oauth-secrets",
            "token": "none",
            "project": "project",
        }


def _sqlmesh_adapter(project):
    """SQLMesh's own, less the calls of Google's client."""
    import pandas as pd
    from sqlglot import exp
    from sqlmesh.core.dialect import to_schema
    from sqlmesh.core.engine_adapter import BigQueryEngineAdapter, EngineAdapter
    from sqlmesh.core.engine_adapter.shared import DataObject, DataObjectType, SourceQuery

    def name_of(table):
        return bare(exp.table_name(table, dialect="bigquery"))

    class Adapter(BigQueryEngineAdapter):
        create_schema = EngineAdapter.create_schema

        def _execute(self, sql, *args, **options):
            self._names, rows = project.execute(sql)
            self._query_data = iter(rows)

        def _fetch_native_df(self, query, quote_identifiers=False):
            rows = self.fetchall(query, quote_identifiers=quote_identifiers)
            return pd.DataFrame(rows, columns=self._names)

        def _df_to_source_queries(self, df, types, batch_size, target_table, source_columns=None):
            """A load job, which is no statement."""
            texts = [tuple(exp.cast(exp.convert(v), "text") for v in row) for row in df.to_numpy()]
            rows = exp.values(texts, "given", list(types))
            typed = exp.select(*self._casted_columns(types)).from_(rows)
            project.store("loads.rows", typed.sql("bigquery"))
            loaded = exp.select(*types).from_(exp.table_("rows", "loads", quoted=True))
            return [SourceQuery(lambda: loaded, lambda: project.tables.pop("loads.rows"))]

        def _begin_session(self, properties):
            pass

        def _create_column_comments(self, *args, **options):
            pass

        def get_current_catalog(self):
            return "project"

        def table_exists(self, table_name):
            return name_of(table_name) in project.tables

        def columns(self, table_name, include_pseudo_columns=False):
            types = project.types(name_of(table_name))
            return {n: exp.DataType.build(type, dialect="bigquery") for n, type in types.items()}

        def _get_data_objects(self, schema_name, object_names=None):
            schema, listing = to_schema(schema_name).db, project.listing()
            every = [name.split(".")[1] for name in listing]
            return [
                DataObject(catalog="project", schema=schema, name=name, type=DataObjectType.from_str(kind))
                for name in object_names or set(every)
                if (kind := listing.get(f"{schema}.{name}".lower()))
            ]  # fmt: skip

    return Adapter


@pytest.fixture
def bigquery_warehouse(monkeypatch):
    from sqlmesh.core.config.connection import BigQueryConnectionConfig as Config

    warehouse = BigQueryWarehouse()
    take_on_trust("bigquery", monkeypatch)
    # With these, it looks for no credentials and has nothing to connect with.
    monkeypatch.setattr(
        Config, "_engine_adapter", staticmethod(_sqlmesh_adapter(warehouse.project))
    )
    monkeypatch.setattr(Config, "_connection_factory_with_kwargs", staticmethod(object))
    return warehouse


class CloudDbt:
    """dbt in the environment that has its cloud adapters."""

    def __init__(self, pipe):
        self._pipe = pipe

    def invoke(self, arguments, project=None):
        """Gives what failed. `project` answers what dbt-bigquery asks on the way."""
        self._pipe.send(arguments)
        while True:
            method, args = self._pipe.recv()
            if method is None:
                return args
            try:
                answer = None, getattr(project, method)(*args)
            except Exception as error:
                answer = repr(error), None
            self._pipe.send(answer)


@contextmanager
def _process(python):
    ours, theirs = Pipe()
    command = [python, "-m", "tests.clouds.dbt_process", str(theirs.fileno())]
    with subprocess.Popen(command, cwd=ROOT, pass_fds=[theirs.fileno()]) as process:
        theirs.close()
        try:
            yield ours
        finally:
            process.kill()


@pytest.fixture(scope="session")
def cloud_dbt():
    python = Path(os.environ.get("WINZE_ADAPTERS", ROOT / ".venv/adapters")) / "bin/python"
    if not python.exists():
        pytest.fail(f"{python} was not found: run `make adapters`, or set WINZE_ADAPTERS")
    with _process(python) as pipe:
        yield CloudDbt(pipe)
