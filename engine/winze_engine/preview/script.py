"""The statements that build some tables from samples, in order, and the checks on them."""

import re
from collections.abc import Mapping

from msgspec import Struct, structs

from winze_engine.index import Index
from winze_engine.model import names
from winze_engine.model.dependencies import declaration_of
from winze_engine.model.marts import mart
from winze_engine.model.paths import Path
from winze_engine.model.pipelines import pipeline
from winze_engine.model.steps import Step, find_entity, writer_of
from winze_engine.preview.privacy import Privacy
from winze_engine.sql.checks import problems_query
from winze_engine.sql.dialect import DIALECTS
from winze_engine.sql.layout import named, select
from winze_engine.sql.lowering import tables_of
from winze_engine.sql.steps import staged_output
from winze_engine.sql.tables import Check, Context, Table, TableName

DUCKDB = DIALECTS["duckdb"]

_SPELLED_TABLE = re.compile(r'"\w+"\."[^"]+"')


class Source(Struct):
    """A sample to load into `bronze`."""

    paths: set[Path] = set()
    # The Python step whose output it stands in for.
    step: str | None = None
    private: set[Path] = set()

    def absorb(self, other: "Source") -> None:
        self.paths |= other.paths
        self.private |= other.private


class Statement(Struct, frozen=True):
    table: str
    sql: str
    # An error from it may quote a value.
    is_private: bool


class Probe(Struct, frozen=True):
    """A check, as a query for one sentence about each row that breaks it."""

    name: str
    description: str
    sql: str
    is_blocking: bool
    is_private: bool


class Script(Struct):
    sources: dict[str, Source] = {}
    statements: list[Statement] = []
    probes: list[Probe] = []


class ScriptWriter(Context):
    """`prefix` goes before each schema, so that two versions of a model fit in one database."""

    name_overhead = 0
    run_time = "NOW()"

    def __init__(self, index: Index, privacy: Privacy, prefix: str = "") -> None:
        super().__init__(DUCKDB)
        self.index, self.privacy, self._prefix = index, privacy, prefix
        self.script = Script()
        self._by_spelling: dict[str, TableName] = {}
        self._lowered: dict[TableName, Table] = {}
        self._is_private: dict[TableName, bool] = {}
        self._unprobed: list[tuple[Check, TableName]] = []
        self._probed: set[Check] = set()

    def ref(self, table: TableName) -> str:
        prefix = "" if table.schema == "bronze" else self._prefix
        spelled = f'"{prefix}{table.schema}"."{table.name}"'
        self._by_spelling[spelled] = table
        return spelled

    def source(self, name: str) -> str:
        return self.ref(TableName("bronze", name))

    def published(self, table: TableName, columns: Mapping[str, str], resettable: bool) -> str:
        """A preview is always the first run."""
        empty = [named(f"CAST(NULL AS {type})", self.id(name)) for name, type in columns.items()]
        return f"({select(empty, 'WHERE FALSE')})"

    def build(self, name: TableName) -> Table:
        """Adds the table, what it reads, and every check that could hold one of them back."""
        self._add(name)
        while self._unprobed:
            self._probe(*self._unprobed.pop(0))
        return self._lowered[name]

    def _add(self, name: TableName) -> bool:
        """Whether anything private goes into the table."""
        if name in self._is_private:
            return self._is_private[name]
        if name.schema == "bronze":
            source = self.script.sources.setdefault(name.name, Source())
            source.private.update(self.privacy.paths(name.name.casefold()))
            return self.privacy.masks_any(self.index, name)
        self._is_private[name] = False
        table = self._lowered.get(name) or self._lower(name)
        is_private = self._add_reads(table.select) or bool(self._private_columns(name))
        self._is_private[name] = is_private
        schema = f'CREATE SCHEMA IF NOT EXISTS "{self._prefix}{name.schema}"'
        sql = f"{schema};\nCREATE TABLE {self.ref(name)} AS\n{table.select}"
        self.script.statements.append(Statement(str(name), sql, is_private))
        self._unprobed += [(check, name) for check in (*table.guards, *table.audits)]
        return is_private

    def _add_reads(self, sql: str) -> bool:
        spellings = dict.fromkeys(_SPELLED_TABLE.findall(sql))
        are_private = [self._add(self._by_spelling[s]) for s in spellings if s in self._by_spelling]
        return any(are_private)

    def _probe(self, check: Check, table: TableName) -> None:
        if check in self._probed:
            return
        self._probed.add(check)
        sql = problems_query(check, self)
        is_private = self._add_reads(sql)
        if table.name.endswith(names.STAGED) and check.subject == table:
            # A check on an entity's own rows names only their keys.
            own = find_entity(self.index, _entity_of(table))
            assert own
            is_private = not self._private_columns(table).isdisjoint(own.key)
        probe = Probe(check.name, check.description, sql, check.blocking, is_private)
        self.script.probes.append(probe)

    def _private_columns(self, table: TableName) -> frozenset[str]:
        if table.schema == "silver":
            return self.privacy.columns(self.index, _entity_of(table))
        served = mart(self.index, table.name.removeprefix("mart_"))
        return self.privacy.mart_columns(self.index, served) if served else frozenset()

    def _lower(self, name: TableName) -> Table:
        entity = _entity_of(name)
        if name.schema == "gold":
            tables = tables_of(self.index, ("mart", name.name.removeprefix("mart_")), self)
        elif (writer := writer_of(self.index, entity)) and writer.query is None:
            tables = self._from_sample(writer, entity)
        else:
            tables = tables_of(self.index, declaration_of(self.index, entity), self)
            built = pipeline(self.index, entity)
            for reader in built.mappings if built else ():
                paths = self.script.sources.setdefault(reader.source, Source()).paths
                paths.update(path for field in reader.fields.values() for path in field.paths)
            if writer and writer.manifest:
                for alias, read in writer.inputs.items():
                    if read.schema == "bronze":
                        paths = self.script.sources.setdefault(read.name, Source()).paths
                        paths.update(map(Path, writer.manifest.inputs[alias]))
        self._lowered |= {table.name: table for table in tables}
        return self._lowered[name]

    def _from_sample(self, step: Step, entity: str) -> list[Table]:
        """The sample is held to the step's contract, as the body of a SQL step is."""
        [output] = (output for output in step.outputs.values() if output.name == entity)
        private = set(map(Path, self.privacy.columns(self.index, entity)))
        self.script.sources[entity] = Source(set(map(Path, output.fields)), step.name, private)
        inputs = {"sample": TableName("bronze", entity)}
        stand_in = structs.replace(step, inputs=inputs, query='SELECT * FROM ":sample"')
        staged = staged_output(stand_in, output, self)
        name = TableName("silver", entity)
        [published] = (
            table
            for table in tables_of(self.index, ("step", step.name), self)
            if table.name == name
        )
        return [staged, structs.replace(published, guards=(), audits=())]


def _entity_of(table: TableName) -> str:
    return table.name.removesuffix(names.STAGED)
