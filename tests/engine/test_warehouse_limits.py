"""What a cloud warehouse cannot do is refused at compile time, by name."""

import re

import pytest
import sqlglot
from msgspec import structs
from sqlglot import exp

from tests.support import ROOT, compiled, engine_of
from winze_engine import Refused
from winze_engine.sql.checks import audit_query
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.lowering import tables_of
from winze_engine.targets.limits import ALIASES
from winze_engine.targets.sizes import AsRun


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
    assert "trino can keep 254 of a row" in refusals(text, "trino")[0][1]


@pytest.mark.parametrize("name", ["_partition_day", "_TABLE_x", "_file_name", "Staged"])
def test_a_name_that_bigquery_keeps(name):
    assert {code for code, _ in refusals(model([name]), "bigquery")} == {"engine-limit"}


def test_a_column_that_would_end_its_quotes_on_bigquery():
    text = model(["at"]).replace("{from: $.at}", """{from: "$['a`b']"}""")
    [(_, message)] = refusals(text, "bigquery")
    assert "has no column with ```" in message


def test_the_places_of_a_decimal_on_snowflake():
    text = model(["share"]).replace("timestamp", "'decimal(38,38)'")
    assert [code for code, _ in refusals(text, "snowflake")] == ["engine-limit"]
    assert compiled(text, "dbt", "duckdb")
    assert compiled(text.replace("38,38", "38,37"), "dbt", "snowflake")


def aliases_beside(fields, sql):
    """Of the tables in each SELECT that names one of the fields alone."""
    for column in sqlglot.parse_one(sql, "bigquery").find_all(exp.Column):
        select = column.parent_select
        if column.name in fields and not column.table and select.args.get("from_"):
            for source in (select.args["from_"], *select.args.get("joins", ())):
                yield source.this.alias_or_name


def test_on_bigquery_no_field_can_have_the_name_of_a_table_beside_it():
    every_key = (ROOT / "tests/engine/every_key.yaml").read_text()
    engine = engine_of(every_key)
    assert not engine.errors()
    context = AsRun(engine.index, structs.replace(DIALECTS["bigquery"], is_proven=True))
    tables = [table for key in list(engine.index.sites) for table in tables_of(key, context)]
    published = (table for table in tables if not table.relation.is_helper)
    fields = {
        column.name for table in published for column in table.columns if column.name[0] != "_"
    }
    # Those two are a field there, and a column of an archive or a ledger too.
    fields -= {"batch", "kind"}
    found = set()
    for table in filter(lambda table: table.query, tables):
        stages = [stage.name for stage in table.query.stages]
        # These stages give way to a field.
        steps = stages[stages.index("merged") :] if "merged" in stages else ()
        is_own = table.relation.role in ("staged", "found", "ledger", "entity", "mart")
        found |= set(aliases_beside(fields, table.query.sql) if is_own else ()) - {*steps}
        for check in (*table.audits, *table.guards):
            found |= set(aliases_beside(fields, audit_query(check, context)))
    named = {
        alias for alias in found if "__" not in alias and not alias.startswith(("mart_", "_winze_"))
    }
    # That one is in a step's own SQL.
    assert named - ALIASES == {"orders"}
    assert len(named & ALIASES) > 5


def test_a_stage_gives_way_to_a_field_of_its_name():
    files = compiled(
        model(["ranked", "merged"], "dedupe: {keep: latest_by, field: ranked}"), "dbt", "bigquery"
    )
    staged = files["models/silver/thing__staged.sql"]
    assert "FROM ranked_rows" in staged and "FROM merged_rows" in staged
    assert not re.search(r"FROM (ranked|merged)\b", staged)
