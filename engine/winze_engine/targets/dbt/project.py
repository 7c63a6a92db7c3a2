"""A dbt project."""

import json
from collections.abc import Iterable
from typing import Any

from winze_engine.diagnostics import Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.accounting import QUALITY_MART
from winze_engine.model.entities.storage import Storage
from winze_engine.model.locations import has_location
from winze_engine.model.metrics.exposures import exposure
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.sources import DbtSource, OurEntity, TheirModel, source_named
from winze_engine.model.steps.steps import step
from winze_engine.sql.checks import audit_query, guard_query
from winze_engine.sql.context import Sql
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Query
from winze_engine.sql.steps import STRICTNESS
from winze_engine.sql.tables import Column, Keep, Load, Patch, Table
from winze_engine.sql.text.layout import call
from winze_engine.targets.artifacts import Artifact, Artifacts, runtime_file, sealed
from winze_engine.targets.dbt.clashes import clashes
from winze_engine.targets.dbt.host import names_its_schemas
from winze_engine.targets.dbt.macros import (
    Variable,
    as_jinja,
    calls_macros,
    deferred,
    guard_variable,
    macro_files,
    runtime_files,
    with_macro_calls,
)
from winze_engine.targets.dbt.metricflow.layer import View, layer_of
from winze_engine.targets.dbt.metricflow.offers import warnings_of
from winze_engine.targets.dbt.metricflow.spine import SPINE, needs_a_spine, spine_docs, spine_sql
from winze_engine.targets.dbt.sources import SOURCE_NAME, source_files, sure_columns
from winze_engine.targets.host import Clash, Host, host_of
from winze_engine.targets.selection import needed_by
from winze_engine.targets.storing import layout_of
from winze_engine.targets.target import SqlTarget
from winze_engine.targets.yaml_text import dump, without_jinja
from winze_selectors import Relation

_SLOT = "{{ winze_slot("
_EACH_COLUMN = "winze_slot('each_column'"
_GUARD = Variable("guard")
_PROJECT = """\
# This file is yours: winze writes it only when it is missing.
name: winze
version: "1.0.0"
config-version: 2
profile: winze
"""


class Dbt(SqlTarget):
    run_time = "'{{ run_started_at.strftime(\"%Y-%m-%d %H:%M:%S.%f\") }}'"

    def __init__(self, index: Index, dialect: Dialect) -> None:
        super().__init__(index, with_macro_calls(dialect))

    def name_overhead(self, schema: str) -> int:
        return len("__dbt_backup")

    def spell(self, relation: Relation) -> str:
        if relation.role == "selfcheck":
            # Rendered, it keeps its rows under `--empty` and `--sample`.
            return f"{{{{ ref({self.name_of(relation)!r}).render() }}}}"
        if not relation.is_source:
            return f"{{{{ ref({self.name_of(relation)!r}) }}}}"
        match source_named(self.index, relation.owner).origin:
            case DbtSource(source, table):
                return f"{{{{ source({source!r}, {table!r}) }}}}"
            case TheirModel(parts, package):
                arguments = ", ".join(map(repr, filter(None, (package, parts[-1]))))
                return f"{{{{ ref({arguments}) }}}}"
        return f"{{{{ source({SOURCE_NAME!r}, {relation.name!r}) }}}}"

    def before_alias(self, relation: Relation) -> str:
        # Under `--empty`, dbt gives a table an alias of its own where a subquery needs one.
        table = self.ref(relation)
        return f"(SELECT * FROM {table})" if self.dialect.name == "postgres" else table

    def clashes(self, host: Host, files: Artifacts) -> Iterable[Clash]:
        return clashes(self.index, host, files)

    def slot(self, kind: str, default: str, *args: str | Sql | Relation) -> str:
        texts = (self.name_of(a) if isinstance(a, Relation) else a for a in args)
        arguments = [as_jinja(a.text) if isinstance(a, Sql) else repr(a) for a in texts]
        return f"{_SLOT}{', '.join([repr(kind), as_jinja(default), *arguments])}) }}}}"

    def each_column(self, source: Relation, skipped: str, template: str) -> str:
        """A unit test does not say which columns its rows have, so it takes those that are sure."""
        sure = json.dumps(sure_columns(self.index, source.name))
        return self.slot("each_column", "''", Sql(self.ref(source)), skipped, Sql(template), sure)

    def project_files(self, index: Index) -> Artifacts:
        files = {"dbt_project.yml": Artifact(_PROJECT, users=True)} | macro_files(self.dialect)
        if not names_its_schemas(host_of(index)):
            files |= runtime_file("dbt", "generate_schema_name.sql")
        if index.linked("history", "") or self.dialect.lists_columns:
            files |= runtime_files(self.dialect)
        if index.linked("grants", "") and self.platform.grants == "by_winze":
            files |= runtime_file("dbt", "winze_grants.sql")
        if needs_a_spine(index):
            config = self._config(Table(Relation.calendar(SPINE), "", None, load=Load.VIEW))
            files |= _view_file(SPINE, config, spine_sql(self.dialect))
            files |= sealed(f"models/gold/{SPINE}.yml", spine_docs())
        return files

    def files(self, index: Index, key: Key) -> Artifacts | None:
        if key[0] == "exposure":
            return _exposure_file(index, key[1])
        files = (super().files(index, key) or {}) | source_files(key, self)
        return files | self._semantic_files(key) or None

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
        reader = mapping(index, name) if kind == "mapping" else None
        if reader and reader.freshness and isinstance(reader.source.origin, TheirModel | OurEntity):
            message = "dbt checks the freshness of sources, and this is a model"
            help = "set it on the source that the model reads"
            found.add("engine-limit", message, help, found.here.at("freshness"), severity="warning")
        stored = {"entity": Relation.entity, "source": Relation.source}.get(kind)
        if stored and self.dialect.name == "spark" and self._names_a_database(stored(name)):
            message = "dbt on spark cannot name a `database`, only a schema"
            found.add("engine-limit", message, "use the session's own catalog", found.here)
        tables = [name] if kind == "entity" else []
        tables += [output.name for output in wired.outputs.values()] if wired else []
        for table in tables:
            if index.linked("gold", table.casefold()) or table.casefold() == QUALITY_MART.name:
                message = (
                    f"`{table}` is also a table in `gold`, and dbt has one name for each model"
                )
                found.add("name-clash", message, "rename one of them", found.here)
        found.problems += warnings_of(index, key, self.dialect)
        return [*(super().refusals(index, key) or ()), *found.problems] or None

    def _names_a_database(self, relation: Relation) -> bool:
        is_placed = not relation.is_source or has_location(self.index, relation)
        return is_placed and self.location(relation).database is not None

    def table_files(self, table: Table) -> Artifacts:
        assert table.query
        name = self.name_of(table.relation)
        stem = f"models/{table.relation.layer}/{name}"
        files = sealed(f"{stem}.sql", self._model(table, table.query))
        if _is_documented(table):
            files |= sealed(f"{stem}.yml", _model_docs(name, table))
        for check in table.audits:
            config = f"{{{{ config(severity='{'error' if check.blocking else 'warn'}') }}}}"
            body = f"-- {check.description}\n{config}\n\n{audit_query(check, self)}\n"
            files |= sealed(f"tests/{check.name}.sql", body)
        return files

    def _model(self, table: Table, query: Query) -> str:
        sql, depends_on = query.sql, table.after
        if calls_macros(sql):
            sql, depends_on = deferred(sql), (*query.reads, *table.after)
        head = [] if _is_documented(table) else [f"-- {without_jinja(table.description)}"]
        if table.guards:
            head.append(guard_variable(_GUARD, guard_query(table.guards, self)))
        head.append(_config_call(self._config(table)))
        head += (f"-- depends_on: {name}" for name in sorted(set(map(self.ref, depends_on))))
        return "\n".join([*head, "", sql, ""])

    def _semantic_files(self, key: Key) -> Artifacts:
        layer = layer_of(key, self)
        if layer is None:
            return {}
        entries = {"semantic_models": layer.semantic_models, "metrics": layer.metrics}
        text = dump({"version": 2} | {kind: listed or None for kind, listed in entries.items()})
        files = sealed(f"models/semantic/{key[0]}s/{key[1]}.yml", text)
        for view in layer.views:
            files |= _view_file(view.name, self._view_config(view), view.sql)
        return files

    def _view_config(self, view: View) -> dict[str, Any]:
        served, storage = view.mart, Storage(tags=view.mart.storage.tags)
        like = Table(served.table, "", None, load=Load.VIEW, grants=served.grants, storage=storage)
        return {key: value for key, value in self._config(like).items() if key != "alias"}

    def _config(self, table: Table) -> dict[str, Any]:
        name, stored = self.name_of(table.relation), self.location(table.relation)
        # Only where dbt does not quote a name itself.
        alias = self.id(stored.table) if self.dialect.folds_up else stored.table
        materialized, options = self._materialization(table)
        is_refilled = isinstance(table.load, Patch) and bool(table.columns)
        config: dict[str, Any] = {
            "materialized": materialized,
            "database": stored.database,
            "schema": stored.schema,
            "alias": alias if alias != name else None,
            "tags": list(table.storage.tags),
            "pre_hook": ["{{ winze_keep_history() }}"] if is_refilled else [],
        }
        if self.dialect.name == "spark" and any(c.name == STRICTNESS for c in table.guards):
            # dbt-spark turns it off for each connection.
            config["pre_hook"].append("SET spark.sql.ansi.enabled = true")
        if table.guards:
            config["pre_hook"].append(_GUARD)
        config = {key: value for key, value in config.items() if value}
        layout = layout_of(table, self).dbt
        config |= layout
        if not table.relation.is_helper:
            for key, value in table.storage.config.get("dbt", {}).items():
                are_properties = key.endswith("properties") and isinstance(value, dict)
                config[key] = layout.get(key, {}) | value if are_properties else value
        if options:
            config["meta"] = {**(config.get("meta") or {}), "winze": options}
        if (roles := self.readers(table)) is not None:
            config["grants"] = {self.platform.privilege: list(map(self._role, roles))}
        if roles is not None and self.platform.grants == "by_winze":
            theirs = config.get("post_hook") or []
            usage = f"{{{{ winze_grant_usage({roles!r}) }}}}"
            config["post_hook"] = [usage, *(theirs if isinstance(theirs, list) else [theirs])]
        return config

    def _role(self, name: str) -> str:
        """Two adapters paste a role into GRANT as it stands. The others quote it."""
        return self.id(name) if self.dialect.name in ("postgres", "snowflake") else name

    def _materialization(self, table: Table) -> tuple[str, dict[str, Any] | None]:
        """With what it is told."""
        match table.load:
            case Keep() as keep:
                is_ledger = table.relation.role == "ledger"
                rejects = is_ledger and self.name_of(
                    Relation.helper(table.relation.owner, "reject")
                )
                options = self.keep_options(table, keep, self.name_of)
                return "winze_keep", options | {"rejects": rejects}
            case Patch(inputs) as patch if inputs:
                return "winze_patch", self.patch_options(table, patch, self.name_of)
        if table.load == Load.VIEW:
            return "view", None
        # The other slots of a table that is always built whole are right as they stand.
        lists_columns = table.query is not None and _EACH_COLUMN in table.query.sql
        return "winze_replace" if lists_columns or self.dialect.name == "trino" else "table", None


def _config_call(config: dict[str, Any]) -> str:
    settings = call("config", [f"{key}={value!r}" for key, value in config.items()])
    return f"{{{{ {settings} }}}}"


def _view_file(name: str, config: dict[str, Any], sql: str) -> Artifacts:
    return sealed(f"models/gold/{name}.sql", f"{_config_call(config)}\n\n{sql}\n")


def _is_documented(table: Table) -> bool:
    """dbt takes as long to parse a model's YAML as its SQL, so a mere helper has none."""
    return bool(table.columns) or not table.relation.is_helper


def _listed_columns(table: Table) -> list[Column]:
    """Each slows every parse, so one without a description is listed only where dbt needs it."""
    config = {} if table.relation.is_helper else table.storage.config.get("dbt", {})
    # Its table outlives a run, and `persist_docs` clears an old comment only of a listed column.
    is_patched = isinstance(table.load, Patch) and bool(table.load.inputs)
    if "contract" in config or is_patched:
        return list(table.columns)
    return [column for column in table.columns if column.description is not None]


def _model_docs(name: str, table: Table) -> str:
    columns = [
        {
            "name": column.name,
            "data_type": column.type,
            "description": column.description and without_jinja(column.description),
        }
        for column in _listed_columns(table)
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
