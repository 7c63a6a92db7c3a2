"""Each database that can run here, in a session zone that is not UTC."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from tests.bigquery import BigQuery
from tests.trino_server import connect
from winze_engine.sql.dialects import DIALECTS

# Half an hour off, and with daylight saving, so that any use of the session's zone shows.
SESSION_ZONE = "America/St_Johns"
ANSI_MODE = "spark.sql.ansi.enabled"

DATABASES = [
    "duckdb",
    pytest.param("postgres", marks=pytest.mark.system),
    pytest.param("spark", marks=pytest.mark.system),
    pytest.param("trino", marks=pytest.mark.system),
    pytest.param("bigquery", marks=pytest.mark.slow),
]
# It is Spark's but for its JSON, so only the tests of that are run twice.
on_databricks_too = pytest.mark.parametrize(
    "database", [*DATABASES, pytest.param("databricks", marks=pytest.mark.system)], indirect=True
)
# Its cases are in the selfcheck, which runs them all in one query.
in_the_selfcheck = pytest.mark.seldom_on("spark", "databricks", "trino", "bigquery")


def pytest_collection_modifyitems(config, items):
    """Only `make test-stacks` runs a test on the databases that it is `seldom_on`."""

    def is_seldom(item):
        database = getattr(item, "callspec", None) and item.callspec.params.get("database")
        return any(database in mark.args for mark in item.iter_markers("seldom_on"))

    if "WINZE_STACKS" not in os.environ:
        config.hook.pytest_deselected(items=[*filter(is_seldom, items)])
        items[:] = [item for item in items if not is_seldom(item)]


class Database:
    """A session on one database."""

    def __init__(self, name, run):
        self.name = name
        self.dialect = DIALECTS[name]
        self._run = run

    def query(self, sql):
        return [tuple(row) for row in self._run(sql)]

    @property
    def is_spark(self):
        return self.name in ("spark", "databricks")

    def create(self, table, select):
        self.query(f"CREATE TABLE {table} {'USING parquet ' if self.is_spark else ''}AS {select}")


@dataclass(frozen=True)
class PostgresCluster:
    """Reached through the Unix socket in the folder `host`, without a password."""

    host: str
    port: int = 5432
    user: str = "winze"

    def connect(self, database="postgres"):
        import psycopg2

        connection = psycopg2.connect(
            host=self.host, port=self.port, user=self.user, dbname=database
        )
        connection.autocommit = True
        return connection

    def create_database(self):
        """The name of a new, empty database."""
        name = f"test_{os.urandom(6).hex()}"
        connection = self.connect()
        connection.cursor().execute(f"CREATE DATABASE {name}")
        connection.close()
        return name


def _postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if program := shutil.which(name) or (debian and debian[-1]):
        return program
    pytest.fail(f"`{name}` was not found: install PostgreSQL, or run with -m 'not system'")


@pytest.fixture(scope="session")
def postgres_cluster():
    # Not under pytest's own folder: that is private to root, and too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="winze-pg-") as folder:
        owner = "nobody" if os.geteuid() == 0 else None
        if owner:
            shutil.chown(folder, owner)

        def run(program, *args):
            command = [_postgres_program(program), "-D", f"{folder}/data", *args]
            subprocess.run(command, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        cluster = PostgresCluster(folder)
        run("initdb", "-U", cluster.user, "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        options = f"-k {folder} -p {cluster.port} -h '' -F -c timezone={SESSION_ZONE} -c jit=off"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", options)
        try:
            yield cluster
        finally:
            run("pg_ctl", "stop", "--wait", "-m", "immediate")


@pytest.fixture(scope="session")
def spark_session(tmp_path_factory):
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    os.environ["PYSPARK_PYTHON"] = sys.executable
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[1]",
        "spark.driver.memory": "2g",
        # Every query is new and small, so compiling and re-planning only cost time.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m -Xms1g",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": SESSION_ZONE,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture
def set_ansi_mode(spark_session):
    """Spark is back in ANSI mode after the test, whatever that or dbt did."""
    yield partial(spark_session.conf.set, ANSI_MODE)
    spark_session.conf.unset(ANSI_MODE)


@pytest.fixture(scope="session")
def duckdb_database():
    import duckdb

    with duckdb.connect() as connection:
        connection.execute(f"SET TimeZone = '{SESSION_ZONE}'")
        yield Database("duckdb", lambda sql: connection.execute(sql).fetchall())


@pytest.fixture(scope="session")
def postgres_database(postgres_cluster):
    connection = postgres_cluster.connect(postgres_cluster.create_database())

    def run(sql):
        with connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else []

    yield Database("postgres", run)
    connection.close()


@pytest.fixture(scope="session")
def spark_database(spark_session):
    return Database("spark", lambda sql: spark_session.sql(sql).collect())


@pytest.fixture(scope="session")
def databricks_database(spark_session):
    return Database("databricks", lambda sql: spark_session.sql(sql).collect())


@pytest.fixture(scope="session")
def trino_database(trino_port):
    schema = f"values_{os.urandom(6).hex()}"
    with connect(trino_port, schema=schema, timezone=SESSION_ZONE) as connection:
        database = Database("trino", lambda sql: connection.cursor().execute(sql).fetchall())
        database.query(f"CREATE SCHEMA {schema}")
        yield database


@pytest.fixture(scope="session")
def bigquery_database():
    return Database("bigquery", BigQuery().run)


@pytest.fixture(scope="session", params=DATABASES)
def database(request):
    return request.getfixturevalue(f"{request.param}_database")
