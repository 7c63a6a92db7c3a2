"""Each cloud's own dbt adapter, and SQLMesh, load its project. Neither has a connection."""

import json

import pytest
import sqlglot

from tests.runners import sqlmesh_context, tables_in
from tests.support import ROOT, compiled
from tests.warehouses import take_on_trust
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.selfcheck.statement import selfcheck

pytestmark = pytest.mark.system

MODEL = (ROOT / "tests/engine/every_key.yaml").read_text()
OUTPUTS = {
    "bigquery": {"method": "oauth-secrets", "token": "none", "project": "project"},
    "databricks": {"host": "none.invalid", "http_path": "/none", "token": "none", "catalog": "main"},
    "snowflake": {"account": "none", "user": "none", "password": "none", "database": "main"},
}  # fmt: skip


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content, encoding="utf-8")


def models_in(files):
    return {path for path in files if path.startswith("models/") and path.endswith(".sql")}


@pytest.mark.parametrize("dialect", OUTPUTS)
def test_the_real_adapter_compiles_every_model(dialect, cloud_dbt, tmp_path):
    files = compiled(MODEL, "dbt", dialect)
    output = OUTPUTS[dialect] | {"type": dialect, "schema": "ann", "threads": 1}
    profiles = {"winze": {"target": "prod", "outputs": {"prod": output}}}
    theirs = {"profiles.yml": json.dumps(profiles), "models/legacy.sql": "SELECT 1 AS code"}
    write(tmp_path, files | theirs)
    places = ["--project-dir", str(tmp_path), "--profiles-dir", str(tmp_path)]
    offline = ["--no-populate-cache", "--no-introspect", "--quiet"]
    assert cloud_dbt.invoke(["compile", *places, *offline]) == []
    written = tmp_path / "target/compiled/winze"
    assert all((written / path).exists() for path in models_in(files))


@pytest.mark.parametrize("dialect", OUTPUTS)
def test_sqlmesh_renders_every_model_and_audit(dialect, tmp_path, monkeypatch):
    from sqlmesh.core.macros import RuntimeStage

    take_on_trust(dialect, monkeypatch)
    files = compiled(MODEL, "sqlmesh", dialect)
    write(tmp_path, files)
    # Only for its state, and its name for the catalog.
    monkeypatch.setenv("SQLMESH__GATEWAYS__TEST__CONNECTION__TYPE", "duckdb")
    context = sqlmesh_context(tmp_path)
    models = [model for model in context.models.values() if model.is_sql]
    assert len(models) == len(models_in(files))
    for model in models:
        audits = [model.render_audit_query(audit) for audit, _ in model.audits_with_args]
        query = model.render_query_or_raise(runtime_stage=RuntimeStage.EVALUATING)
        assert tables_in(query, model) <= model.depends_on
        assert not any("@WINZE" in sql.sql(dialect).upper() for sql in (query, *audits))


def test_sqlglot_finds_nothing_to_write_as_databricks_own_json_operator():
    """SQLMesh sends what sqlglot writes, and `:` reads a member in another way."""
    query = sqlglot.parse_one(selfcheck(DIALECTS["databricks"]).sql, "databricks")
    assert query.find(sqlglot.exp.JSONExtract, sqlglot.exp.JSONExtractScalar) is None
