"""The edges that each declaration puts into the graph. Objects are named by their selectors."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from winze_engine.index import Index, Key
from winze_engine.model import names
from winze_engine.model.declared import declared_mapping
from winze_engine.model.entities import ExpressionRule
from winze_engine.model.exposures import exposure
from winze_engine.model.mappings import Computation, mapping
from winze_engine.model.marts import Mart, Measure, mart, marts_serving
from winze_engine.model.metrics import metric
from winze_engine.model.names import TableName
from winze_engine.model.paths import Path
from winze_engine.model.pipelines import OnField, Reference, pipeline
from winze_engine.model.steps import find_entity, step
from winze_engine.syntax.selectors import WAREHOUSE, escape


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


Flow = tuple[str, Iterable[str]]


def table_selector(table: TableName) -> str:
    return f"table:{WAREHOUSE}.{table.schema}.{escape(table.name)}"


def column_selector(table: TableName, column: str) -> str:
    return f"column:{WAREHOUSE}.{table.schema}.{escape(table.name)}.{escape(column)}"


def edges_of(index: Index, key: Key) -> tuple[Edge, ...] | None:
    kind, name = key
    if kind == "mapping":
        return tuple(_mapping_edges(index, name)) or None
    label = name if kind == "declared" else f"{kind}/{name}"
    edges: list[Edge] = []
    for table, is_indirect in ((_FLOWS, False), (_INFLUENCES, True)):
        for target, sources in table[kind](index, name) if kind in table else ():
            if distinct := tuple(dict.fromkeys(sources)):
                edges.append(Edge(label, len(edges), target, distinct, (), is_indirect))
    return tuple(edges) or None


def _mapping_edges(index: Index, name: str) -> Iterator[Edge]:
    reader = mapping.first(index, name)
    if reader is None:
        return
    bronze, silver = TableName("bronze", reader.source), TableName("silver", reader.entity)
    reads: dict[str, Iterable[Path]] = {}
    for field, value in reader.fields.items():
        if isinstance(value, Computation):
            reads[field] = value.inputs.values()
            reads |= {field + names.DIRECT: [value.direct]} if value.direct else {}
        else:
            reads[field] = value.paths
    for position, (column, paths) in enumerate(reads.items()):
        inside: dict[str, list[str]] = {}
        for path in paths:
            inside.setdefault(column_selector(bronze, path.column), []).extend(
                [str(path)] * bool(path.steps)
            )
        if inside:
            json_paths = tuple(map(tuple, inside.values())) if any(inside.values()) else ()
            yield Edge(name, position, column_selector(silver, column), tuple(inside), json_paths)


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
        given = find_entity(index, table.name) if table.schema == "silver" else None
        if table.schema == "silver" and given is None:
            continue
        read = list(wired.manifest.inputs[input])
        if given and wired.query:
            read += _named_in(wired.query, given.fields)
        elif given and not read:
            read = list(given.fields)
        columns += [column_selector(table, column) for column in read]
        whole_tables += [table_selector(table)] * (not read)
    for output in wired.outputs.values():
        silver = TableName("silver", output.name)
        yield from ((column_selector(silver, column), columns) for column in output.fields)
        yield table_selector(silver), whole_tables


def _named_in(query: str, fields: Iterable[str]) -> list[str]:
    from winze_engine.model.step_queries import columns_named

    named = columns_named(query)
    return [field for field in fields if named is None or field.lower() in named]


def _mart(index: Index, name: str) -> Iterator[Flow]:
    flattened = mart.first(index, name)
    for column in flattened.columns.values() if flattened else ():
        assert flattened
        source = column_selector(TableName("silver", column.entity), column.field)
        yield column_selector(flattened.table, column.name), [source]


def _metric(index: Index, name: str) -> Iterator[Flow]:
    """From the marts that serve it, or else straight from its entity."""
    served = metric.first(index, name)
    if served is None or not served.is_sound or served.missing:
        return
    sources = []
    if served.ratio:
        sources = [f"metric:{part}" for part in (served.ratio.numerator, served.ratio.denominator)]
    marts = marts_serving(index, name)
    for flattened in marts:
        read = _columns_read(index, flattened, flattened.measures[name])
        sources += [column_selector(flattened.table, column) for column in read]
    if not marts and (grain := find_entity(index, served.grain or "")):
        over = [served.semi_additive.over] if served.semi_additive else []
        read = [*served.fields.values()] if served.expression or served.ratio else [*grain.key]
        read += [*(condition.dimension for condition in served.filters), *over]
        silver = TableName("silver", grain.name)
        sources += [column_selector(silver, field) for field in read if field in grain.fields]
    yield f"metric:{name}", sources


def _columns_read(index: Index, flattened: Mart, measure: Measure) -> list[str]:
    read = list(measure.metric.fields.values())
    if not (read or measure.metric.ratio) and (base := find_entity(index, flattened.base)):
        # It counts rows, which are what the key tells apart.
        read = [part for part in base.key if part in flattened.columns]
    return [
        *read,
        *(condition.column for condition in measure.conditions),
        *filter(None, [measure.over]),
    ]


def _exposure(index: Index, name: str) -> Iterator[Flow]:
    reader = exposure.first(index, name)
    if reader is None:
        return
    sources = [f"metric:{served}" for served in reader.metrics if index.specs("metric", served)]
    for flattened in filter(None, (mart(index, read) for read in reader.marts)):
        sources += [column_selector(flattened.table, column) for column in flattened.columns]
    yield f"exposure:{name}", sources


def _rules(index: Index, name: str) -> Iterator[Flow]:
    built = pipeline(index, name)
    if built is None:
        return
    entity, silver = built.entity, TableName("silver", name)
    key = [column_selector(silver, part) for part in entity.key]
    deciding = [column_selector(silver, column) for column in entity.dedupe]
    deciding += key * bool(entity.dedupe or entity.is_incremental)
    flagging: list[str] = []
    for rule in built.rules:
        match rule.subject:
            case OnField(column=column):
                read = [column_selector(silver, column)]
            case ExpressionRule(expression=expression):
                read = [column_selector(silver, column) for column in expression.columns]
            case Reference(relationship=via, unknown_member=replaces):
                parent = TableName("silver", via.parent)
                theirs = [column_selector(parent, column) for _, column in via.references]
                ours = [column_selector(silver, column) for column, _ in via.references]
                yield from ((column, theirs) for column in ours if replaces)
                read = ours + theirs
            case _:
                read = key
        {"quarantine": deciding, "flag": flagging}.get(rule.on_fail, []).extend(read)
    yield table_selector(silver), deciding
    yield from ((column_selector(silver, c), flagging) for c in (names.FLAGS, names.QUALITY_OK))


def _joins(index: Index, name: str) -> Iterator[Flow]:
    flattened = mart.first(index, name)
    if flattened is None:
        return
    keys: dict[str, list[str]] = {}
    for join in flattened.joins:
        here, there = TableName("silver", join.from_entity), TableName("silver", join.entity)
        pairs = ((column_selector(here, a), column_selector(there, b)) for a, b in join.pairs)
        keys[join.alias] = [*keys.get(join.from_alias, ()), *(c for pair in pairs for c in pair)]
    for column in flattened.columns.values():
        yield column_selector(flattened.table, column.name), keys.get(column.alias, ())
    # A date decides in which period a row counts.
    days = [
        column_selector(flattened.table, c.name)
        for c in flattened.columns.values()
        if c.unit == "day"
    ]
    yield from ((f"metric:{measure}", days) for measure in flattened.measures)


_INFLUENCES: dict[str, Callable[[Index, str], Iterator[Flow]]] = {"entity": _rules, "mart": _joins}
_FLOWS: dict[str, Callable[[Index, str], Iterator[Flow]]] = {
    "declared": _declared,
    "step": _step,
    "mart": _mart,
    "metric": _metric,
    "exposure": _exposure,
}
