"""A SQLMesh project."""

import json
import re
from collections.abc import Callable, Iterable, Mapping

from msgspec import structs

from winze_engine.diagnostics import Invalid, Place, Problem
from winze_engine.incremental.index import Index, Key
from winze_engine.model.locations import location_of
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.sources import DbtSource, TheirModel, source_named
from winze_engine.model.steps.steps import step
from winze_engine.sql.checks import audit_query, guard_query
from winze_engine.sql.context import Sql
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Query
from winze_engine.sql.steps import staged_output
from winze_engine.sql.tables import Check, Keep, Load, Patch, Table
from winze_engine.sql.text.layout import call, nested
from winze_engine.sql.text.quoting import escaped
from winze_engine.targets.artifacts import Artifact, Artifacts, runtime_file, sealed
from winze_engine.targets.host import Clash, Host, host_of
from winze_engine.targets.sqlmesh.host import clashes, has_a_config, models_named
from winze_engine.targets.sqlmesh.macros import (
    deferred,
    macro_files,
    reads_values,
    with_macro_calls,
)
from winze_engine.targets.sqlmesh.python_steps import exposed_values, wrapper_file
from winze_engine.targets.sqlmesh.schedules import SCHEDULE_KEYS, scheduled
from winze_engine.targets.storing import layout_of
from winze_engine.targets.target import SqlTarget
from winze_selectors import Relation

_CONFIG = """\
# This file is yours: winze writes it only when it is missing.
# Add a gateway here, or give one in SQLMESH__GATEWAYS__<NAME>__CONNECTION__... variables.
model_defaults:
  dialect: {dialect}
"""


# The properties that name columns.
_OF_COLUMNS = ("grain", "grains", "references", "clustered_by")
_PLAIN_ROLE = re.compile("[a-z_][a-z0-9_]*|[A-Z_][A-Z0-9_]*")
_SLOT = "@WINZE_SLOT("


class SQLMesh(SqlTarget):
    run_time = "@execution_ts"

    def __init__(self, index: Index, dialect: Dialect) -> None:
        super().__init__(index, with_macro_calls(dialect))

    def name_overhead(self, schema: str) -> int:
        # It stores a table as `<schema>__<name>__<version>`, with more while it migrates that.
        return max(len(schema.encode()), len("silver")) + len("____4294967295_schema_tmp")

    def spell(self, relation: Relation) -> str:
        origin = source_named(self.index, relation.owner).origin if relation.is_source else None
        if not isinstance(origin, TheirModel):
            return self.location(relation).spelled(self.id)
        found = [] if origin.parts[1:] else models_named(host_of(self.index), origin.parts[0])
        return ".".join(map(self.id, found[0] if found else origin.parts))

    def clashes(self, host: Host, files: Artifacts) -> Iterable[Clash]:
        return clashes(self.index, host, files)

    def refusals(self, index: Index, key: Key) -> list[Problem] | None:
        found = Findings(Place(*key))
        if key[0] == "source" and isinstance(source_named(index, key[1]).origin, DbtSource):
            message = "`source` names a source of dbt's, and SQLMesh has none"
            help = "write `target: dbt` in winze.yaml, or give the `schema` and `table`"
            found.add("engine-limit", message, help, found.here.at("source"))
        wired = step(index, key[1]) if key[0] == "step" else None
        exposed = exposed_values(index, wired, self) if wired else []
        return [*(super().refusals(index, key) or ()), *found.problems, *exposed] or None

    def check_role(self, role: str) -> None:
        super().check_role(role)
        is_identifier = self.platform.grants == "by_the_tool" and not self.platform.role_prefixes
        if is_identifier and not _PLAIN_ROLE.fullmatch(role):
            message = f"on {self.dialect.name}, SQLMesh loses the quotes that this name needs"
            raise Invalid("engine-limit", message, "grant to a role that has this one as a member")

    def slot(self, kind: str, default: str, *args: str | Sql | Relation) -> str:
        texts = (self.ref(a) if isinstance(a, Relation) else a for a in args)
        arguments = [a.text if isinstance(a, Sql) else self._text(a) for a in texts]
        return f"{_SLOT}{', '.join([self._text(kind), default, *arguments])})"

    def schema_of(self, relation: Relation, schema: str) -> str:
        if relation.layer != "archive":
            return schema
        # `sqlmesh destroy` drops every schema that has a model. Its name counts towards a table's.
        return f"{schema.removesuffix('_archive')}_next"

    def project_files(self, index: Index) -> Artifacts:
        files = macro_files(self.dialect)
        if not has_a_config(host_of(index)):
            files["config.yaml"] = Artifact(_CONFIG.format(dialect=self.dialect.name), users=True)
        if index.linked("kind", "step"):
            files |= runtime_file("sqlmesh", "winze_steps.py")
        # Always, since the janitor needs them for the tables of models that are gone.
        for name in ("tables", "stages", "patches", "writes", "kinds"):
            files |= runtime_file("sqlmesh", f"winze_{name}.py", "materializations")
        if index.linked("grants", "") and self.platform.grants == "by_winze":
            files |= runtime_file("sqlmesh", "winze_grants.py")
        return files

    def files(self, index: Index, key: Key) -> Artifacts | None:
        kind, name = key
        if kind == "step_file":
            return sealed(name, index.specs(kind, name)[0])
        files = super().files(index, key) or {}
        if kind == "step" and (wired := step(index, name)) and wired.query is None:
            for output in wired.outputs:
                staged = staged_output(wired, wired.outputs[output], self)
                files |= wrapper_file(index, wired, output, staged, self)
        return files or None

    def table_files(self, table: Table) -> Artifacts:
        files: Artifacts = {}
        if table.query:
            path = f"models/{table.relation.layer}/{self.name_of(table.relation)}.sql"
            files |= sealed(path, self._model(table, table.query))
        for check in table.audits:
            files |= sealed(f"audits/{check.name}.sql", self._audit(check, table))
        return files

    def _model(self, table: Table, query: Query) -> str:
        sql, depends_on = query.sql, table.after or None
        if reads_values(sql):
            # SQLMesh wants to be told, even that it reads nothing.
            sql, depends_on = deferred(sql), (*query.reads, *table.after)
        layout = layout_of(table, self).sqlmesh
        statements = [self._header(table, self._kind(table, sql, layout), layout, depends_on)]
        if table.guards:
            statements.append("@WINZE_GUARD" + nested(guard_query(table.guards, self)))
        statements.append(sql)
        if table.grants is not None and self.platform.grants == "by_winze":
            name = self._text(self.ref(table.relation))
            grant = call("@WINZE_GRANT", [name, *map(self._text, table.grants)])
            statements += [grant, f"ON_VIRTUAL_UPDATE_BEGIN; {grant}; ON_VIRTUAL_UPDATE_END"]
        return ";\n\n".join(statements) + ";\n"

    def _kind(self, table: Table, sql: str, layout: Mapping[str, str]) -> str:
        match table.load:
            case Load.VIEW:
                return "VIEW"
            case Keep() as keep:
                return self._custom("winze_keep", self._keep_options(table, keep))
            case Patch() as patch:
                return self._custom("winze_patch", self.patch_options(table, patch, self.ref))
        # SQLMesh may overwrite only the partitions that get rows, and leave the others.
        has_partitions = "partitioned_by" in layout
        return self._custom("winze_replace", {}) if has_partitions or _SLOT in sql else "FULL"

    def _custom(self, name: str, options: dict[str, object]) -> str:
        properties = f"materialization_properties ('options' = {self._text(json.dumps(options))})"
        return f"CUSTOM (materialization '{name}',\n  {properties})"

    def _keep_options(self, table: Table, keep: Keep) -> dict[str, object]:
        relation = table.relation
        kept = structs.replace(location_of(self.index, relation), table=keep.name)
        # Format 1 had a ledger beside its entity. Left as a table, that would stop the janitor.
        obsolete = relation.role == "ledger" and self.ref(structs.replace(relation, layer="silver"))
        own = {"own": kept.spelled(self.id), "obsolete": obsolete}
        return self.keep_options(table, keep, self.ref) | own

    def _header(
        self,
        table: Table,
        kind: str,
        layout: Mapping[str, str],
        depends_on: Iterable[Relation] | None,
    ) -> str:
        properties = [
            f"name {self.ref(table.relation)}",
            f"kind {kind}",
            f"dialect {self.dialect.name}",
            f"description {self._text(table.description)}",
            # The optimizer rewrites conditions whose order keeps a cast safe. The team's formatter
            # would break the file's seal, and its linter is for its own code.
            "optimize_query FALSE, formatting FALSE, ignored_rules 'ALL'",
        ]
        if table.stamp is not None:
            properties.append(f"stamp {self._text(table.stamp)}")
        if table.owner is not None:
            properties.append(f"owner {self._text(table.owner)}")
        if table.storage.tags:
            properties.append(f"tags [{', '.join(map(self._text, table.storage.tags))}]")
        properties += self._configured(table)
        properties += self._layout(table, layout) + self._grants(table)
        if depends_on is not None:
            properties.append(call("depends_on ", sorted(set(map(self.ref, depends_on)))))
        if table.columns:
            properties.append(
                call("columns ", [f"{self.id(c.name)} {c.type}" for c in table.columns])
            )
        # Even with none, or SQLMesh would render the query once more to look for comments.
        described = [column for column in table.columns if column.description]
        pairs = [f"{self.id(c.name)} = {self._text(c.description or '')}" for c in described]
        properties.append(call("column_descriptions ", pairs))
        if table.audits:
            properties.append(call("audits ", [self.id(check.name) for check in table.audits]))
        return "MODEL " + nested(",\n".join(properties))

    def _configured(self, table: Table) -> list[str]:
        """A helper table runs when its entity does, or the entity would publish old rows again."""
        properties = {
            key: f"{key} {self._value(value, self.id if key in _OF_COLUMNS else self._text)}"
            for key, value in scheduled(table, self.index).items()
            if value is not None
        }
        schedule = [properties.pop(key) for key in SCHEDULE_KEYS if key in properties]
        others = [] if table.relation.is_helper else list(properties.values())
        return [", ".join(schedule), *others] if schedule else others

    def _value(self, value: object, spell_text: Callable[[str], str]) -> str:
        match value:
            case str():
                return spell_text(value)
            case list():
                return f"({', '.join(self._value(item, spell_text) for item in value)})"
            case dict():
                pairs = (
                    f"{self._text(k)} = {self._value(v, spell_text)}" for k, v in value.items()
                )
                return f"({', '.join(pairs)})"
        return "NULL" if value is None else str(value).upper()

    def _layout(self, table: Table, ours: Mapping[str, str]) -> list[str]:
        """Unless the table's `config` has its own."""
        theirs = {} if table.relation.is_helper else table.storage.config.get("sqlmesh", {})
        return [f"{key} {sql}" for key, sql in ours.items() if key not in theirs]

    def _grants(self, table: Table) -> list[str]:
        roles, platform = self.readers(table), self.platform
        if roles is None or platform.grants != "by_the_tool":
            return []
        listed = f"{self._text(platform.privilege)} = [{', '.join(map(self._text, roles))}]"
        # On BigQuery, whoever reads a view must be able to read its table too.
        layer = "all" if self.dialect.name == "bigquery" else "virtual"
        return [f"grants ({listed}), grants_target_layer '{layer}'"]

    def _audit(self, check: Check, table: Table) -> str:
        properties = f"name {self.id(check.name)}, dialect {self.dialect.name}, formatting FALSE"
        if not check.blocking:
            properties += ", blocking FALSE"
        query = audit_query(check, self, "@this_model" if check.subject == table.relation else None)
        return f"-- {check.description}\nAUDIT ({properties});\n\n{query}\n"

    def _text(self, text: str) -> str:
        """A property takes one literal, and SQLMesh reads no template in it."""
        one_line = " ".join(text.splitlines())
        return f"'{escaped(one_line, self.dialect.escapes)}'"
