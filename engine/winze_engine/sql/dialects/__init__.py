"""The databases that winze writes SQL for."""

from winze_engine.sql.dialects.bigquery import BIGQUERY
from winze_engine.sql.dialects.databricks import DATABRICKS
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.dialects.duckdb import DUCKDB
from winze_engine.sql.dialects.postgres import POSTGRES
from winze_engine.sql.dialects.snowflake import SNOWFLAKE
from winze_engine.sql.dialects.spark import SPARK
from winze_engine.sql.dialects.trino import TRINO

__all__ = ["DIALECTS", "DUCKDB", "Dialect"]

DIALECTS = {
    dialect.name: dialect
    for dialect in (DUCKDB, POSTGRES, SPARK, SNOWFLAKE, BIGQUERY, DATABRICKS, TRINO)
}
