"""A dbt project."""

from collections.abc import Mapping
from typing import Any

from winze_engine.index import Index, Key
from winze_engine.model import names
from winze_engine.model.mappings import Freshness, mapping
from winze_engine.sql.checks import audit_query, guard_query
from winze_engine.sql.dialect import Dialect
from winze_engine.sql.layout import call, indent
from winze_engine.sql.tables import Table, TableName
from winze_engine.targets.artifacts import Artifact, Artifacts, sealed
from winze_engine.targets.dbt_macros import macro_files, with_macro_calls
from winze_engine.targets.target import SqlTarget
from winze_engine.targets.yaml_text import dump, without_jinja

_PROJECT = """\
# This file is yours: winze writes it only when it is missing.
name: winze
version: "1.0.0"
config-version: 2
profile: winze
"""


class Dbt(SqlTarget):
    name = "dbt"
    dialects = ("duckdb", "postgres")
    name_overhead = len("__dbt_backup")
    run_time = "'{{ run_started_at.strftime(\"%Y-%m-%d %H:%M:%S.%f\") }}'"

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(with_macro_calls(dialect))

    def ref(self, table: TableName) -> str:
        return f"{{{{ ref({table.name!r}) }}}}"

    def source(self, name: str) -> str:
        return f"{{{{ source('bronze', {name!r}) }}}}"

    def published(self, table: TableName, columns: Mapping[str, str], resettable: bool) -> str:
        typed = indent(",\n".join(f"{name!r}: {type!r}" for name, type in columns.items()))
        options = ", resettable=true" * resettable
        return f"{{{{ winze_published({table.name!r}, {{\n{typed}\n}}{options}) }}}}"

    def project_files(self) -> Artifacts:
        return {"dbt_project.yml": Artifact(_PROJECT, users=True)} | macro_files(self.dialect)

    def files(self, index: Index, key: Key) -> Artifacts | None:
        return _source_file(index, key) if key[0] == "mapping" else super().files(index, key)

    def table_files(self, table: Table) -> Artifacts:
        schema, name = table.name.schema, table.name.name
        settings = ["materialized='table'", f"schema={schema!r}"]
        if table.grants is not None and self.idioms.has_grants:
            settings.append(f"grants={{'select': {list(table.grants)!r}}}")
        files: Artifacts = {}
        hooks = table.prelude(self.dialect)
        if table.guards:
            hooks.append(f"{{{{ {name}__guard() }}}}")
            files |= sealed(f"macros/guards/{name}.sql", self._guard(table))
        if hooks:
            settings.append(f"pre_hook={hooks!r}")
        lines = [f"{{{{ {call('config', settings)} }}}}"]
        lines += [f"-- depends_on: {self.ref(other)}" for other in table.after]
        files |= sealed(f"models/{schema}/{name}.sql", "\n".join([*lines, "", table.select, ""]))
        files |= sealed(f"models/{schema}/{name}.yml", _model_docs(table))
        for check in table.audits:
            config = f"{{{{ config(severity='{'error' if check.blocking else 'warn'}') }}}}"
            body = f"-- {check.description}\n{config}\n\n{audit_query(check, self)}\n"
            files |= sealed(f"tests/{check.name}.sql", body)
        return files

    def _guard(self, table: Table) -> str:
        return (
            f"{{% macro {table.name.name}__guard() %}}{{% call winze_guard() %}}\n"
            f"{guard_query(table.guards, self)}\n"
            "{% endcall %}{% endmacro %}\n"
        )


def _model_docs(table: Table) -> str:
    columns = [
        {
            "name": column.name,
            "data_type": column.type,
            "description": column.description and without_jinja(column.description),
        }
        for column in table.columns
    ]
    model = {
        "name": table.name.name,
        "description": without_jinja(table.description),
        "config": table.owner and {"meta": {"owner": without_jinja(table.owner)}},
        "columns": columns or None,
    }
    return dump({"version": 2, "models": [model]})


def _source_file(index: Index, key: Key) -> Artifacts | None:
    """dbt takes each source table once, so the first mapping that reads one declares it."""
    reader = mapping(index, key[1])
    if reader is None:
        return None
    folded = reader.source.casefold()
    readers = mapping.linked(index, "source", folded)
    if readers[0].name != reader.name:
        return None
    tables = [
        _source_table(name, [m.freshness for m in readers if m.source == name and m.freshness])
        for name in sorted({other.source for other in readers})
    ]
    bronze = {"name": "bronze", "schema": "bronze", "tables": tables}
    return sealed(f"models/bronze/{folded}.yml", dump({"version": 2, "sources": [bronze]}))


def _source_table(name: str, wishes: list[Freshness]) -> dict[str, Any]:
    table: dict[str, Any] = {"name": name, "quoting": {"identifier": True}}
    if wishes:
        freshness = {
            "warn_after": {"count": min(wish.warn_hours for wish in wishes), "period": "hour"},
            "error_after": {"count": min(wish.error_hours for wish in wishes), "period": "hour"},
        }
        table["config"] = {"loaded_at_field": names.INGESTED_AT, "freshness": freshness}
    return table
