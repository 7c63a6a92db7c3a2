"""Which values are masked: private fields, redacted paths, and all that is made from them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import portable_query
from winze_engine.model import names
from winze_engine.model.dependencies import behind_source, is_in_a_cycle
from winze_engine.model.entities.entities import PRIVATE, entity
from winze_engine.model.locations import same_table
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.marts import mart as mart_named
from winze_engine.model.metrics.measures import Measure
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.sources import Source
from winze_engine.model.steps.steps import find_entity, writer_of
from winze_engine.model.values.paths import Path, overlap
from winze_selectors import Relation

# Stands for each private value, NULL or not.
MASK = "•••"

PathsOf = Callable[[str], tuple[Path, ...]]
ColumnsOf = Callable[[str], frozenset[str]]


class Privacy:
    """What is private in any of `versions` is so in all, or a change could unmask its own rows."""

    def __init__(
        self,
        versions: Sequence[Index],
        inherited: Callable[[str], Iterable[Path]] = lambda source: (),
    ) -> None:
        """`inherited` gives a source's paths that are private for reasons outside the model."""
        self._versions, self._inherited = versions, inherited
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

    def rollup_columns(self, index: Index, grouped: Rollup) -> frozenset[str]:
        whole = mart_named(index, grouped.of)
        assert whole
        figures = (
            n for n, part in grouped.figures.items() if self.masks_measure(index, whole, part)
        )
        return self.mart_columns(index, whole).intersection(grouped.keep).union(figures)

    def masks_any(self, index: Index, table: Relation) -> bool:
        return _masks_any(index, table, self.paths, partial(self.columns, index))

    def _private_fields(self, index: Index, name: str) -> frozenset[str]:
        declared = {field for version in self._versions for field in _classified(version, name)}
        return _with_derived(index, name, declared, self.paths, partial(self._fields, index))

    def _private_paths(self, source: str) -> tuple[Path, ...]:
        own = (path for index in self._versions for path in private_paths(index, source))
        return (*own, *self._inherited(source))


@portable_query
def private_columns(index: Index, name: str) -> frozenset[str]:
    """Those of an entity's table."""
    declared = _classified(index, name)
    if is_in_a_cycle(index, name):
        return frozenset(declared)
    paths_of, columns_of = partial(private_paths, index), partial(private_columns, index)
    return _with_derived(index, name, declared, paths_of, columns_of)


@portable_query
def private_paths(index: Index, source: str) -> tuple[Path, ...]:
    """What any reader of its table redacts, or reads into a private field.

    A source that is an entity also has that entity's `private_columns`.
    """
    source = source.casefold()
    paths: set[Path] = set()
    # A file under the bare name of a Python step's output may have been meant for the step.
    if (writer := writer_of(index, source)) and writer.query is None:
        paths.update(map(Path, _classified(index, source)))
    for twin in sorted(same_table(index, source)):
        for reader in mapping.linked(index, "readers", twin):
            if target := entity(index, reader.entity):
                paths.update(target.quarantine.redact if target.quarantine else ())
                for field, value in reader.fields.items():
                    if target.fields[field].classification in PRIVATE:
                        paths.update(value.paths)
    return tuple(sorted(paths, key=str))


def _classified(index: Index, name: str) -> set[str]:
    found = find_entity(index, name)
    fields = found.fields.values() if found else ()
    return {field.name for field in fields if field.classification in PRIVATE}


def _with_derived(
    index: Index, name: str, declared: set[str], paths_of: PathsOf, columns_of: ColumnsOf
) -> frozenset[str]:
    private = set(declared)
    built, writer = pipeline(index, name), writer_of(index, name)
    for reader in built.mappings if built else ():
        hidden = list(paths_of(reader.source.name.casefold()))
        if upstream := reader.source.entity:
            hidden += map(Path, columns_of(upstream))
        if not hidden:
            continue
        private |= _private_ingestion(reader.source, hidden)
        for field, value in reader.fields.items():
            if any(overlap(path, other) for path in value.paths for other in hidden):
                private |= {field, field + names.DIRECT}
    if built and built.rates:
        private |= _private_conversions(built, private, columns_of)
    if built and built.entity.keeps_versions and built.entity.versions_dated_by in private:
        private.update(names.VERSION_COLUMNS)
    # Nothing shows which of a step's inputs makes which column.
    if writer and any(_masks_any(index, t, paths_of, columns_of) for t in writer.inputs.values()):
        private.update(*(out.fields for out in writer.outputs.values() if out.name == name))
    return frozenset(private)


def _private_conversions(built: Pipeline, private: set[str], columns_of: ColumnsOf) -> set[str]:
    """A converted amount is made from its currency, its date and the rates too."""
    rates = built.rates
    assert rates
    hidden = columns_of(rates.entity) if rates.entity else frozenset()
    return {
        field
        for reader in built.mappings
        for field, amount in reader.amounts.items()
        if amount.conversions
        if not (private.isdisjoint(amount.rated_by) and hidden.isdisjoint(rates.columns.values()))
    }


def _masks_any(index: Index, table: Relation, paths_of: PathsOf, columns_of: ColumnsOf) -> bool:
    table = behind_source(index, table)
    return bool(paths_of(table.name.casefold()) if table.is_source else columns_of(table.name))


def _private_ingestion(source: Source, hidden: list[Path]) -> set[str]:
    """A row's hash would let anyone test a guess at its private values."""
    ingestion = source.ingestion
    made_from = {
        names.ROW_ID: ingestion.row_id,
        names.INGESTED_AT: filter(None, [ingestion.loaded_at]),
        names.LOAD_ID: filter(None, [ingestion.load_id or ingestion.loaded_at]),
    }
    if source.is_declared and source.may_lack_id:
        made_from[names.ROW_ID] = hidden
    return {
        column
        for column, paths in made_from.items()
        if any(overlap(path, other) for path in paths for other in hidden)
    }
