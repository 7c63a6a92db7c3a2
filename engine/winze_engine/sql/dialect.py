"""The engines that winze writes SQL for."""

from winze_engine.sql.duckdb import DuckDB
from winze_engine.sql.postgres import Postgres
from winze_engine.sql.spark import Spark
from winze_engine.sql.spellings import Dialect

__all__ = ["DIALECTS", "Dialect"]

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect for dialect in (DuckDB(), Postgres(), Spark())
}
