"""An entity together with all that builds it: its mappings, and their rules as one set."""

from typing import Literal

from msgspec import Struct

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity, ExpressionRule, entity
from winze_engine.model.entities.rules import FieldRule
from winze_engine.model.relationships import Relationship, relationship
from winze_engine.model.sources.fields import Computation
from winze_engine.model.sources.mappings import Mapping, mapping
from winze_engine.model.sources.rates import RateTable
from winze_engine.syntax.specs.shared import Disposition
from winze_selectors import Relation


class OnField(Struct, frozen=True, gc=False):
    column: str
    rule: FieldRule


class Reference(Struct, frozen=True):
    relationship: Relationship
    # An orphan's key is replaced, and the row flagged.
    unknown_member: bool


class NullKey(Struct, frozen=True):
    pass


class Unreadable(Struct, frozen=True):
    """A mapping's `each` has met something that is no list, or its `where` has failed."""

    key: Literal["each", "where"]


class Rule(Struct, frozen=True, gc=False):
    """Its name is what `_quality_flags` and `failed_rules` hold."""

    name: str
    on_fail: Disposition
    subject: OnField | ExpressionRule | Reference | NullKey | Unreadable

    @property
    def is_unique(self) -> bool:
        return isinstance(self.subject, OnField) and self.subject.rule.test == "unique"


class Pipeline(Struct, frozen=True):
    entity: Entity
    # In the order of their sources.
    mappings: tuple[Mapping, ...]
    # The fields that have a `__direct` column beside them.
    direct: tuple[str, ...]
    # The columns in which some source's cast can fail.
    fallible: tuple[str, ...]
    has_rules: bool
    rules: tuple[Rule, ...]

    @property
    def is_merged(self) -> bool:
        return len(self.mappings) > 1

    @property
    def shows_source(self) -> bool:
        """An incremental entity must still know whose its old rows are when a source is added."""
        return self.is_merged or self.entity.is_incremental

    @property
    def added_columns(self) -> list[str]:
        """Those of the published table that are no field."""
        added = list(names.VERSION_COLUMNS) if self.entity.keeps_versions else []
        added += [field + names.DIRECT for field in self.direct]
        if self.shows_source:
            added.append(names.SOURCE)
        if self.entity.tracks_rows:
            added += names.INGESTION_COLUMNS
        if self.has_rules:
            added += [names.FLAGS, names.QUALITY_OK]
        return added

    @property
    def sources(self) -> tuple[Relation, ...]:
        return tuple(Relation.source(reader.source.name) for reader in self.mappings)

    @property
    def rates(self) -> RateTable | None:
        return next((reader.rates for reader in self.mappings if reader.rates), None)

    @property
    def reads(self) -> tuple[Relation, ...]:
        """Its sources, and the rates if it converts."""
        return (*self.sources, self.rates.relation) if self.rates else self.sources

    @property
    def has_deletions(self) -> bool:
        return any(reader.source.has_deletions for reader in self.mappings)

    @property
    def has_filters(self) -> bool:
        return any(reader.where for reader in self.mappings)

    @property
    def key_and_parent(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.entity.key, *self.per)))

    @property
    def keys_may_move(self) -> bool:
        """Whether one key may be found under several parents."""
        return not set(self.per) <= set(self.entity.key)

    @property
    def row_key(self) -> tuple[str, ...]:
        """The fields that tell a source's rows apart, whatever elements those have."""
        of_elements = {
            part
            for reader in self.mappings
            for part in self.entity.key
            if any(path.element for path in reader.fields[part].paths)
        }
        return self.per or tuple(part for part in self.entity.key if part not in of_elements)

    @property
    def has_lists(self) -> bool:
        return any(reader.each for reader in self.mappings)

    @property
    def per(self) -> tuple[str, ...]:
        """The fields by which a parent's versions are found. Empty if none need be."""
        named = (reader.per for reader in self.mappings if reader.per and self.entity.picks_latest)
        return next(named, ())

    @property
    def parents(self) -> list[str]:
        subjects = (rule.subject for rule in self.rules)
        return sorted({s.relationship.parent for s in subjects if isinstance(s, Reference)})


@query
def pipeline(index: Index, name: str) -> Pipeline | None:
    """None for an entity that no mapping feeds."""
    target = entity(index, name)
    mappings = tuple(mapping.linked(index, "mappings", name))
    if target is None or not mappings:
        return None
    direct, fallible = set(), set()
    for source in mappings:
        for field, value in source.fields.items():
            if isinstance(value, Computation) and value.direct:
                direct.add(field)
            if value.can_fail:
                fallible.add(field)
    columns = [field for field in target.fields if field in fallible]
    columns += [field + names.DIRECT for field in sorted(direct)]
    has_rules = bool(
        target.quarantine
        or target.expression_rules
        or target.referential_rules
        or any(source.rules for source in mappings)
    )
    rules = _rules(index, target, mappings, columns) if has_rules else ()
    return Pipeline(target, mappings, tuple(sorted(direct)), tuple(columns), has_rules, rules)


def _rules(
    index: Index, target: Entity, mappings: tuple[Mapping, ...], fallible: list[str]
) -> tuple[Rule, ...]:
    rules = {r.name.lower(): Rule(r.name, r.on_fail, r) for r in target.expression_rules}

    def add(
        name: str, on_fail: Disposition, subject: OnField | Reference | NullKey | Unreadable
    ) -> None:
        free, count = name, 1
        while free.lower() in rules:
            count += 1
            free = f"{name}_{count}"
        rules[free.lower()] = Rule(free, on_fail, subject)

    declared = {field: found for source in mappings for field, found in source.rules.items()}
    # With no reject table to take the row, the only safe outcome is to stop.
    implicit = FieldRule("coercible", "quarantine" if target.quarantine else "fail")
    for column in fallible:
        written = declared.get(column.removesuffix(names.DIRECT), ())
        coercible = next((rule for rule in written if rule.test == "coercible"), implicit)
        add(f"{column}_coercible", coercible.on_fail, OnField(column, coercible))
    for field, written in sorted(declared.items()):
        for rule in written:
            if rule.test != "coercible":
                add(f"{field}_{rule.test}", rule.on_fail, OnField(field, rule))
    for spec in target.referential_rules:
        via = relationship(index, spec.via)
        if via and via.is_sound and via.child == target.name:
            on_fail: Disposition = "quarantine" if spec.on_missing == "quarantine" else "flag"
            reference = Reference(via, spec.on_missing == "unknown_member")
            add(f"{spec.via}_referential", on_fail, reference)
    if any(source.each for source in mappings):
        add("each_coercible", implicit.on_fail, Unreadable("each"))
    if any(source.where for source in mappings):
        add("where_coercible", implicit.on_fail, Unreadable("where"))
    if target.quarantine:
        add("key_not_null", "quarantine", NullKey())
    return tuple(sorted(rules.values(), key=lambda rule: rule.name))
