"""What entities, sources, mappings and steps name."""

import re
from collections.abc import Iterator
from contextlib import suppress

from winze_engine.diagnostics import Invalid, Place
from winze_engine.editing.mentions.symbols import (
    Mention,
    element_symbol,
    field_symbol,
    in_sql,
    partition_columns,
    source_symbol,
)
from winze_engine.incremental.index import Index
from winze_engine.model.entities.entities import entity
from winze_engine.model.sources.amounts import converts_in
from winze_engine.model.sources.formulas import paths_in
from winze_engine.model.sources.rates import rate_table
from winze_engine.model.sources.rows import element_named_in
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.sources.written import paths_read
from winze_engine.model.values.paths import parse_path
from winze_engine.syntax.specs.entities import (
    CoverageSpec,
    EntitySpec,
    ReconcileSpec,
    ReferentialRuleSpec,
    RelationshipSpec,
)
from winze_engine.syntax.specs.mappings import CurrencyColumnSpec, KeyMappingSpec, MappingDocument
from winze_engine.syntax.specs.metrics import (
    CanonicalFieldSpec,
    FxRatesSpec,
)
from winze_engine.syntax.specs.sources import SourceSpec
from winze_engine.syntax.specs.steps import StepSpec
from winze_selectors import Relation


def in_entity(index: Index, spec: EntitySpec, here: Place) -> Iterator[Mention]:
    def field(name: str, *steps: str | int) -> Mention:
        return Mention(field_symbol(here.name, name), here.at(*steps))

    for name, declared in spec.fields.items():
        yield Mention(field_symbol(here.name, name), here.key("fields", name), declares=True)
        if declared.canonical:
            place = here.at("fields", name, "canonical")
            yield Mention(f"canonical_field/{declared.canonical}", place)
        for i, other in enumerate(declared.determines):
            yield field(other, "fields", name, "determines", i)
    yield from (field(name, "key", i) for i, name in enumerate(spec.key))
    if spec.dedupe:
        yield field(spec.dedupe.field, "dedupe", "field")
        yield from (field(n, "dedupe", "tie_break", i) for i, n in enumerate(spec.dedupe.tie_break))
    for i, match in partition_columns(spec.partition_by):
        yield Mention(field_symbol(here.name, match[0]), here.at("partition_by", i), match.span())
    fields = {name: name for name in spec.fields}
    for i, condition in enumerate(spec.erase):
        yield from in_sql(condition, fields, here.name, here.at("erase", i))
    for other, conditions in spec.erase_covers.items():
        yield Mention(f"entity/{other}", here.key("erase_covers", other))
        theirs = {name: name for twin in index.specs("entity", other) for name in twin.fields}
        for i, condition in enumerate(conditions):
            yield from in_sql(condition, theirs, other, here.at("erase_covers", other, i))
    for i, rule in enumerate(spec.quality):
        if isinstance(rule, ReferentialRuleSpec):
            yield Mention(f"relationship/{rule.via}", here.at("quality", i, "via"))
        else:
            yield from in_sql(rule.expr, fields, here.name, here.at("quality", i, "expr"))


def in_source(index: Index, spec: SourceSpec, here: Place) -> Iterator[Mention]:
    origin = source_named(index, here.name)
    if spec.entity:
        yield Mention(f"entity/{spec.entity}", here.at("entity"))
    for name in spec.columns or ():
        yield Mention(
            Relation.source(here.name).column(name), here.key("columns", name), declares=True
        )
    yield from _column_of(origin, spec.loaded_at or "", here.at("loaded_at"))
    if isinstance(spec.row_id, str):
        yield from _column_of(origin, spec.row_id, here.at("row_id"))
    else:
        for i, text in enumerate(spec.row_id or ()):
            yield from _column_of(origin, text, here.at("row_id", i))
    for path in paths_in(spec.deleted_when or ""):
        yield from _column_of(origin, path[0], here.at("deleted_when"), path.start())


def _column_of(origin: Source, path: str, place: Place, start: int = 0) -> Iterator[Mention]:
    """A path's first step, where the source says which columns it has."""
    with suppress(Invalid):
        column = parse_path(path).column if origin.columns else None
        if column and column in (origin.columns or ()) and (at := path.find(column, 1)) > 0:
            symbol = Relation.source(origin.name).column(column)
            if origin.entity:
                symbol = field_symbol(origin.entity, column)
            yield Mention(symbol, place, (start + at, start + at + len(column)))


def in_mapping(index: Index, spec: MappingDocument, here: Place) -> Iterator[Mention]:
    yield Mention(f"entity/{spec.target}", here.at("target"))
    yield Mention(source_symbol(index, spec.source), here.at("source"))
    origin = source_named(index, spec.source)
    for i, text in enumerate(spec.older_rows_lack):
        yield from _column_of(origin, text, here.at("older_rows_lack", i))
    for read in paths_read(spec, here):
        yield from _column_of(origin, read.text, read.place, read.start)
        if name := element_named_in(read.text):
            within = read.start + 1, read.start + 1 + len(name)
            yield Mention(element_symbol(here, name), read.place, within)
    for name in spec.each:
        yield Mention(element_symbol(here, name), here.key("each", name), declares=True)
    for i, name in enumerate(spec.per):
        yield Mention(field_symbol(spec.target, name), here.at("per", i))
    target = entity(index, spec.target)
    for section, fields in (("key", spec.key), ("fields", spec.fields)):
        for name, written in fields.items():
            place = here.at(section, name)
            yield Mention(field_symbol(spec.target, name), here.key(section, name))
            if written.position_of:
                yield Mention(element_symbol(here, written.position_of), place.at("position_of"))
            for i, link in enumerate(written.transform):
                if isinstance(link, dict) and "step" in link:
                    yield Mention(f"manifest/{link['step']}", place.at("transform", i, "step"))
            yield from _currency_fields(spec.target, written, place)
            if written.step:
                yield Mention(f"manifest/{written.step}", place.at("step"))
            field = target.fields.get(name) if target else None
            if written.recipe and field:
                yield Mention(f"recipe/{field.canonical}.{written.recipe}", place.at("recipe"))


def _currency_fields(target: str, written: KeyMappingSpec, place: Place) -> Iterator[Mention]:
    column = None
    if isinstance(written.currency_in, CurrencyColumnSpec):
        column = written.currency_in.column
        yield Mention(field_symbol(target, column), place.at("currency_in", "column"))
    for i, call in converts_in(written).items():
        args = place.at("transform", i, "convert" if "convert" in written.transform[i] else "args")
        if call.args[:1] == (column,):
            yield Mention(field_symbol(target, call.args[0]), args.at(0))
        if call.args[2:]:
            yield Mention(field_symbol(target, call.args[2]), args.at(2))


def in_rate_table(index: Index, spec: FxRatesSpec, here: Place) -> Iterator[Mention]:
    rates = rate_table.first(index, here.name)
    if rates is None or rates.entity is None:
        yield Mention(source_symbol(index, spec.relation), here.at("relation"))
        return
    yield Mention(f"entity/{rates.entity}", here.at("relation"))
    for key, column in rates.columns.items():
        yield Mention(field_symbol(rates.entity, column), here.at(key))


def in_relationship(index: Index, spec: RelationshipSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"entity/{spec.from_entity}", here.at("from"))
    yield Mention(f"entity/{spec.to_entity}", here.at("to"))
    for ours, theirs in spec.via.items():
        yield Mention(field_symbol(spec.from_entity, ours), here.key("via", ours))
        yield Mention(field_symbol(spec.to_entity, theirs), here.at("via", ours))


def in_coverage(index: Index, spec: CoverageSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"relationship/{spec.relationship}", here.at("relationship"))


def in_reconcile(index: Index, spec: ReconcileSpec, here: Place) -> Iterator[Mention]:
    for key, text in (("left", spec.left), ("right", spec.right)):
        if side := re.search(r"(\w+)\s*\.\s*(\w+)(\s*\)\s*by\b)?", text, re.IGNORECASE):
            yield Mention(f"entity/{side[1]}", here.at(key), side.span(1))
            grouped_by = [word.span() for word in re.compile(r"\w+").finditer(text, side.end())]
            for start, end in [side.span(2), *grouped_by]:
                yield Mention(field_symbol(side[1], text[start:end]), here.at(key), (start, end))


def in_canonical(index: Index, spec: CanonicalFieldSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"entity/{spec.entity}", here.at("entity"))
    for i, recipe in enumerate(spec.recipes):
        yield Mention(f"recipe/{here.name}.{recipe.id}", here.at("recipes", i, "id"), declares=True)


def in_step(index: Index, spec: StepSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"manifest/{spec.use}", here.at("use"))
    for section, tables in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        for name, text in tables.items():
            schema, _, table = text.rpartition(".")
            symbol = source_symbol(index, table) if schema == "bronze" else f"entity/{table}"
            within = len(text) - len(table), len(text)
            yield Mention(symbol, here.at(section, name), within, section == "outputs")
    for output, links in spec.canonical.items():
        for column, name in links.items():
            yield Mention(f"canonical_field/{name}", here.at("canonical", output, column))
