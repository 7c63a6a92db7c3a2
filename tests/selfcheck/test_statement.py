"""`winze selfcheck` passes on every database that runs here, and fails if a spelling is wrong."""

import pytest
from msgspec import structs

from tests.databases import on_databricks_too
from tests.selfcheck.breaks import BROKEN
from tests.values.support import query
from winze_engine.sql.dialects import DIALECTS, DUCKDB
from winze_engine.sql.selfcheck.statement import check_of, groups_of, selfcheck

NOT_BROKEN = {
    "not a spelling": "name is_proven original spell_call max_name_bytes max_scale bad_in_a_name "
    "hides_errors max_statement_length prefers_tables cuts_casts zones_moved_dates max_list_length",
    "stops a statement if it is wrong": "quote folds_up stop fence text_list timestamp_has_zone "
    "basics.total basics.count_type basics.no_number basics.compares_times_with_text",
    "needs a table": "optional_columns other_digits basics.as_zoned",
    "nothing that DuckDB could get wrong": "if_json is_valid_json valid_document keeps_digits "
    "takes_every_branch lists_columns unpacks_columns row_texts_are_exact has_json_floats basics.decimal_type basics.padded_decimal "
    "basics.has_decimal_constants basics.widens_products basics.to_scale",
}


@pytest.mark.seldom_on("spark", "databricks", "trino")
@on_databricks_too
def test_no_case_differs(database):
    assert database.query(selfcheck(database.dialect).sql) == []


@pytest.mark.system
@pytest.mark.seldom_on("spark")
@pytest.mark.parametrize("database", ["spark", "databricks", "trino", "bigquery"], indirect=True)
def test_nor_as_sqlmesh_writes_it(database):
    assert query(database, lambda dialect: selfcheck(dialect).sql) == []


@pytest.mark.system
@pytest.mark.seldom_on("databricks")
@pytest.mark.parametrize("database", ["spark", "databricks"], indirect=True)
def test_nor_outside_ansi_mode(database, set_ansi_mode):
    set_ansi_mode(False)
    assert query(database, lambda dialect: selfcheck(dialect).sql) == []


@pytest.mark.parametrize("name", DIALECTS)
def test_every_dialect_has_every_case_and_room_to_spare(name):
    check = selfcheck(DIALECTS[name])
    of_normalize = 0 if DIALECTS[name].is_not_nfc else 2
    assert check.cases + of_normalize == selfcheck(DUCKDB).cases > 700
    assert len(check.sql) < 700_000


def test_a_row_has_the_case_the_right_value_and_the_one_it_got(duckdb_database):
    rows = duckdb_database.query(selfcheck(BROKEN["upper"]).sql)
    assert ('string by upper of "straße"', '"STRASSE"', '"STRAẞE"') in rows


def test_it_does_not_pass_because_no_rows_came_through(duckdb_database):
    check = selfcheck(BROKEN["basics.rows"])
    assert duckdb_database.query(check.sql) == [
        ("the number of cases that ran", str(check.cases), "1")
    ]


@pytest.fixture(scope="module")
def right_groups():
    return {group.name: check_of([group], DUCKDB).sql for group in groups_of(DUCKDB)}


@pytest.mark.parametrize("spelling", BROKEN)
def test_a_wrong_spelling_gives_rows(duckdb_database, right_groups, spelling):
    """To be quick, it runs only groups that have the spelling, the smallest first."""
    dialect = BROKEN[spelling]
    groups = {group.name: check_of([group], dialect).sql for group in groups_of(dialect)}
    changed = sorted((sql for name, sql in groups.items() if sql != right_groups[name]), key=len)
    assert any(map(duckdb_database.query, changed))


def test_every_spelling_is_broken_in_turn():
    basics = (f"basics.{field.name}" for field in structs.fields(DUCKDB.basics))
    spellings = {*basics, *DUCKDB.__struct_fields__} - {"basics"}
    assert spellings - BROKEN.keys() <= set(" ".join(NOT_BROKEN.values()).split())
