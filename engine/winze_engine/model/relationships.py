"""A relationship: the columns by which one entity refers to another."""

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps.steps import required_entity
from winze_engine.syntax.specs.entities import RelationshipSpec
from winze_engine.syntax.specs.shared import Cardinality


class Relationship(Struct, frozen=True):
    name: str
    from_entity: str
    to_entity: str
    via: dict[str, str]
    cardinality: Cardinality
    # Both ends exist and every column can be compared with its partner.
    is_sound: bool

    @property
    def child(self) -> str:
        """The end that refers to the other."""
        return self.to_entity if self.cardinality == "one_to_many" else self.from_entity

    @property
    def parent(self) -> str:
        return self.from_entity if self.cardinality == "one_to_many" else self.to_entity

    @property
    def references(self) -> list[tuple[str, str]]:
        """Each column of the child with the parent's column that it names."""
        flipped = self.cardinality == "one_to_many"
        return [(to, of) if flipped else (of, to) for of, to in self.via.items()]


@resolver("relationship")
def relationship(index: Index, name: str, spec: RelationshipSpec, found: Findings) -> Relationship:
    here = found.here
    found.attempt(here.at("name"), names.check_plain_name, name)
    source = required_entity(index, spec.from_entity, here.at("from"), found)
    target = required_entity(index, spec.to_entity, here.at("to"), found)
    if not spec.via:
        help = "write `via: {from_field: to_field}`"
        found.add("bad-value", "this relationship joins on nothing", help, here.at("via"))
    is_sound = bool(source and source.fields and target and target.fields)
    if source and target and is_sound:
        for ours, theirs in spec.via.items():
            place = here.at("via", ours)
            pair = (
                found.attempt(here.key("via", ours), source.field, ours),
                found.attempt(place, target.field, theirs),
            )
            if all(pair):
                found.attempt(place, check_comparable, source, ours, target, theirs)
    is_sound &= not found.problems
    return Relationship(
        name, spec.from_entity, spec.to_entity, spec.via, spec.cardinality, is_sound
    )


def check_comparable(left: Entity, ours: str, right: Entity, theirs: str) -> None:
    a, b = left.fields[ours].type, right.fields[theirs].type
    if a and b and not (a.is_number and b.is_number) and (a != b or a.kind == "variant"):
        message = f"`{left.name}.{ours}` ({a}) cannot be matched with `{right.name}.{theirs}` ({b})"
        raise Invalid("type-mismatch", message, "give both the same type, other than variant")
