"""fakesnow as a warehouse, for the real SQLMesh and dbt-snowflake."""

import json
from unittest.mock import patch

import pytest

from tests.snowflake.fake import shimmed
from tests.warehouses import Warehouse, take_on_trust
from winze_engine.sql.dialects import DIALECTS

_ACCOUNT = {"account": "none", "user": "winze", "password": "none", "database": "DW"}
_VARIANT = 5


def _value(given, type):
    """The connector gives an ARRAY as its JSON, and fakesnow calls its type VARIANT."""
    is_list = type == _VARIANT and str(given).startswith("[")
    return json.loads(given) if is_list else given


class SnowflakeWarehouse(Warehouse):
    dialect = "snowflake"
    text = "VARCHAR"

    def __init__(self, connection):
        self.connection = connection

    def rows(self, sql):
        cursor = self.connection.cursor().execute(sql)
        rows = cursor.fetchall()
        types = [column.type_code for column in cursor.description] if rows else []
        return [tuple(map(_value, row, types)) for row in rows]

    def load(self, table, columns, rows, schema="bronze"):
        """As a loader would, it leaves a name in lower case to be folded."""
        named = (column.partition(":") for column in columns)
        folded = [
            (name.upper() if name.islower() else name) + "".join(rest) for name, *rest in named
        ]
        super().load(table, folded, rows, schema)

    def literal(self, value):
        return super().literal(value).replace("\\", "\\\\")

    def tables(self):
        return [(schema.lower(), table.lower()) for schema, table in super().tables()]

    def name(self, schema, table):
        return ".".join(map(DIALECTS["snowflake"].identifier, (schema, table)))

    def json_text(self, column):
        return f"TO_JSON({column})"

    def sqlmesh_connection(self):
        return {"type": "snowflake", "concurrent_tasks": 1} | _ACCOUNT

    def dbt_output(self):
        return {"type": "snowflake"} | _ACCOUNT


@pytest.fixture
def fake_snowflake():
    """A connection. Within it, the connector cannot make a real one."""
    import fakesnow
    import snowflake.connector

    refuse = AssertionError("a test tried to reach Snowflake")
    with (
        patch.object(snowflake.connector.SnowflakeConnection, "__init__", side_effect=refuse),
        shimmed(),
        fakesnow.patch(),
    ):
        yield snowflake.connector.connect(database="DW", schema="PUBLIC")


@pytest.fixture
def snowflake_warehouse(fake_snowflake, monkeypatch):
    take_on_trust("snowflake", monkeypatch)
    return SnowflakeWarehouse(fake_snowflake)
