"""What a cloud warehouse cannot do is refused at compile time, by name."""

import pytest

from tests.support import engine_of
from winze_engine import Refused


def model(fields, entity="", source=""):
    types = "".join(f", {name}: {{type: timestamp}}" for name in fields)
    mapped = ", ".join(f"{name}: {{from: $.{name}}}" for name in fields)
    return f"""
spec_version: 1
entities:
  thing: {{grain: g, key: [id], fields: {{id: {{type: int}}{types}}}, {entity}}}
---
mapping_version: 1
source: things
target: thing
key: {{id: {{from: $.id}}}}
fields: {{{mapped}}}
{source}"""


def refusals(text, dialect, target="dbt"):
    with pytest.raises(Refused) as refusal:
        engine_of(text).build(target, dialect)
    assert engine_of(text).build(target, "duckdb").artifacts
    return [(found.code, found.message) for found in refusal.value.diagnostics]


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "trino"])
def test_a_statement_that_is_too_long(dialect):
    [(code, message)] = refusals(model([f"f{n}" for n in range(600)]), dialect)
    assert code == "engine-limit" and "thing__staged" in message and dialect in message
    assert engine_of(model([f"f{n}" for n in range(100)])).build("dbt", dialect).artifacts


def test_the_archive_of_a_source_with_too_many_columns():
    columns = ", ".join(f"c{n}: any" for n in range(2000))
    source = f"---\nsources_version: 1\nsources: {{things: {{columns: {{id: any, {columns}}}}}}}"
    text = model([], "materialization: incremental_by_key", source)
    [(code, message)] = refusals(text, "bigquery", "sqlmesh")
    assert code == "engine-limit" and "things__arrivals" in message


@pytest.mark.parametrize("name", ["_partition_day", "_TABLE_x", "_file_name"])
def test_a_name_that_bigquery_keeps(name):
    assert {code for code, _ in refusals(model([name]), "bigquery")} == {"engine-limit"}


def test_a_column_that_would_end_its_quotes_on_bigquery():
    text = model(["at"]).replace("{from: $.at}", """{from: "$['a`b']"}""")
    [(_, message)] = refusals(text, "bigquery")
    assert "has no column with ```" in message
