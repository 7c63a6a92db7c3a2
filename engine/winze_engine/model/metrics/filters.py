"""A metric's filter, held to the type of the column that it reads."""

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place
from winze_engine.incremental.index import Index
from winze_engine.model.resolving import Findings
from winze_engine.model.values.literals import parse_literal
from winze_engine.model.values.types import BOOL, Type
from winze_engine.syntax.specs.metrics import FilterSpec


class Condition(Struct, frozen=True):
    column: str
    # A filter's operator, or `is_not_null`.
    op: str
    values: tuple[str, ...]


def condition_of(
    index: Index, metric: str, spec: FilterSpec, type: Type | None, found: Findings
) -> Condition | None:
    """A mistake is reported where the filter is written, whoever has found the column's type."""
    try:
        return read_condition(spec, type)
    except Invalid as invalid:
        place = _place(index, metric, spec).at(*invalid.at)
        found.add(invalid.code, invalid.message, invalid.help, place)
        return None


def _place(index: Index, metric: str, spec: FilterSpec) -> Place:
    own = index.specs("metric", metric)[0]
    kind, name = ("template", own.template) if own.filter is None else ("metric", metric)
    return Place(kind, name, ("filter", index.specs(kind, name)[0].filter.index(spec)))


def read_condition(spec: FilterSpec, type: Type | None) -> Condition:
    if spec.op == "is_null":
        is_null = "false" not in _values(spec, BOOL)
        return Condition(spec.dimension, "is_null" if is_null else "is_not_null", ())
    if type and type.kind == "variant":
        help = "filter on a part of it"
        raise Invalid("type-mismatch", "variants cannot be compared", help, ("dimension",))
    return Condition(spec.dimension, spec.op, _values(spec, type) if type else ())


def _values(spec: FilterSpec, type: Type) -> tuple[str, ...]:
    values = set()
    for position, value in enumerate(spec.values):
        try:
            values.add(parse_literal(value, type))
        except Invalid as invalid:
            raise invalid.placed("values", position) from None
    return tuple(sorted(values))
