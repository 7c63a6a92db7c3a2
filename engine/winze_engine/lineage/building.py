"""What feeds a table: mappings, steps, and sources that are entities."""

from collections.abc import Iterable, Iterator

from winze_engine.incremental.index import Index
from winze_engine.lineage.edge import Flow, Influence
from winze_engine.model import names
from winze_engine.model.accounting import QUALITY_MART
from winze_engine.model.declared import declared_mapping
from winze_engine.model.entities.entities import Entity
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.fields import Computation
from winze_engine.model.sources.mappings import Mapping, mapping
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.steps.steps import find_entity, step
from winze_engine.model.values.paths import Path
from winze_selectors import Relation


def mapping_tables(index: Index, name: str) -> tuple[set[str], set[str]]:
    """Every table that its flows can lead to, and every one that they can start from."""
    reader = mapping.first(index, name)
    if reader is None:
        return set(), set()
    silver = Relation.entity(reader.entity)
    targets, sources = [silver], [Relation.source(reader.source.name)]
    if reader.selecting_paths:
        targets += [Relation.helper(reader.entity, "reject"), QUALITY_MART]
    if reader.rates:
        sources += [silver, reader.rates.relation]
    return {table.selector for table in targets}, {table.selector for table in sources}


def mapping_flows(index: Index, name: str) -> Iterator[Flow]:
    reader = mapping.first(index, name)
    if reader is None:
        return
    bronze, silver = Relation.source(reader.source.name), Relation.entity(reader.entity)
    reads: dict[str, Iterable[Path]] = {}
    for field, value in reader.fields.items():
        if isinstance(value, Computation):
            reads[field] = value.inputs.values()
            reads |= {field + names.DIRECT: [value.direct]} if value.direct else {}
        else:
            reads[field] = value.paths
    target, ingestion = find_entity(index, reader.entity), _ingestion_reads(reader.source)
    if target and target.tracks_rows:
        reads |= ingestion
    if target and target.keeps_versions and target.versions_dated_by == names.INGESTED_AT:
        reads |= dict.fromkeys(names.VERSION_COLUMNS, ingestion.get(names.INGESTED_AT, ()))
    for column, paths in reads.items():
        yield _reading(silver.column(column), bronze, paths)
    yield _reading(silver.selector, bronze, reader.source.deletion_paths, "deletion")
    yield from _selecting(index, reader, bronze)
    yield from _converting(reader)
    if target and target.picks_latest:
        settling = (path for paths in ingestion.values() for path in paths)
        yield _reading(silver.selector, bronze, settling, "dedupe")


def _converting(reader: Mapping) -> Iterator[Flow]:
    if reader.rates is None:
        return
    silver = Relation.entity(reader.entity)
    rates = {key: reader.rates.relation.column(c) for key, c in reader.rates.columns.items()}
    rate = rates.pop("rate")
    for field, amount in reader.amounts.items():
        if amount.conversions:
            yield Flow(silver.column(field), [rate, *map(silver.column, amount.rated_by)])
            yield Flow(silver.column(field), rates.values(), "join")


def _selecting(index: Index, reader: Mapping, bronze: Relation) -> Iterator[Flow]:
    if not reader.selecting_paths:
        return
    built, tables = pipeline(index, reader.entity), [Relation.entity(reader.entity)]
    if built and built.entity.quarantine:
        tables.append(Relation.helper(reader.entity, "reject"))
    if built and (built.has_rules or built.has_filters):
        tables.append(QUALITY_MART)
    for table in tables:
        yield _reading(table.selector, bronze, reader.each, "each")
        if reader.where:
            yield _reading(table.selector, bronze, reader.where.inputs.values(), "filter")


def _reading(
    target: str, bronze: Relation, paths: Iterable[Path], through: Influence | None = None
) -> Flow:
    inside: dict[str, list[str]] = {}
    for path in paths:
        within = inside.setdefault(bronze.column(path.column), [])
        if path.steps:
            within.append(str(path))
    json_paths = tuple(map(tuple, inside.values())) if any(inside.values()) else ()
    return Flow(target, inside, through, json_paths)


def _ingestion_reads(source: Source) -> dict[str, Iterable[Path]]:
    """Only a source that says where its rows' times and ids are has columns for those."""
    ingestion = source.ingestion
    if source.loader is None and any(path.column in source.optional for path in ingestion.paths):
        return {}
    arrival = list(filter(None, [ingestion.loaded_at]))
    return {
        names.INGESTED_AT: arrival,
        names.LOAD_ID: [ingestion.load_id] if ingestion.load_id else arrival,
        names.ROW_ID: ingestion.row_id,
    }


def source_flows(index: Index, name: str) -> Iterator[Flow]:
    declared = source_named(index, name)
    if declared.entity:
        bronze, silver = Relation.source(name), Relation.entity(declared.entity)
        for column in declared.columns or ():
            yield Flow(bronze.column(column), [silver.column(column)])


def declared_flows(index: Index, name: str) -> Iterator[Flow]:
    declared = declared_mapping.first(index, name)
    if declared and declared.target:
        yield Flow(str(declared.target), [str(given.source) for given in declared.inputs])


def step_flows(index: Index, name: str) -> Iterator[Flow]:
    """Nothing shows which input column makes which output column, so each may make any."""
    wired = step.first(index, name)
    if not (wired and wired.manifest):
        return
    columns: list[str] = []
    # A step also sees which rows there are, and those are what a key tells apart.
    keys: list[str] = []
    whole_tables: list[str] = []
    for input, table in wired.inputs.items():
        given = None if table.is_source else find_entity(index, table.name)
        if given is None and not table.is_source:
            continue
        read = list(wired.manifest.inputs[input])
        if given and wired.query:
            read += _named_in(wired.query, _columns_of(given))
        elif given and not read:
            read = _columns_of(given)
        columns += [table.column(column) for column in read]
        keys += [table.column(part) for part in (given.key if given else ()) if part not in read]
        if not read:
            whole_tables.append(table.selector)
    for output in wired.outputs.values():
        silver = Relation.entity(output.name)
        yield from (Flow(silver.column(column), columns) for column in output.fields)
        yield Flow(silver.selector, whole_tables)
        yield Flow(silver.selector, keys, "key")


def _columns_of(given: Entity) -> list[str]:
    return [*given.fields, *(names.VERSION_COLUMNS if given.keeps_versions else ())]


def _named_in(query: str, fields: Iterable[str]) -> list[str]:
    from winze_engine.model.steps.queries import columns_named

    named = columns_named(query)
    return [field for field in fields if named is None or field.lower() in named]
