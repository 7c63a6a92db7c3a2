"""The statements that build some tables from samples, in order, and the checks on them."""

from collections import abc

from msgspec import Struct, structs

from winze_engine.incremental.index import Index
from winze_engine.model.dependencies import behind_source, declaration_of
from winze_engine.model.entities.entities import Entity
from winze_engine.model.erasures import erasers_of
from winze_engine.model.metrics.marts import Mart, mart
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.pipelines import pipeline
from winze_engine.model.privacy import Privacy
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import Step, find_entity, writer_of
from winze_engine.model.values.column_types import ColumnType
from winze_engine.model.values.paths import Path
from winze_engine.preview.samples import Sample, sample_of, step_sample_names
from winze_engine.sql.checks import problems_query
from winze_engine.sql.context import Context, Sql
from winze_engine.sql.dialects import DUCKDB
from winze_engine.sql.entities.history.erasing import erasing_part
from winze_engine.sql.entities.ingestion import former_columns
from winze_engine.sql.lowering import tables_of
from winze_engine.sql.serving.gaps import GAP
from winze_engine.sql.serving.marts import mart_table
from winze_engine.sql.steps import staged_output
from winze_engine.sql.tables import Check, Table
from winze_selectors import Relation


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
    # What each source's table must be, in the schema `bronze_schema`.
    bronze_schema: str
    sources: dict[str, Sample] = {}
    statements: list[Statement] = []
    probes: list[Probe] = []
    # The probes that no warehouse runs, each with the metric that is wrong if it fails.
    metric_probes: dict[str, str] = {}
    # Some of its rows may be erased, which only an archive does.
    erases: bool = False


class ScriptWriter(Context):
    """`prefix` goes before each schema, so that two versions of a model fit in one database."""

    run_time = "NOW()"
    keeps_history = False
    is_deployed = False

    def __init__(self, index: Index, privacy: Privacy, prefix: str = "") -> None:
        super().__init__(index, DUCKDB)
        self.privacy, self._prefix = privacy, prefix
        self.script = Script(f"{prefix}bronze")
        self._lowered: dict[Relation, Table] = {}
        self._stand_ins: dict[Relation, Mart] = {}
        self._is_private: dict[Relation, bool] = {}
        self._unprobed: list[tuple[Check, Relation]] = []
        self._probed: set[Check] = set()

    def name_overhead(self, schema: str) -> int:
        return 0

    def spell(self, relation: Relation) -> str:
        return f'"{self._prefix}{relation.layer}"."{relation.name}"'

    def slot(self, kind: str, default: str, *args: str | Sql | Relation) -> str:
        """A preview is always the first run."""
        return default

    def masked_in(self, entity: str) -> frozenset[str]:
        return self.privacy.columns(self.index, entity)

    def build(self, name: Relation) -> Table:
        """Adds the table, what it reads, and every check that could hold one of them back."""
        self._add(name)
        while self._unprobed:
            self._probe(*self._unprobed.pop(0))
        return self._lowered[name]

    def build_stand_in(self, served: Mart) -> str:
        """A mart that the model does not have, with its checks. Gives what can follow FROM."""
        # No real mart's name starts with a digit.
        table = mart_table(structs.replace(served, name=f"0_{served.name}"), self)
        gaps = [check for check in table.guards if check.name.endswith(GAP)]
        audits = [
            structs.replace(check, name=f"metric_{served.name}_{purpose}_{number}")
            for purpose, checks in (("computable", table.audits), ("gap", gaps))
            for number, check in enumerate(checks, 1)
        ]
        table = structs.replace(table, audits=tuple(audits), guards=())
        self._lowered[table.relation], self._stand_ins[table.relation] = table, served
        self.script.metric_probes |= {check.name: served.name for check in table.audits}
        return self.ref(self.build(table.relation).relation)

    def _add(self, name: Relation) -> bool:
        """Whether anything private goes into the table."""
        name = behind_source(self.index, name)
        if name in self._is_private:
            return self._is_private[name]
        if name.is_source:
            self._sample(name.name).private.update(self.privacy.paths(name.name.casefold()))
            return self.privacy.masks_any(self.index, name)
        self._is_private[name] = False
        table = self._lowered.get(name) or self._lower(name)
        assert table.query
        is_private = self._add_reads(table.query.reads) or bool(self._private_columns(name))
        self._is_private[name] = is_private
        schema = f'CREATE SCHEMA IF NOT EXISTS "{self._prefix}{name.layer}"'
        sql = f"{schema};\n{self._writing(table)}\n{table.query.sql}"
        self.script.statements.append(Statement(str(name), sql, is_private))
        self._unprobed += [(check, name) for check in (*table.guards, *table.audits)]
        return is_private

    def _writing(self, table: Table) -> str:
        """What goes before its query."""
        return f"CREATE OR REPLACE TABLE {self.ref(table.relation)} AS"

    def _add_reads(self, reads: abc.Iterable[Relation]) -> bool:
        are_private = [self._add(relation) for relation in reads]
        return any(are_private)

    def _probe(self, check: Check, table: Relation) -> None:
        if check in self._probed or check.needs_the_warehouse:
            return
        self._probed.add(check)
        sql = problems_query(check, self)
        is_private = self._add_reads(check.reads)
        if table.role == "staged" and check.subject == table:
            # A check on an entity's own rows names only their keys.
            own = find_entity(self.index, table.owner)
            assert own
            is_private = not self._private_columns(table).isdisjoint(own.key)
        probe = Probe(check.name, check.description, sql, check.blocking, is_private)
        self.script.probes.append(probe)

    def _private_columns(self, table: Relation) -> frozenset[str]:
        if table.role != "mart":
            return self.privacy.columns(self.index, table.owner)
        if grouped := rollup(self.index, table.owner):
            return self.privacy.rollup_columns(self.index, grouped)
        served = self._stand_ins.get(table) or mart(self.index, table.owner)
        return self.privacy.mart_columns(self.index, served) if served else frozenset()

    def _lower(self, name: Relation) -> Table:
        entity = name.owner
        if name.role == "mart":
            kind = "mart" if self.index.specs("mart", name.owner) else "rollup"
            tables = tables_of((kind, name.owner), self)
        elif (writer := writer_of(self.index, entity)) and writer.query is None:
            tables = self._from_sample(writer, entity)
        else:
            tables = tables_of(declaration_of(self.index, entity), self)
            if built := pipeline(self.index, entity):
                for reader in built.mappings:
                    self._note_reads(reader, built.entity)
            if writer:
                self._note_inputs(writer)
        self._lowered |= {table.relation: table for table in tables}
        return self._lowered[name]

    def _sample(self, name: str) -> Sample:
        if name not in self.script.sources:
            self.script.sources[name] = sample_of(source_named(self.index, name))
        return self.script.sources[name]

    def _note_reads(self, reader: Mapping, entity: Entity) -> None:
        source = reader.source
        erasers = erasers_of(self.index, source.name) if entity.is_incremental else []
        self.script.erases |= bool(erasers)
        if reader.rates and not reader.rates.entity:
            columns = reader.rates.columns.values()
            self._sample(reader.rates.relation.name).paths.update(map(Path, columns))
        if source.entity:
            return
        sample = self._sample(source.name)
        for one in (reader, *(erasing_part(built.entity, theirs) for built, theirs in erasers)):
            former = former_columns(one)
            read = (path for path in one.paths if not path.is_position)
            sample.paths.update(path for path in read if path.column not in former)
        if source.deleted_when:
            own = source.deleted_when.inputs.values()
            sample.paths.update(path for path in own if path.column not in source.optional)
        sample.tracks_rows |= entity.reads_ingestion or source.marker is not None

    def _note_inputs(self, step: Step) -> None:
        for alias, read in step.inputs.items():
            if step.manifest and behind_source(self.index, read).is_source:
                self._sample(read.name).paths.update(map(Path, step.manifest.inputs[alias]))

    def _from_sample(self, step: Step, entity: str) -> list[Table]:
        """The sample is held to the step's contract, as the body of a SQL step is."""
        [output] = (output for output in step.outputs.values() if output.name == entity)
        private = set(map(Path, self.privacy.columns(self.index, entity)))
        own, *bare = step_sample_names(self.index, entity)
        paths, other = set(map(Path, output.fields)), next(map(str.casefold, bare), None)
        # A real run refuses the digits that a cast would round away.
        decimals = {
            field.name: ColumnType.of_field(field.type)
            for field in output.fields.values()
            if field.type and field.type.kind == "decimal"
        }
        self.script.sources[own] = Sample(paths, step.name, private, decimals, other_name=other)
        inputs = {"sample": Relation.source(own)}
        stand_in = structs.replace(step, inputs=inputs, query='SELECT * FROM ":sample"')
        staged = staged_output(stand_in, output, self)
        name = Relation.entity(entity)
        [published] = (
            table for table in tables_of(("step", step.name), self) if table.relation == name
        )
        return [staged, structs.replace(published, guards=(), audits=())]
