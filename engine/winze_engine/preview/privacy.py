"""Which values a preview masks: private fields, redacted paths, and all that is made from them."""

from collections.abc import Sequence
from functools import cache

from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.dependencies import behind_source
from winze_engine.model.entities.entities import PRIVATE, entity
from winze_engine.model.locations import location_of, stored_at
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.measures import Measure
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.sources import InTable, Source, source_named
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.model.values.paths import Path
from winze_engine.sql.sources import may_lack_id
from winze_selectors import Relation


class Privacy:
    """What is private in any of `versions` is so in all, or a change could unmask its own rows."""

    def __init__(self, versions: Sequence[Index]) -> None:
        self._versions = versions
        self.paths = cache(self._private_paths)
        self._fields = cache(self._private_fields)

    def columns(self, index: Index, name: str) -> frozenset[str]:
        """Those of an entity."""
        return self._fields(index, name) if self._versions else frozenset()

    def mart_columns(self, index: Index, mart: Mart) -> frozenset[str]:
        columns = mart.columns.values()
        return frozenset(c.name for c in columns if c.field in self.columns(index, c.entity))

    def masks_measure(self, index: Index, mart: Mart, measure: Measure) -> bool:
        read = {column for part in measure.aggregates() for column in part.columns()}
        return not read.isdisjoint(self.mart_columns(index, mart))

    def masks_any(self, index: Index, table: Relation) -> bool:
        table = behind_source(index, table)
        if table.is_source:
            return bool(self.paths(table.name.casefold()))
        return bool(self.columns(index, table.name))

    def _private_fields(self, index: Index, name: str) -> frozenset[str]:
        declared = filter(None, (find_entity(version, name) for version in self._versions))
        private = {
            f.name for e in declared for f in e.fields.values() if f.classification in PRIVATE
        }
        built, writer = pipeline(index, name), writer_of(index, name)
        for reader in built.mappings if built else ():
            hidden = self.paths(reader.source.name.casefold())
            if upstream := reader.source.entity:
                hidden = hidden + list(map(Path, self._fields(index, upstream)))
            private |= _private_ingestion(reader.source, hidden)
            for field, value in reader.fields.items():
                if any(overlap(path, other) for path in value.paths for other in hidden):
                    private |= {field, field + names.DIRECT}
        # Nothing shows which of a step's inputs makes which column.
        if writer and any(self.masks_any(index, table) for table in writer.inputs.values()):
            private.update(*(out.fields for out in writer.outputs.values() if out.name == name))
        return frozenset(private)

    def _private_paths(self, source: str) -> list[Path]:
        paths: list[Path] = []
        for index in self._versions:
            # A Python step's output has a sample of its own, which a mapping could read too.
            writer, output = writer_of(index, source), find_entity(index, source)
            if writer and output and writer.query is None:
                fields = output.fields.values()
                paths += [Path(f.name) for f in fields if f.classification in PRIVATE]
            readers = (
                key for twin in _same_table(index, source) for key in index.linked("readers", twin)
            )
            for kind, name in readers:
                reader = mapping(index, name) if kind == "mapping" else None
                if reader and (target := entity(index, reader.entity)):
                    paths += target.quarantine.redact if target.quarantine else ()
                    for field, value in reader.fields.items():
                        if target.fields[field].classification in PRIVATE:
                            paths += value.paths
        return paths


def _same_table(index: Index, source: str) -> set[str]:
    """The sources that read what this one does. Their names come and go case-folded."""
    name = next((declared for _, declared in index.linked("source", source)), source)
    wanted = source_named(index, name)
    if isinstance(wanted.origin, InTable):
        stored = stored_at(index, location_of(index, Relation.source(name)))
        twins = [relation.owner for relation in stored if relation.is_source]
    else:
        twins = [n for n in index.names("source") if source_named(index, n).origin == wanted.origin]
    return {source, *(twin.casefold() for twin in twins)}


def _private_ingestion(source: Source, hidden: list[Path]) -> set[str]:
    """A row's hash would let anyone test a guess at its private values."""
    ingestion = source.ingestion
    made_from = {
        names.ROW_ID: ingestion.row_id,
        names.INGESTED_AT: filter(None, [ingestion.loaded_at]),
        names.LOAD_ID: filter(None, [ingestion.load_id or ingestion.loaded_at]),
    }
    if source.is_declared and may_lack_id(source):
        made_from[names.ROW_ID] = hidden
    return {
        column
        for column, paths in made_from.items()
        if any(overlap(path, other) for path in paths for other in hidden)
    }


def overlap(one: Path, other: Path) -> bool:
    """Whether they are the same, or one lies within the other."""
    agree = all(a == b for a, b in zip(one.steps, other.steps, strict=False))
    return agree and one.column.casefold() == other.column.casefold()
