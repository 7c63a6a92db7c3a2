"""The databases that SQLMesh and dbt build in, as a test loads and reads them."""

import json
from functools import partialmethod

import duckdb
import pytest
from msgspec import structs

from tests.databases import SESSION_ZONE
from tests.trino_server import CATALOG, connect
from winze_engine.sql.dialects import DIALECTS


class Warehouse:
    text = "TEXT"
    quote = '"'

    def load(self, table, columns, rows, schema="bronze"):
        """Replaces a table. Each column is `name`, which is text, or `name:TYPE`."""
        typed = [(*column.split(":"), self.text)[:2] for column in columns]
        definition = ", ".join(f"{self.quote}{name}{self.quote} {type}" for name, type in typed)
        self.rows(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        self.rows(f"DROP TABLE IF EXISTS {schema}.{table}")
        self.rows(f"CREATE TABLE {schema}.{table} ({definition})")
        values = [
            ", ".join(
                f"CAST({self.literal(v)} AS {t})" for v, (_, t) in zip(row, typed, strict=True)
            )
            for row in rows
        ]
        if values:
            self.insert(f"{schema}.{table}", values)

    def insert(self, table, rows):
        self.rows(f"INSERT INTO {table} VALUES ({'), ('.join(rows)})")

    def literal(self, value):
        return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"

    def sorted(self, sql):
        return sorted(self.rows(sql), key=repr)

    def tables(self):
        """The schema and the name of each."""
        return self.rows("SELECT table_schema, table_name FROM information_schema.tables")

    def name(self, schema, table):
        return f"{schema}.{self.quote}{table}{self.quote}"

    def days_before(self, time, days):
        return f"{time} - INTERVAL '{days}' DAY"

    def update(self, table, values):
        self.rows(f"UPDATE {table} SET {', '.join(f'{c} = {sql}' for c, sql in values.items())}")

    def json_text(self, column):
        return f"CAST({column} AS {self.text})"

    def json(self, sql):
        return [json.loads(text) for (text,) in self.rows(sql)]


class DuckDBWarehouse(Warehouse):
    dialect = "duckdb"

    def __init__(self, folder):
        self.path = str(folder / "warehouse.duckdb")
        # Held open, this makes the tools share one database, and so its time zone.
        self.connection = duckdb.connect(self.path)
        self.connection.execute("SET GLOBAL TimeZone = 'Asia/Kathmandu'")

    def rows(self, sql):
        return self.connection.execute(sql).fetchall()

    def sqlmesh_connection(self):
        return {"type": "duckdb", "database": self.path}

    def dbt_output(self):
        return {"type": "duckdb", "path": self.path}


class PostgresWarehouse(Warehouse):
    dialect = "postgres"

    def __init__(self, cluster):
        self.database = cluster.create_database()
        self.connection = cluster.connect(self.database)
        self.address = {"host": cluster.host, "port": cluster.port, "user": cluster.user}

    def rows(self, sql):
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def sqlmesh_connection(self):
        return {"type": "postgres", "database": self.database, "password": "none"} | self.address

    def dbt_output(self):
        return {"type": "postgres", "dbname": self.database, "password": "none"} | self.address


class SparkWarehouse(Warehouse):
    dialect = "spark"
    text = "STRING"
    quote = "`"

    def __init__(self, session):
        self.session = session

    def rows(self, sql):
        return [tuple(row) for row in self.session.sql(sql).collect()]

    def literal(self, value):
        return super().literal(value).replace("\\", "\\\\")

    def tables(self):
        schemas = [schema for (schema,) in self.rows("SHOW SCHEMAS")]
        return [row[:2] for schema in schemas for row in self.rows(f"SHOW TABLES IN {schema}")]

    def update(self, table, values):
        columns = (f"{values.get(c, c)} AS {c}" for c in self.session.table(table).columns)
        self.rows(f"CREATE TABLE default.updated AS SELECT {', '.join(columns)} FROM {table}")
        self.rows(f"INSERT OVERWRITE {table} SELECT * FROM default.updated")
        self.rows("DROP TABLE default.updated")

    def sqlmesh_connection(self):
        """Both tools find the session that is already running."""
        return {"type": "spark", "concurrent_tasks": 1}

    def dbt_output(self):
        return {"type": "spark", "method": "session", "host": "unused"}


class DatabricksWarehouse(SparkWarehouse):
    """Its SQL on plain Spark, through the tools' adapters for that."""

    dialect = "databricks"

    def json_text(self, column):
        return f"TO_JSON({column})"


class TrinoWarehouse(Warehouse):
    dialect = "trino"
    text = "VARCHAR"

    def __init__(self, port):
        self.connection = connect(port, timezone=SESSION_ZONE)
        self.address = {
            "host": "127.0.0.1",
            "port": port,
            "user": "winze",
            "timezone": SESSION_ZONE,
        }

    def rows(self, sql):
        return [tuple(row) for row in self.connection.cursor().execute(sql).fetchall()]

    def sqlmesh_connection(self):
        plain = {"method": "no-auth", "http_scheme": "http", "concurrent_tasks": 1}
        return {"type": "trino", "catalog": CATALOG} | plain | self.address

    def dbt_output(self):
        return {"type": "trino", "method": "none", "database": CATALOG} | self.address


@pytest.fixture
def duckdb_warehouse(tmp_path):
    warehouse = DuckDBWarehouse(tmp_path)
    yield warehouse
    warehouse.connection.close()


@pytest.fixture
def postgres_warehouse(postgres_cluster):
    warehouse = PostgresWarehouse(postgres_cluster)
    yield warehouse
    warehouse.connection.close()


@pytest.fixture
def spark_warehouse(spark_session, set_ansi_mode):
    warehouse = SparkWarehouse(spark_session)
    yield warehouse
    _drop_schemas(warehouse)


@pytest.fixture
def databricks_warehouse(spark_warehouse, monkeypatch):
    from sqlmesh.core.engine_adapter import SparkEngineAdapter as Adapter

    take_on_trust("databricks", monkeypatch)
    # Or SQLMesh would translate each query for Spark, and lose its VARIANTs.
    monkeypatch.setattr(Adapter, "_to_sql", partialmethod(Adapter._to_sql, dialect="databricks"))
    return DatabricksWarehouse(spark_warehouse.session)


@pytest.fixture
def trino_warehouse(trino_port):
    warehouse = TrinoWarehouse(trino_port)
    # A server that is kept running may have those of a test that was interrupted.
    _drop_schemas(warehouse)
    yield warehouse
    warehouse.connection.close()


def take_on_trust(dialect, monkeypatch):
    """Leaves out the selfcheck, which has tests of its own and would take most of a run."""
    monkeypatch.setitem(DIALECTS, dialect, structs.replace(DIALECTS[dialect], is_proven=True))


def _drop_schemas(warehouse):
    """Those of the tests that share the server and run no tool are left."""
    for (schema,) in warehouse.rows("SHOW SCHEMAS"):
        if not schema.startswith(("default", "information_schema", "values_", "selfcheck_")):
            warehouse.rows(f"DROP SCHEMA {schema} CASCADE")
