"""`winze sql` and `winze selfcheck`."""

import json
import shutil

import duckdb

import winze


def test_selfcheck_needs_no_model(run, model):
    shutil.rmtree(model)
    status, sql, _ = run("selfcheck --dialect duckdb")
    assert status == 0 and duckdb.execute(sql).fetchall() == []
    printed = json.loads(run("selfcheck --dialect duckdb --json")[1])
    with winze.connect() as client:
        assert printed == {"sql": sql.rstrip("\n"), "cases": client.selfcheck("duckdb").cases}
    status, _, message = run("selfcheck --dialect duckdbb")
    assert status == 1 and "did you mean `duckdb`" in message


def test_sql_is_in_the_dialect_that_is_asked_for(run):
    status, sql, _ = run("sql model apple --dialect postgres")
    with winze.connect() as client:
        opened = client.open("model")
        assert status == 0 and sql == opened.sql("apple", dialect="postgres") + "\n"
        assert json.loads(run("sql model apple --json")[1]) == {"sql": opened.sql("apple")}
        assert opened.sql("apple") + "\n" != sql
    status, _, message = run("sql model aple")
    assert status == 1 and "did you mean `apple`" in message
