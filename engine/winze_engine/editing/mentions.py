"""Every place where a declaration names something. A symbol is the selector of what is named."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place
from winze_engine.incremental.index import Index, Key
from winze_engine.model import names
from winze_engine.model.entities.entities import entity
from winze_engine.model.kinds import per_kind
from winze_engine.model.metrics.marts import Mart, mart, marts_read_by, marts_serving
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.sources.amounts import converts_in
from winze_engine.model.sources.formulas import paths_in
from winze_engine.model.sources.rates import rate_table
from winze_engine.model.sources.rows import element_named_in
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.sources.written import paths_read
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.testing.given import STEP_OUTPUT, written_loads
from winze_engine.model.testing.tests import Subject
from winze_engine.model.values.paths import parse_path
from winze_engine.syntax.lineage.parser import DeclaredMapping, DeclaredTable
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
    ExportsSpec,
    ExposureSpec,
    FxRatesSpec,
    MartSpec,
    MetricSpec,
    RollupSpec,
    TemplateSpec,
)
from winze_engine.syntax.specs.sources import SourceSpec
from winze_engine.syntax.specs.steps import StepSpec
from winze_engine.syntax.specs.testing import TestSpec
from winze_selectors import MART_PREFIX, Ref, Relation


class Mention(Struct, frozen=True):
    symbol: str
    place: Place
    # Where the name is in the text at that place, if it is not all of it.
    within: tuple[int, int] | None = None
    declares: bool = False


def mentions_in(index: Index, key: Key) -> tuple[Mention, ...] | None:
    kind, name = key
    spec = index.spec(kind, name)
    if kind in ("settings", "step_file") or spec is None:
        return None
    here = Place(kind, name)
    found = list(_FINDERS[kind](index, spec, here)) if kind in _FINDERS else []
    if kind not in ("table", "exports", "rate_table"):
        at = next((here.at(key) for key in ("name", "ref") if hasattr(spec, key)), here)
        symbol = f"{'mapping' if kind == 'declared' else kind}/{name}"
        found.append(Mention(symbol, at, declares=True))
    return tuple(found)


def field_symbol(entity_name: str, field: str) -> str:
    return f"field/{entity_name}.{field}"


def _each(kind: str, listed: tuple[str, ...] | None, place: Place) -> Iterator[Mention]:
    return (Mention(f"{kind}/{name}", place.at(i)) for i, name in enumerate(listed or ()))


def _in_sql(sql: str, fields: dict[str, str], owner: str, place: Place) -> Iterator[Mention]:
    from winze_engine.editing.sql_names import names_in_sql

    folded = {name.lower(): field for name, field in fields.items()}
    for name, within in names_in_sql(sql):
        if name in folded:
            yield Mention(field_symbol(owner, folded[name]), place, within)


def _partition_columns(texts: tuple[str, ...]) -> Iterator[tuple[int, re.Match[str]]]:
    matches = enumerate(re.search(r"\w+(?= *\)?$)", text) for text in texts)
    return ((i, match) for i, match in matches if match)


def _entity(index: Index, spec: EntitySpec, here: Place) -> Iterator[Mention]:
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
    for i, match in _partition_columns(spec.partition_by):
        yield Mention(field_symbol(here.name, match[0]), here.at("partition_by", i), match.span())
    fields = {name: name for name in spec.fields}
    for i, condition in enumerate(spec.erase or ()):
        yield from _in_sql(condition, fields, here.name, here.at("erase", i))
    for i, rule in enumerate(spec.quality):
        if isinstance(rule, ReferentialRuleSpec):
            yield Mention(f"relationship/{rule.via}", here.at("quality", i, "via"))
        else:
            yield from _in_sql(rule.expr, fields, here.name, here.at("quality", i, "expr"))


def _source_symbol(index: Index, name: str) -> str:
    return f"source/{name}" if index.specs("source", name) else Relation.source(name).selector


def _source(index: Index, spec: SourceSpec, here: Place) -> Iterator[Mention]:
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


def _element_symbol(mapping: Place, name: str) -> str:
    return f"element/{mapping.name}.{name}"


def element_declared(index: Index, symbol: str) -> tuple[str, str] | None:
    """The mapping and the name, if the symbol is one under that mapping's `each`."""
    kind, _, rest = symbol.partition("/")
    mapping, _, name = rest.rpartition(".")
    spec = index.spec("mapping", mapping) if kind == "element" else None
    return (mapping, name) if spec and name in spec.each else None


def _mapping(index: Index, spec: MappingDocument, here: Place) -> Iterator[Mention]:
    yield Mention(f"entity/{spec.target}", here.at("target"))
    yield Mention(_source_symbol(index, spec.source), here.at("source"))
    origin = source_named(index, spec.source)
    for i, text in enumerate(spec.older_rows_lack):
        yield from _column_of(origin, text, here.at("older_rows_lack", i))
    for read in paths_read(spec, here):
        yield from _column_of(origin, read.text, read.place, read.start)
        if name := element_named_in(read.text):
            within = read.start + 1, read.start + 1 + len(name)
            yield Mention(_element_symbol(here, name), read.place, within)
    for name in spec.each:
        yield Mention(_element_symbol(here, name), here.key("each", name), declares=True)
    for i, name in enumerate(spec.per):
        yield Mention(field_symbol(spec.target, name), here.at("per", i))
    target = entity(index, spec.target)
    for section, fields in (("key", spec.key), ("fields", spec.fields)):
        for name, written in fields.items():
            place = here.at(section, name)
            yield Mention(field_symbol(spec.target, name), here.key(section, name))
            if written.position_of:
                yield Mention(_element_symbol(here, written.position_of), place.at("position_of"))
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


def _rate_table(index: Index, spec: FxRatesSpec, here: Place) -> Iterator[Mention]:
    rates = rate_table.first(index, here.name)
    if rates is None or rates.entity is None:
        yield Mention(_source_symbol(index, spec.relation), here.at("relation"))
        return
    yield Mention(f"entity/{rates.entity}", here.at("relation"))
    for key, column in rates.columns.items():
        yield Mention(field_symbol(rates.entity, column), here.at(key))


def _relationship(index: Index, spec: RelationshipSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"entity/{spec.from_entity}", here.at("from"))
    yield Mention(f"entity/{spec.to_entity}", here.at("to"))
    for ours, theirs in spec.via.items():
        yield Mention(field_symbol(spec.from_entity, ours), here.key("via", ours))
        yield Mention(field_symbol(spec.to_entity, theirs), here.at("via", ours))


def _coverage(index: Index, spec: CoverageSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"relationship/{spec.relationship}", here.at("relationship"))


def _reconcile(index: Index, spec: ReconcileSpec, here: Place) -> Iterator[Mention]:
    for key, text in (("left", spec.left), ("right", spec.right)):
        if side := re.search(r"(\w+)\s*\.\s*(\w+)(\s*\)\s*by\b)?", text, re.IGNORECASE):
            yield Mention(f"entity/{side[1]}", here.at(key), side.span(1))
            for start, end in [
                side.span(2),
                *(m.span() for m in re.compile(r"\w+").finditer(text, side.end())),
            ]:
                yield Mention(field_symbol(side[1], text[start:end]), here.at(key), (start, end))


def _canonical(index: Index, spec: CanonicalFieldSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"entity/{spec.entity}", here.at("entity"))
    for i, recipe in enumerate(spec.recipes):
        yield Mention(f"recipe/{here.name}.{recipe.id}", here.at("recipes", i, "id"), declares=True)


def _step(index: Index, spec: StepSpec, here: Place) -> Iterator[Mention]:
    yield Mention(f"manifest/{spec.use}", here.at("use"))
    for section, tables in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        for name, text in tables.items():
            schema, _, table = text.rpartition(".")
            symbol = _source_symbol(index, table) if schema == "bronze" else f"entity/{table}"
            within = len(text) - len(table), len(text)
            yield Mention(symbol, here.at(section, name), within, section == "outputs")
    for output, links in spec.canonical.items():
        for column, name in links.items():
            yield Mention(f"canonical_field/{name}", here.at("canonical", output, column))


def _template(index: Index, spec: TemplateSpec, here: Place) -> Iterator[Mention]:
    yield from _each("canonical_field", spec.requires, here.at("requires"))
    yield from _each("metric", spec.requires_metrics, here.at("requires_metrics"))
    if spec.grain:
        yield Mention(f"entity/{spec.grain}", here.at("grain"))
    for key in ("numerator", "denominator") if spec.ratio else ():
        yield Mention(f"metric/{getattr(spec.ratio, key)}", here.at("ratio", key))
    for alias, given in spec.derived.inputs.items() if spec.derived else ():
        yield Mention(f"metric/{given.metric}", here.at("derived", "inputs", alias, "metric"))


def _metric(index: Index, spec: MetricSpec, here: Place) -> Iterator[Mention]:
    yield from _template(index, spec, here)
    template = index.spec("template", spec.template) if spec.template else None
    if spec.template:
        yield Mention(f"template/{spec.template}", here.at("template"))
    resolved = metric(index, here.name)
    grain = find_entity(index, resolved.grain or "") if resolved else None
    if not (resolved and grain):
        return

    def written(key: str) -> tuple[Any, Place]:
        is_own = template is None or getattr(spec, key) is not None
        owner = here if is_own else Place("template", spec.template or "")
        return getattr(spec if is_own else template, key), owner.at(key)

    def column(name: str, place: Place) -> Iterator[Mention]:
        if name in grain.fields:
            yield Mention(field_symbol(grain.name, name), place)
        for served in marts_serving(index, here.name) if name not in grain.fields else ():
            yield from _mart_column(served, name, place)

    expr, place = written("expr")
    # A name that is required stands for the canonical field, whatever the entity calls that.
    own = {name: name for name in grain.fields if name not in resolved.requires}
    yield from _in_sql(expr or "", own, grain.name, place)
    conditions, place = written("filter")
    for i, condition in enumerate(conditions or ()):
        yield from column(condition.dimension, place.at(i, "dimension"))
    balance, place = written("semi_additive")
    yield from column(balance.over, place.at("over")) if balance else ()


def _mart_column(of: Mart | None, name: str, place: Place, start: int = 0) -> Iterator[Mention]:
    column = of.columns.get(name) if of else None
    if column and not column.unit and name.endswith(column.field):
        within = start + len(name) - len(column.field), start + len(name)
        yield Mention(field_symbol(column.entity, column.field), place, within)


def _mart(index: Index, spec: MartSpec, here: Place) -> Iterator[Mention]:
    resolved = mart(index, here.name)
    yield Mention(f"entity/{spec.base}", here.at("base"))
    yield Mention(f"entity/{spec.grain}", here.at("grain"))
    yield from _each("metric", spec.measures, here.at("measures"))
    for i, step in enumerate(spec.flatten):
        if step.via:
            yield Mention(f"relationship/{step.via}", here.at("flatten", i, "via"))
        yield from _mart_column(resolved, step.date or "", here.at("flatten", i, "date"))
        yield from _mart_column(resolved, step.as_of or "", here.at("flatten", i, "as_of"))
    for i, assertion in enumerate(spec.assertions):
        yield from _mart_column(resolved, assertion.measure, here.at("assert", i, "measure"))
        for position, name in enumerate(assertion.by):
            yield from _mart_column(resolved, name, here.at("assert", i, "by", position))
    for i, match in _partition_columns(spec.partition_by):
        yield from _mart_column(resolved, match[0], here.at("partition_by", i), match.start())


def _rollup(index: Index, spec: RollupSpec, here: Place) -> Iterator[Mention]:
    whole = mart(index, spec.of)
    yield Mention(f"mart/{spec.of}", here.at("of"))
    yield from _each("metric", spec.measures, here.at("measures"))
    for i, name in enumerate(spec.keep):
        yield from _mart_column(whole, name, here.at("keep", i))
    for i, match in _partition_columns(spec.partition_by):
        yield from _mart_column(whole, match[0], here.at("partition_by", i), match.start())


def _rollup_column(index: Index, name: str, column: str, place: Place) -> Iterator[Mention]:
    grouped = rollup(index, name)
    if grouped and column in grouped.keep:
        yield from _mart_column(mart(index, grouped.of), column, place)
    elif grouped and column in grouped.figures:
        measured = grouped.measure_in(column)
        yield Mention(f"metric/{measured}", place, (0, len(measured)))


def _exposure(index: Index, spec: ExposureSpec, here: Place) -> Iterator[Mention]:
    yield from _each("metric", spec.depends_on.metrics, here.at("depends_on", "metrics"))
    yield from _each("mart", spec.depends_on.marts, here.at("depends_on", "marts"))


def _exports(index: Index, spec: ExportsSpec, here: Place) -> Iterator[Mention]:
    for kind, key in (("entity", "entities"), ("metric", "metrics"), ("mart", "marts")):
        yield from _each(kind, getattr(spec, key), here.at(key))


def _test(index: Index, spec: TestSpec, here: Place) -> Iterator[Mention]:
    for at, load in written_loads(spec):
        for source, rows in load.items():
            output = source.removeprefix(STEP_OUTPUT)
            if output == source:
                yield Mention(_source_symbol(index, source), here.key(*at, source))
                continue
            yield Mention(f"entity/{output}", here.key(*at, source), _ending(source, output))
            for column, place in _cells(rows, here.at(*at, source)):
                yield Mention(field_symbol(output, column), place)
    for key, rows in spec.expect.items():
        subject = Subject.written_as(key)
        kind, name = subject.kind.replace("rejects", "entity"), subject.name
        yield Mention(f"{kind}/{name}", here.key("expect", key), _ending(key, name))
        for column, place in _cells(rows, here.at("expect", key)):
            yield from _expected_column(index, subject, column, place)


def _ending(text: str, name: str) -> tuple[int, int]:
    return len(text) - len(name), len(text)


def _cells(rows: object, place: Place) -> Iterator[tuple[str, Place]]:
    for i, row in enumerate(rows if isinstance(rows, list | tuple) else ()):
        yield from ((name, place.key(i, name)) for name in (row if isinstance(row, dict) else ()))


def _expected_column(index: Index, of: Subject, column: str, place: Place) -> Iterator[Mention]:
    owner, marts = of.name, [mart(index, of.name)] if of.kind == "mart" else []
    if of.kind == "rollup":
        yield from _rollup_column(index, of.name, column, place)
        return
    if of.kind == "metric":
        wanted = metric(index, of.name)
        owner, marts = (wanted and wanted.grain) or "", [*marts_read_by(index, of.name)]
        if column == of.name:
            yield Mention(f"metric/{column}", place)
            return
    for served in marts:
        yield from _mart_column(served, column, place)
    found, field = find_entity(index, owner), column.removesuffix(names.DIRECT)
    if not marts and found and field in found.fields:
        yield Mention(field_symbol(owner, field), place, (0, len(field)))


def _table(index: Index, spec: DeclaredTable, here: Place) -> Iterator[Mention]:
    yield Mention(str(spec.table), here, declares=True)
    for name in spec.columns:
        yield Mention(str(spec.table.with_column(name)), here.at(name), declares=True)


def _declared(index: Index, spec: DeclaredMapping, here: Place) -> Iterator[Mention]:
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
            yield from _mart_column(flattened, end.column or "", at_column)
        case Relation(role="mart", owner=name) if rollup(index, name):
            yield Mention(f"rollup/{name}", at_table, (len(MART_PREFIX), len(end.table)))
            yield from _rollup_column(index, name, end.column or "", at_column)
        case _:
            yield Mention(str(end.with_column(None)), at_table)
            if end.column:
                yield Mention(str(end), at_column)


_FINDERS: dict[str, Callable[[Index, Any, Place], Iterator[Mention]]] = per_kind(
    {
        "entity": _entity,
        "source": _source,
        "mapping": _mapping,
        "rate_table": _rate_table,
        "relationship": _relationship,
        "coverage": _coverage,
        "reconcile": _reconcile,
        "canonical_field": _canonical,
        "step": _step,
        "template": _template,
        "metric": _metric,
        "mart": _mart,
        "rollup": _rollup,
        "exposure": _exposure,
        "exports": _exports,
        "test": _test,
        "table": _table,
        "declared": _declared,
    },
    without="date_dimension manifest step_file settings",
)
