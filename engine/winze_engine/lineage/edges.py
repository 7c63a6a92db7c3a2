"""The edges that each declaration puts into the graph. Objects are named by their selectors."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import assert_never

from msgspec import Struct

from winze_engine.incremental.index import Index, Key
from winze_engine.model import names
from winze_engine.model.declared import declared_mapping
from winze_engine.model.entities.entities import Entity, ExpressionRule
from winze_engine.model.kinds import per_kind
from winze_engine.model.metrics.exposures import exposure
from winze_engine.model.metrics.flattening import BASE
from winze_engine.model.metrics.marts import mart, marts_serving
from winze_engine.model.metrics.metrics import Simple, metric
from winze_engine.model.pipelines import NullKey, OnField, Reference, pipeline
from winze_engine.model.sources.mappings import Computation, Mapping, mapping
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.steps.steps import find_entity, step
from winze_engine.model.values.paths import Path
from winze_selectors import Named, Relation


class Edge(Struct, frozen=True):
    mapping: str
    # Its place among the edges of its mapping.
    position: int
    target: str
    sources: tuple[str, ...]
    # For each source, the paths that reach into its JSON. Empty if none do.
    paths: tuple[tuple[str, ...], ...] = ()
    # The sources decide which rows the target has, or is joined from, and give it no value.
    is_indirect: bool = False


# A target and its sources.
Flow = tuple[str, Iterable[str]]
Flows = Callable[[Index, str], Iterator[Flow]]
Edges = Callable[[Index, Key], Iterator[Edge]]


def _metric_end(name: str) -> str:
    return Named("metric", name).as_end


def edges_of(index: Index, key: Key) -> tuple[Edge, ...] | None:
    edges = _EDGES.get(key[0])
    return (tuple(edges(index, key)) or None) if edges else None


def _mapping_edges(index: Index, key: Key) -> Iterator[Edge]:
    name = key[1]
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
    target = find_entity(index, reader.entity)
    if target and target.tracks_rows:
        reads |= _ingestion_reads(reader.source)
    if target and target.keeps_versions and target.versions_dated_by == names.INGESTED_AT:
        arrival = _ingestion_reads(reader.source).get(names.INGESTED_AT, ())
        reads |= dict.fromkeys(names.VERSION_COLUMNS, arrival)
    for position, (column, paths) in enumerate(reads.items()):
        inside: dict[str, list[str]] = {}
        for path in paths:
            within = inside.setdefault(bronze.column(path.column), [])
            if path.steps:
                within.append(str(path))
        if inside:
            json_paths = tuple(map(tuple, inside.values())) if any(inside.values()) else ()
            yield Edge(name, position, silver.column(column), tuple(inside), json_paths)
    if deciding := dict.fromkeys(bronze.column(path.column) for path in _deciding(reader, target)):
        yield Edge(name, len(reads), silver.selector, tuple(deciding), is_indirect=True)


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


def _deciding(reader: Mapping, target: Entity | None) -> list[Path]:
    """What says which of a source's rows the entity has."""
    takes_the_latest = target and (target.dedupe or target.is_incremental)
    settling = _ingestion_reads(reader.source).values() if takes_the_latest else ()
    return [*reader.source.deletion_paths, *(path for paths in settling for path in paths)]


def _source(index: Index, name: str) -> Iterator[Flow]:
    declared = source_named(index, name)
    if declared.entity:
        for column in declared.columns or ():
            yield (
                Relation.source(name).column(column),
                [Relation.entity(declared.entity).column(column)],
            )


def _declared(index: Index, name: str) -> Iterator[Flow]:
    declared = declared_mapping.first(index, name)
    if declared and declared.target:
        yield str(declared.target), [str(given.source) for given in declared.inputs]


def _step(index: Index, name: str) -> Iterator[Flow]:
    """Nothing shows which input column makes which output column, so each may make any."""
    wired = step.first(index, name)
    if not (wired and wired.manifest):
        return
    columns: list[str] = []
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
        if not read:
            whole_tables.append(table.selector)
    for output in wired.outputs.values():
        silver = Relation.entity(output.name)
        yield from ((silver.column(column), columns) for column in output.fields)
        yield silver.selector, whole_tables


def _columns_of(given: Entity) -> list[str]:
    return [*given.fields, *(names.VERSION_COLUMNS if given.keeps_versions else ())]


def _named_in(query: str, fields: Iterable[str]) -> list[str]:
    from winze_engine.model.steps.queries import columns_named

    named = columns_named(query)
    return [field for field in fields if named is None or field.lower() in named]


def _mart(index: Index, name: str) -> Iterator[Flow]:
    flattened = mart.first(index, name)
    for column in flattened.columns.values() if flattened else ():
        assert flattened
        source = Relation.entity(column.entity).column(column.field)
        yield flattened.table.column(column.name), [source]


def _metric(index: Index, name: str) -> Iterator[Flow]:
    """From the marts that serve it, or else straight from its entity."""
    served = metric.first(index, name)
    if served is None or not served.is_sound or served.missing:
        return
    grain = find_entity(index, served.grain or "")
    # Rows are what the key tells apart.
    counts_rows = isinstance(served, Simple) and served.expression is None
    key = grain.key if grain and counts_rows else ()
    sources = list(map(_metric_end, served.components()))
    marts = marts_serving(index, name)
    for flattened in marts:
        read = [*key, *flattened.measures[name].columns()]
        sources += [flattened.table.column(c) for c in read if c in flattened.columns]
    if grain and not marts:
        read = [*key, *served.columns()]
        sources += [Relation.entity(grain.name).column(c) for c in read if c in grain.fields]
    yield _metric_end(name), sources


def _exposure(index: Index, name: str) -> Iterator[Flow]:
    reader = exposure.first(index, name)
    if reader is None:
        return
    sources = [_metric_end(served) for served in reader.metrics if index.specs("metric", served)]
    for flattened in filter(None, (mart(index, read) for read in reader.marts)):
        sources += [flattened.table.column(column) for column in flattened.columns]
    yield Named("exposure", name).as_end, sources


def _versions(index: Index, name: str) -> Iterator[Flow]:
    """Versions that are dated by their arrival have that edge from each mapping."""
    built, silver = pipeline(index, name), Relation.entity(name)
    if (
        built
        and built.entity.keeps_versions
        and built.entity.versions_dated_by != names.INGESTED_AT
    ):
        dated_by = [silver.column(built.entity.versions_dated_by)]
        yield from ((silver.column(column), dated_by) for column in names.VERSION_COLUMNS)


def _rules(index: Index, name: str) -> Iterator[Flow]:
    built = pipeline(index, name)
    if built is None:
        return
    entity, silver = built.entity, Relation.entity(name)
    key = [silver.column(part) for part in entity.key]
    deciding = [silver.column(column) for column in entity.dedupe]
    if entity.dedupe or entity.is_incremental:
        deciding += key
    if entity.keeps_versions:
        # A change in any field is one more version.
        deciding += map(silver.column, entity.fields)
    flagging: list[str] = []
    for rule in built.rules:
        match rule.subject:
            case OnField(column=column):
                read = [silver.column(column)]
            case ExpressionRule(expression=expression):
                read = [silver.column(column) for column in expression.columns]
            case Reference(relationship=via, unknown_member=replaces):
                parent = Relation.entity(via.parent)
                theirs = [parent.column(column) for _, column in via.references]
                ours = [silver.column(column) for column, _ in via.references]
                yield from ((column, theirs) for column in ours if replaces)
                read = ours + theirs
            case NullKey():
                read = key
            case _:
                assert_never(rule.subject)
        if rule.on_fail == "quarantine":
            deciding += read
        elif rule.on_fail == "flag":
            flagging += read
    yield silver.selector, deciding
    yield from ((silver.column(c), flagging) for c in (names.FLAGS, names.QUALITY_OK))


def _joins(index: Index, name: str) -> Iterator[Flow]:
    flattened = mart.first(index, name)
    if flattened is None:
        return
    keys: dict[str, list[str]] = {}
    if flattened.reads_current:
        keys[BASE] = [Relation.entity(flattened.base).column(names.VALID_TO)]
    for join in flattened.joins:
        here, there = Relation.entity(join.from_entity), Relation.entity(join.entity)
        pairs = ((here.column(a), there.column(b)) for a, b in join.pairs)
        keys[join.alias] = [*keys.get(join.from_alias, ()), *(c for pair in pairs for c in pair)]
        if join.reads_current or join.as_of:
            keys[join.alias] += map(there.column, names.VERSION_COLUMNS)
        if moment := join.as_of:
            dated_by = Relation.entity(moment.entity).column(moment.field)
            keys[join.alias] += [*keys.get(moment.alias, ()), dated_by]
    for column in flattened.columns.values():
        yield flattened.table.column(column.name), keys.get(column.alias, ())
    # A date decides in which period a row counts.
    days = [flattened.table.column(c.name) for c in flattened.columns.values() if c.unit == "day"]
    yield from ((_metric_end(measure), days) for measure in flattened.measures)


def _flows(direct: Flows | None = None, indirect: Flows | None = None) -> Edges:
    def edges(index: Index, key: Key) -> Iterator[Edge]:
        kind, name = key
        label, positions = name if kind == "declared" else str(Named(kind, name)), count()
        for flows, is_indirect in ((direct, False), (indirect, True)):
            for target, sources in flows(index, name) if flows else ():
                if distinct := tuple(dict.fromkeys(sources)):
                    yield Edge(label, next(positions), target, distinct, (), is_indirect)

    return edges


_EDGES: dict[str, Edges] = per_kind(
    {
        "mapping": _mapping_edges,
        "source": _flows(_source),
        "declared": _flows(_declared),
        "entity": _flows(_versions, indirect=_rules),
        "step": _flows(_step),
        "mart": _flows(_mart, indirect=_joins),
        "metric": _flows(_metric),
        "exposure": _flows(_exposure),
    },
    without="table relationship coverage reconcile canonical_field date_dimension manifest "
    "step_file template exports settings",
)
