"""A new kind, key or dialect that some part does not handle fails here, and not in a warehouse."""

import doctest
from pathlib import Path

import pytest
import sqlglot
from msgspec import defstruct, structs
from sqlglot import exp

from tests.support import EXAMPLES, codes, engine_of, files_in
from tests.targets.small_models import entity
from winze_engine import Refused
from winze_engine.model.dependencies import behind_source
from winze_engine.model.kinds import KINDS, per_kind
from winze_engine.model.privacy import Privacy
from winze_engine.plan.changes import COMPARED
from winze_engine.plan.differences import Versions
from winze_engine.preview.script import ScriptWriter
from winze_engine.sql import query
from winze_engine.sql.checks import problems_query
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.dialects.duckdb import DUCKDB
from winze_engine.sql.lowering import QUALITY, tables_of
from winze_engine.sql.selfcheck.native_types import MADE_BY
from winze_engine.targets.platforms import PLATFORMS
from winze_engine.targets.semantic.spellings import SPELLINGS
from winze_selectors import selectors

MODEL = (Path(__file__).parent / "every_key.yaml").read_text()


def test_the_table_of_kinds_has_all_that_files_declare():
    files = files_in(EXAMPLES / "lineage/sales") | files_in(EXAMPLES / "identity")
    files |= {"all.yaml": MODEL, "exports.yaml": "exports_version: 1\nexports: {}"}
    files["tests.yaml"] = "tests_version: 1\ntests: {one: {given: {}}}"
    engine = engine_of(files)
    engine.load()
    assert {kind for kind, _ in engine.index.sites} == KINDS.keys()


@pytest.mark.parametrize("without", [" ".join([*KINDS][1:]), " ".join([*KINDS, "other"])])
def test_a_table_by_kind_cannot_leave_one_out_or_make_one_up(without):
    with pytest.raises(TypeError, match=r"\['(entity|other)'\]"):
        per_kind({}, without)


def test_a_dialect_cannot_leave_a_spelling_out():
    spellings = structs.asdict(DUCKDB)
    del spellings["split_part"]
    with pytest.raises(TypeError, match="split_part"):
        Dialect(**spellings)


def test_every_table_by_dialect_has_them_all():
    for table in (PLATFORMS, SPELLINGS, MADE_BY):
        assert table.keys() == DIALECTS.keys()
    for name in DIALECTS:
        assert codes({"winze.yaml": f"dialect: {name}", "model.yaml": entity("a", "")}) == [
            "unmapped-entity"
        ]


def test_a_key_that_no_comparer_knows_restates():
    engine = engine_of(MODEL)
    engine.load()
    versions, compared = Versions(engine.index, engine.index), set()
    for kind, name in engine.index.sites:
        if kind not in COMPARED:
            continue
        value = KINDS[kind].resolver(engine.index, name)
        wider = defstruct("Wider", [("novel", int)], bases=(type(value),), kw_only=True)
        old, new = (wider(**structs.asdict(value), novel=number) for number in (1, 2))
        classes = {found.severity for found in COMPARED[kind].compare(versions, old, new)}
        assert "restating" in classes, kind
        compared.add(kind)
    assert COMPARED.keys() - compared == {"table", "declared"}


def test_a_query_and_a_check_read_just_what_they_say():
    def named(sql):
        tables = sqlglot.parse_one(sql, "duckdb").find_all(exp.Table)
        return {f"{table.db}.{table.name}" for table in tables if table.db}

    def said(reads):
        return {str(behind_source(engine.index, read)) for read in reads}

    engine = engine_of(MODEL)
    engine.load()
    writer = ScriptWriter(engine.index, Privacy([]))
    tables = [table for key in [*engine.index.sites, QUALITY] for table in tables_of(key, writer)]
    assert len(tables) > 10
    for table in tables:
        assert named(table.query.sql) == said(table.query.reads)
        for check in table.guards + table.audits:
            assert named(problems_query(check, writer)) == said(check.reads)


def test_a_trial_is_on_the_dialect_in_use():
    nested = "UPPER(" * 8 + "note" + ")" * 8
    model = MODEL.replace("quantity < 50", f"{nested} = 'A'")
    assert codes(model) == []
    with pytest.raises(Refused) as refusal:
        engine_of(model).build("sqlmesh", "postgres")
    assert [found.code for found in refusal.value.diagnostics] == ["unsupported"]


def test_a_preview_refuses_what_cannot_be_written_out():
    model = MODEL.replace("quantity < 50", f"quantity * {'7' * 30} * {'7' * 30} > 1")
    with pytest.raises(Refused):
        engine_of(model).preview("line", None, reveal=False)


@pytest.mark.parametrize("module", [query, selectors])
def test_a_modules_example_runs(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
