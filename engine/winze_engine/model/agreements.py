"""The checks that compare two entities: coverage and reconciliation."""

import re
from decimal import Decimal

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.relationships import Relationship, check_comparable, relationship
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps.steps import required_entity
from winze_engine.model.values.literals import parse_literal
from winze_engine.model.values.types import decimal
from winze_engine.syntax.specs.entities import CoverageSpec, ReconcileSpec


class Coverage(Struct, frozen=True):
    name: str
    relationship: Relationship | None
    min: int
    on_fail: str

    @property
    def parties(self) -> list[str]:
        return [self.relationship.child, self.relationship.parent] if self.relationship else []


class Side(Struct, frozen=True):
    entity: str
    column: str
    aggregate: str
    by: tuple[str, ...]


class Reconciliation(Struct, frozen=True):
    name: str
    # With their `by` columns in matching order. Empty when either has a mistake.
    sides: tuple[Side, ...]
    tolerance: str
    on_fail: str

    @property
    def parties(self) -> list[str]:
        return [side.entity for side in self.sides]


@resolver("coverage")
def coverage(index: Index, name: str, spec: CoverageSpec, found: Findings) -> Coverage:
    found.attempt(found.here.at("name"), names.check_plain_name, name)
    over = relationship.required(index, spec.relationship, found.here.at("relationship"), found)
    return Coverage(name, over if over and over.is_sound else None, spec.min, spec.on_fail)


_COLUMN = r"(?P<entity>\w+)\s*\.\s*(?P<column>\w+)"
_PLAIN_SIDE = re.compile(_COLUMN)
_GROUPED_SIDE = re.compile(
    rf"(?P<aggregate>\w+)\s*\(\s*{_COLUMN}\s*\)(?:\s+by\s+(?P<by>\w+(?:\s*,\s*\w+)*))?", re.I
)
_AGGREGATES = ("sum", "count", "min", "max")


@resolver("reconcile")
def reconciliation(index: Index, name: str, spec: ReconcileSpec, found: Findings) -> Reconciliation:
    here = found.here
    found.attempt(here.at("name"), names.check_plain_name, name)
    tolerance = found.attempt(here.at("tolerance"), _tolerance, spec.tolerance) or "0"
    left = found.attempt(here.at("left"), _side, index, spec.left, here.at("left"), found)
    right = found.attempt(here.at("right"), _side, index, spec.right, here.at("right"), found)
    sides = found.attempt(here.at("right"), _paired, *left, *right) if left and right else None
    return Reconciliation(name, sides or (), tolerance, spec.on_fail)


def _tolerance(text: str) -> str:
    tolerance = parse_literal(text, decimal(38, 18))
    if Decimal(tolerance) < 0:
        raise Invalid("bad-value", "a tolerance cannot be negative", "write 0 or more")
    return tolerance


def _side(index: Index, text: str, place: Place, found: Findings) -> tuple[Side, Entity] | None:
    match = _PLAIN_SIDE.fullmatch(text.strip()) or _GROUPED_SIDE.fullmatch(text.strip())
    if match is None:
        help = "write `entity.column` or `sum(entity.column) by a, b`"
        raise Invalid("bad-value", f"`{text}` is not something to reconcile", help)
    owner = required_entity(index, match["entity"], place, found)
    if not (owner and owner.fields and set(owner.key) <= owner.fields.keys()):
        return None
    is_plain = match.re is _PLAIN_SIDE
    aggregate = "sum" if is_plain else match["aggregate"].lower()
    if aggregate not in _AGGREGATES:
        message = f"`{aggregate}` cannot be reconciled"
        raise Invalid("bad-value", message, suggest(aggregate, _AGGREGATES))
    by = owner.key if is_plain else tuple(re.findall(r"\w+", match["by"] or ""))
    for column in by:
        owner.field(column)
    type = owner.field(match["column"]).type
    if type and not type.is_number and aggregate != "count":
        message = f"`{match['column']}` is {type}, and only numbers are reconciled"
        raise Invalid("type-mismatch", message, "name an int or a decimal field")
    return Side(owner.name, match["column"], aggregate, by), owner


def _paired(left: Side, of_left: Entity, right: Side, of_right: Entity) -> tuple[Side, Side]:
    if len(left.by) != len(right.by):
        message = (
            f"the left side has a value per {listed(left.by) or 'table'} and the right side one "
            f"per {listed(right.by) or 'table'}"
        )
        raise Invalid("mixed-grain", message, "group both sides by the same columns")
    # Columns of the same name go together, and the others in the order written.
    others = iter(column for column in right.by if column not in left.by)
    by = tuple(column if column in right.by else next(others, column) for column in left.by)
    for ours, theirs in zip(left.by, by, strict=True):
        of_right.field(theirs)
        check_comparable(of_left, ours, of_right, theirs)
    return left, Side(right.entity, right.column, right.aggregate, by)


def agreements_of(index: Index, name: str) -> list[Coverage | Reconciliation]:
    """The checks that compare this entity with another."""
    found: list[Coverage | Reconciliation] = []
    for _, over in index.linked("relationships", name):
        found += coverage.linked(index, "coverage", over)
    return found + reconciliation.linked(index, "reconcile", name)
