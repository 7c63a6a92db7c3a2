"""A dbt project."""

from collections.abc import Mapping
from typing import Any, ClassVar

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model import names
from winze_engine.model.dependencies import needed_by
from winze_engine.model.metrics.exposures import exposure
from winze_engine.model.metrics.marts import QUALITY_MART
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.mappings import Freshness, mapping
from winze_engine.model.steps.steps import step
from winze_engine.sql.checks import audit_query, guard_query
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.tables import Load, Table
from winze_engine.sql.text.layout import call, indent
from winze_engine.targets.artifacts import Artifact, Artifacts, runtime_file, sealed
from winze_engine.targets.dbt.macros import macro_files, with_macro_calls
from winze_engine.targets.target import SqlTarget
from winze_engine.targets.yaml_text import dump, without_jinja
from winze_selectors import Relation

_PROJECT = """\
# This file is yours: winze writes it only when it is missing.
name: winze
version: "1.0.0"
config-version: 2
profile: winze
"""


class Dbt(SqlTarget):
    dialects: ClassVar[tuple[str, ...]] = ("duckdb", "postgres")
    name_overhead = len("__dbt_backup")
    run_time = "'{{ run_started_at.strftime(\"%Y-%m-%d %H:%M:%S.%f\") }}'"

    def __init__(self, index: Index, dialect: Dialect) -> None:
        super().__init__(index, with_macro_calls(dialect))

    def ref(self, relation: Relation) -> str:
        if relation.is_source:
            return f"{{{{ source({relation.layer!r}, {relation.name!r}) }}}}"
        return f"{{{{ ref({self.name_of(relation)!r}) }}}}"

    def published(self, table: Relation, columns: Mapping[str, str], resettable: bool) -> str:
        typed = indent(",\n".join(f"{name!r}: {type!r}" for name, type in columns.items()))
        options = ", resettable=true" if resettable else ""
        return f"{{{{ winze_history({table.name!r}, {{\n{typed}\n}}{options}) }}}}"

    def project_files(self, index: Index) -> Artifacts:
        files = {"dbt_project.yml": Artifact(_PROJECT, users=True)} | macro_files(self.dialect)
        return files | (
            runtime_file("dbt", "winze_history.sql") if index.linked("history", "") else {}
        )

    def files(self, index: Index, key: Key) -> Artifacts | None:
        if key[0] == "exposure":
            return _exposure_file(index, key[1])
        return (super().files(index, key) or {}) | _source_files(index, key) or None

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        kind, name = key
        found = Findings(Place(kind, name))
        wired = step(index, name) if kind == "step" else None
        if wired and wired.manifest and wired.manifest.kind == "python_model":
            message = (
                f"`{wired.use}` is a Python step, and dbt runs Python only in a few warehouses, "
                "where winze could not hold it to its contract"
            )
            help = "compile for sqlmesh, or write the step as a `sql_model`"
            found.add("engine-limit", message, help, found.here.at("use"))
        tables = [name] if kind == "entity" else []
        tables += [output.name for output in wired.outputs.values()] if wired else []
        for table in tables:
            if index.linked("gold", table.casefold()) or table.casefold() == QUALITY_MART.name:
                message = (
                    f"`{table}` is also a table in `gold`, and dbt has one name for each model"
                )
                found.add("name-clash", message, "rename one of them", found.here)
        return [*(super().refusals(index, key) or ()), *found.problems] or None

    def table_files(self, table: Table) -> Artifacts:
        schema, name = table.relation.layer, self.name_of(table.relation)
        settings = ["materialized='table'", f"schema={schema!r}"]
        if table.grants is not None and self.dialect.has_grants:
            settings.append(f"grants={{'select': {list(table.grants)!r}}}")
        assert table.query
        files: Artifacts = {}
        hooks = []
        if table.load == Load.HISTORY:
            hooks.append("{{ winze_keep_history() }}")
        if table.guards:
            hooks.append(f"{{{{ {name}__guard() }}}}")
            files |= sealed(f"macros/guards/{name}.sql", self._guard(table))
        if hooks:
            settings.append(f"pre_hook={hooks!r}")
        lines = [f"{{{{ {call('config', settings)} }}}}"]
        lines += [f"-- depends_on: {self.ref(other)}" for other in table.after]
        files |= sealed(f"models/{schema}/{name}.sql", "\n".join([*lines, "", table.query.sql, ""]))
        files |= sealed(f"models/{schema}/{name}.yml", _model_docs(name, table))
        for check in table.audits:
            config = f"{{{{ config(severity='{'error' if check.blocking else 'warn'}') }}}}"
            query = audit_query(check, self)
            body = f"-- {check.description}\n{config}\n\n{query}\n"
            files |= sealed(f"tests/{check.name}.sql", body)
        return files

    def _guard(self, table: Table) -> str:
        return (
            f"{{% macro {self.name_of(table.relation)}__guard() %}}{{% call winze_guard() %}}\n"
            f"{guard_query(table.guards, self)}\n"
            "{% endcall %}{% endmacro %}\n"
        )


def _model_docs(name: str, table: Table) -> str:
    columns = [
        {
            "name": column.name,
            "data_type": column.type,
            "description": column.description and without_jinja(column.description),
        }
        for column in table.columns
    ]
    model = {
        "name": name,
        "description": without_jinja(table.description),
        "config": table.owner and {"meta": {"owner": without_jinja(table.owner)}},
        "columns": columns or None,
    }
    return dump({"version": 2, "models": [model]})


def _exposure_file(index: Index, name: str) -> Artifacts | None:
    reader = exposure(index, name)
    if reader is None:
        return None
    marts = sorted({mart for _, mart in needed_by(index, ("exposure", name))})
    described = {
        "name": name,
        "type": reader.kind,
        "owner": {"name": without_jinja(reader.owner)},
        "url": reader.url and without_jinja(reader.url),
        "depends_on": [f"ref({Relation.mart(mart).name!r})" for mart in marts],
    }
    return sealed(f"models/exposures/{name}.yml", dump({"version": 2, "exposures": [described]}))


def _sources_read(index: Index, key: Key) -> list[tuple[str, Freshness | None]]:
    if key[0] == "mapping" and (reader := mapping(index, key[1])):
        return [(reader.source, reader.freshness)]
    wired = step(index, key[1]) if key[0] == "step" else None
    return [(t.name, None) for t in (wired.inputs.values() if wired else ()) if t.is_source]


def _source_files(index: Index, key: Key) -> Artifacts:
    """dbt takes each source table once, so the first declaration that reads one declares it."""
    files: Artifacts = {}
    for folded in {name.casefold() for name, _ in _sources_read(index, key)}:
        readers = index.linked("source", folded)
        if readers[0] != key:
            continue
        reads = [read for reader in readers for read in _sources_read(index, reader)]
        tables = [
            _source_table(name, [wish for read, wish in reads if read == name and wish])
            for name in sorted({name for name, _ in reads if name.casefold() == folded})
        ]
        bronze = {"name": "bronze", "schema": "bronze", "tables": tables}
        files |= sealed(f"models/bronze/{folded}.yml", dump({"version": 2, "sources": [bronze]}))
    return files


def _source_table(name: str, wishes: list[Freshness]) -> dict[str, Any]:
    table: dict[str, Any] = {"name": name, "quoting": {"identifier": True}}
    if wishes:
        freshness = {
            "warn_after": {"count": min(wish.warn_hours for wish in wishes), "period": "hour"},
            "error_after": {"count": min(wish.error_hours for wish in wishes), "period": "hour"},
        }
        table["config"] = {"loaded_at_field": names.INGESTED_AT, "freshness": freshness}
    return table
