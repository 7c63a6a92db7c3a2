"""What a `.lineage` file's tables and mappings name."""

from collections.abc import Iterator

from winze_engine.diagnostics import Place
from winze_engine.editing.mentions.serving import mart_column, rollup_column
from winze_engine.editing.mentions.symbols import Mention, field_symbol
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.steps.steps import find_entity
from winze_engine.syntax.lineage.parser import DeclaredMapping, DeclaredTable
from winze_selectors import MART_PREFIX, Ref, Relation


def in_table(index: Index, spec: DeclaredTable, here: Place) -> Iterator[Mention]:
    yield Mention(str(spec.table), here, declares=True)
    for name in spec.columns:
        yield Mention(str(spec.table.with_column(name)), here.at(name), declares=True)


def in_declared(index: Index, spec: DeclaredMapping, here: Place) -> Iterator[Mention]:
    for i, given in enumerate(spec.inputs):
        yield from _endpoint(index, given.source, here.at("source", i))
    if spec.target:
        yield from _endpoint(index, spec.target, here.at("target"))


def _endpoint(index: Index, end: Ref, place: Place) -> Iterator[Mention]:
    at_table, at_column = place.at("table"), place.at("column")
    match Relation.of(end):
        case Relation(role="entity", owner=name) if find_entity(index, name):
            yield Mention(f"entity/{name}", at_table)
            if end.column:
                field = end.column.removesuffix(names.DIRECT)
                yield Mention(field_symbol(name, field), at_column, (0, len(field)))
        case Relation(role="reject", owner=name) if find_entity(index, name):
            yield Mention(f"entity/{name}", at_table, (0, len(name)))
        case Relation(role="mart", owner=name) if flattened := mart(index, name):
            yield Mention(f"mart/{name}", at_table, (len(MART_PREFIX), len(end.table)))
            yield from mart_column(flattened, end.column or "", at_column)
        case Relation(role="mart", owner=name) if rollup(index, name):
            yield Mention(f"rollup/{name}", at_table, (len(MART_PREFIX), len(end.table)))
            yield from rollup_column(index, name, end.column or "", at_column)
        case _:
            yield Mention(str(end.with_column(None)), at_table)
            if end.column:
                yield Mention(str(end), at_column)
