"""An entity: what the data means, whichever source it comes from."""

import re
from collections.abc import Collection

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.catalog import CanonicalField, canonical_field
from winze_engine.model.entities.rules import FieldRule, assertions_of
from winze_engine.model.entities.storage import DEFAULT_STORAGE, Storage, storage_of
from winze_engine.model.expressions.expressions import Expression, parse_expression
from winze_engine.model.resolving import Findings, read_hours, read_type, resolver
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.types import BOOL, STRING, Type, parse_type
from winze_engine.syntax.specs.entities import (
    DedupeSpec,
    EntitySpec,
    ExpressionRuleSpec,
    FieldSpec,
    QuarantineSpec,
    ReferentialRuleSpec,
)
from winze_engine.syntax.specs.shared import (
    Classification,
    Disposition,
    GrantsSpec,
    Materialization,
    Scd,
)

PRIVATE = ("pii", "secret")
# What is known of a row in the archive, besides its own values.
ARRIVAL_COLUMNS = {names.SOURCE: STRING, **names.INGESTION_COLUMNS}
_ADDED_TYPES = ARRIVAL_COLUMNS | names.VERSION_COLUMNS


class Field(Struct, frozen=True, gc=False):
    name: str
    # None when it has a mistake, which is reported once, here.
    type: Type | None
    required: bool = False
    description: str | None = None
    canonical: str | None = None
    # The oldest first. Its own name is among them if it has gone back to that.
    renamed_from: tuple[str, ...] = ()
    classification: Classification | None = None
    assertions: tuple[FieldRule, ...] = ()
    # The fields that have one value for each of its own.
    determines: tuple[str, ...] = ()

    @property
    def former_names(self) -> list[str]:
        """The latest first."""
        return [name for name in reversed(self.renamed_from) if name != self.name]


class Partition(Struct, frozen=True):
    column: str
    unit: str | None = None

    def __str__(self) -> str:
        return f"{self.unit}({self.column})" if self.unit else self.column


class Quarantine(Struct, frozen=True):
    retention_hours: int
    redact: tuple[Path, ...]


class ExpressionRule(Struct, frozen=True):
    name: str
    expression: Expression
    on_fail: Disposition


class Entity(Struct, frozen=True):
    name: str
    grain: str
    key: tuple[str, ...]
    # The key first and the rest by name, so the order in which they were typed changes nothing.
    fields: dict[str, Field]
    description: str | None = None
    owner: str | None = None
    grants: tuple[str, ...] | None = None
    materialization: Materialization = "full"
    partition_by: tuple[Partition, ...] = ()
    # The columns that choose a key's latest row. Empty without `dedupe`.
    dedupe: tuple[str, ...] = ()
    quarantine: Quarantine | None = None
    expression_rules: tuple[ExpressionRule, ...] = ()
    referential_rules: tuple[ReferentialRuleSpec, ...] = ()
    storage: Storage = DEFAULT_STORAGE
    scd: Scd = "type1"
    # A row for which one is true leaves the archive for good.
    erase: tuple[Expression, ...] = ()
    # Other entities' conditions, each after that entity's name, whose rows it is said not to keep.
    erase_covers: tuple[str, ...] = ()
    # The table that a first run finds has its keys as they are mapped now.
    opening_keys_match: bool = False

    @property
    def keeps_versions(self) -> bool:
        return self.scd == "type2"

    @property
    def versions_dated_by(self) -> str:
        """The column that gives a version its `valid_from`."""
        field = self.fields.get(self.dedupe[0]) if self.dedupe else None
        if field and field.type and field.type.kind in ("date", "timestamp"):
            return field.name
        return names.INGESTED_AT

    @property
    def is_incremental(self) -> bool:
        return self.materialization != "full" or self.keeps_versions

    @property
    def erased_by(self) -> list[str]:
        """The columns that `erase` names."""
        return sorted({column for condition in self.erase for column in condition.columns})

    @property
    def picks_latest(self) -> bool:
        """Whether a source's row may be a version that a later one takes the place of."""
        return bool(self.dedupe) or self.is_incremental

    @property
    def tracks_rows(self) -> bool:
        """Whether it needs bronze's three ingestion columns."""
        return bool(self.dedupe or self.quarantine)

    @property
    def reads_ingestion(self) -> bool:
        """An incremental entity orders its rows by those columns, even if it does not show them."""
        return self.tracks_rows or self.is_incremental

    def type_of(self, column: str) -> Type:
        """Only for a model without errors."""
        type = self.fields[column].type if column in self.fields else _ADDED_TYPES[column]
        assert type
        return type

    def field(self, name: str) -> Field:
        if name not in self.fields:
            help = suggest(name, self.fields, "declare it under the entity's `fields`")
            raise Invalid("unknown-field", f"`{self.name}` has no field `{name}`", help)
        return self.fields[name]


@resolver("entity")
def entity(index: Index, name: str, spec: EntitySpec, found: Findings) -> Entity:
    here = found.here
    found.attempt(here, names.check_table_name, name)
    names.check_field_names(spec.fields, here.at("fields"), found)
    if not spec.fields:
        found.add("bad-value", f"`{name}` has no fields", "declare its key", here.at("fields"))
        return Entity(name, spec.grain, (), {})
    order = dict.fromkeys([*(part for part in spec.key if part in spec.fields), *spec.fields])
    fields = {f: _field(index, f, spec.fields[f], here.at("fields", f), found) for f in order}
    bare = Entity(name, spec.grain, spec.key, fields)
    check_key(bare, here.at("key"), found)
    _check_renames(bare, found)
    columns = {field.name: field.type for field in fields.values()}
    _check_determined(spec, columns, found)
    if spec.dedupe or spec.quarantine:
        _check_unreserved(bare, names.INGESTION_COLUMNS, "`dedupe` and `quarantine` add", found)
        columns |= names.INGESTION_COLUMNS
    if spec.scd == "type2":
        _check_unreserved(bare, names.VERSION_COLUMNS, "`scd: type2` adds", found)
    if spec.materialization == "incremental_by_partition" and not spec.partition_by:
        message = "`incremental_by_partition` needs `partition_by`"
        help = "add `partition_by`, or use `incremental_by_key`"
        found.add("missing-key", message, help, here.at("materialization"))
    if spec.opening_keys_match and spec.materialization == "full" and spec.scd == "type1":
        message = f"`{name}` is not incremental, so it has no opening rows"
        help = "remove `opening_keys_match`"
        found.add("misplaced-key", message, help, here.key("opening_keys_match"))
    referential = {rule for rule in spec.quality if isinstance(rule, ReferentialRuleSpec)}
    return Entity(
        name,
        spec.grain,
        spec.key,
        fields,
        spec.description,
        spec.owner,
        grants_of(spec.grants, found),
        spec.materialization,
        partitions_of(spec.partition_by, columns, found),
        _dedupe(spec.dedupe, columns, found) if spec.dedupe else (),
        _quarantine(spec.quarantine, found) if spec.quarantine else None,
        _expression_rules(spec, columns, found),
        tuple(sorted(referential, key=repr)),
        storage_of(spec, found),
        spec.scd,
        _erasures(index, spec, bare, found),
        _covered(spec),
        spec.opening_keys_match,
    )


def _field(index: Index, name: str, spec: FieldSpec, place: Place, found: Findings) -> Field:
    type = parse_type(spec.type) or found.attempt(place.at("type"), read_type, spec.type)
    description = spec.description
    if spec.canonical is not None:
        canonical = link_canonical(index, spec.canonical, type, place.at("canonical"), found)
        if canonical and description is None:
            description = canonical.description
    assertions: tuple[FieldRule, ...] = ()
    if spec.assertions and type:
        assertions = assertions_of(spec.assertions, type, place.at("assert"), found)
    return Field(
        name,
        type,
        spec.required,
        description,
        spec.canonical,
        (spec.renamed_from,) if isinstance(spec.renamed_from, str) else spec.renamed_from,
        spec.classification,
        assertions,
        tuple(sorted(set(spec.determines))),
    )


def link_canonical(
    index: Index, name: str, type: Type | None, place: Place, found: Findings
) -> CanonicalField | None:
    canonical = canonical_field.required(index, name, place, found)
    if canonical and canonical.type and type and canonical.type.kind != type.kind:
        message = f"`{name}` is {canonical.type} in the catalog, and this field is {type}"
        related = [("the canonical field", Place("canonical_field", name, ("type",)))]
        found.add("type-mismatch", message, "give both the same type", place, related)
    return canonical


def check_key(entity: Entity, place: Place, found: Findings) -> None:
    if not entity.key:
        found.add("bad-key", "the key is empty", "list the fields that identify a row", place)
    for i, part in enumerate(entity.key):
        field = found.attempt(place.at(i), entity.field, part)
        if part in entity.key[:i]:
            found.add("bad-key", f"`{part}` is in the key twice", "list it once", place.at(i))
        elif field and field.type and field.type.kind == "variant":
            message = f"`{part}` is a variant, and those cannot be compared"
            found.add("bad-key", message, "read the key out of it as a string", place.at(i))


def _check_unreserved(entity: Entity, added: Collection[str], by: str, found: Findings) -> None:
    for clash in sorted(name for name in entity.fields if name.lower() in added):
        message = f"`{clash}` is a column that {by}"
        found.add("reserved-name", message, "remove or rename it", found.here.key("fields", clash))


def _check_renames(entity: Entity, found: Findings) -> None:
    taken = set(entity.fields)
    for field in (field for field in entity.fields.values() if field.renamed_from):
        place = found.here.at("fields", field.name, "renamed_from")
        for former in dict.fromkeys(field.former_names or field.renamed_from):
            found.attempt(place, names.check_field_name, former)
            if former in taken:
                message = f"another field has, or is renamed from, the name `{former}`"
                found.add("bad-rename", message, "name the field that this one replaces", place)
            taken.add(former)


def _check_determined(spec: EntitySpec, columns: dict[str, Type | None], found: Findings) -> None:
    for name, field in spec.fields.items():
        if not field.determines:
            continue
        place = found.here.at("fields", name, "determines")
        found.attempt(place, known_column, name, columns)
        for i, other in enumerate(field.determines):
            found.attempt(place.at(i), known_column, other, columns)
            if other == name:
                message = f"`{name}` is this field itself"
                found.add("bad-value", message, "name the fields that follow from it", place.at(i))


def known_column(name: str, columns: dict[str, Type | None]) -> Type | None:
    if name not in columns:
        raise Invalid("unknown-field", f"there is no column `{name}` here", suggest(name, columns))
    if (type := columns[name]) and type.kind == "variant":
        message = f"`{name}` is a variant, and those cannot be compared"
        raise Invalid("type-mismatch", message, "read the part that you need into its own field")
    return type


def grants_of(spec: GrantsSpec | None, found: Findings) -> tuple[str, ...] | None:
    if spec is None:
        return None
    for i, role in enumerate(spec.select):
        # Neither tool escapes a quote in a role.
        if not re.fullmatch(r"\w[\w.:@-]*", role):
            help = "use letters, digits, `_`, `.`, `:`, `@` and `-`"
            place = found.here.at("grants", "select", i)
            found.add("bad-name", f"`{role}` cannot be used as a role", help, place)
    # `PUBLIC` is no role's name, and means everyone however it is written.
    return tuple(sorted({"public" if role.lower() == "public" else role for role in spec.select}))


def partitions_of(
    texts: tuple[str, ...], columns: dict[str, Type | None], found: Findings
) -> tuple[Partition, ...]:
    partitions = []
    for i, text in enumerate(texts):
        place = found.here.at("partition_by", i)
        match = re.fullmatch(r"(hours|days|months|years)\( *(\w+) *\)", text)
        partition = Partition(match[2], match[1]) if match else Partition(text)
        type = found.attempt(place, known_column, partition.column, columns)
        if type and partition.unit and type.kind not in ("date", "timestamp"):
            message = f"`{partition.unit}` needs a date or a timestamp, not {type}"
            found.add("type-mismatch", message, f"partition by `{partition.column}` itself", place)
        partitions.append(partition)
    return tuple(dict.fromkeys(partitions))


def _dedupe(spec: DedupeSpec, columns: dict[str, Type | None], found: Findings) -> tuple[str, ...]:
    place = found.here.at("dedupe")
    found.attempt(place.at("field"), known_column, spec.field, columns)
    for i, column in enumerate(spec.tie_break):
        if column != names.SOURCE:
            found.attempt(place.at("tie_break", i), known_column, column, columns)
    return tuple(dict.fromkeys((spec.field, *spec.tie_break)))


def _quarantine(spec: QuarantineSpec, found: Findings) -> Quarantine:
    place = found.here.at("quarantine")
    hours = found.attempt(place.at("retention"), read_hours, spec.retention)
    paths = {found.attempt(place.at("redact", i), parse_path, p) for i, p in enumerate(spec.redact)}
    return Quarantine(hours or 0, tuple(sorted(filter(None, paths), key=str)))


def _erasures(
    index: Index, spec: EntitySpec, entity: Entity, found: Findings
) -> tuple[Expression, ...]:
    place = found.here.at("erase")
    if spec.materialization == "full" and spec.scd == "type1":
        message = f"`{entity.name}` is not incremental, so it holds only what its sources hold"
        if spec.erase:
            help = "remove `erase`, and delete the rows in the source"
            found.add("misplaced-key", message, help, found.here.key("erase"))
        if spec.erase_covers:
            help = "move `erase_covers` to the incremental entities that read it"
            found.add("misplaced-key", message, help, found.here.key("erase_covers"))
    per = _shared_per(index, entity.name) if spec.erase else []
    read = {
        found.attempt(place.at(i), _erasure, text, entity, per) for i, text in enumerate(spec.erase)
    }
    return tuple(sorted(filter(None, read), key=lambda expression: expression.text))


def _covered(spec: EntitySpec) -> tuple[str, ...]:
    covered = {f"{other}: {text}" for other, texts in spec.erase_covers.items() for text in texts}
    return tuple(sorted(covered))


def _shared_per(index: Index, name: str) -> list[str]:
    """The fields by which every mapping knows the source's row that a row is an element of."""
    named = [set(index.specs(*key)[0].per) for key in index.linked("mappings", name)]
    return sorted(set.intersection(*named)) if named else []


def erase_condition(text: str, entity: Entity) -> Expression:
    columns = {field.name: field.type for field in entity.fields.values()} | ARRIVAL_COLUMNS
    return parse_expression(text, columns)


def _erasure(text: str, entity: Entity, per: list[str]) -> Expression:
    expression = erase_condition(text, entity)
    allowed = list(dict.fromkeys([*entity.key, *per, *ARRIVAL_COLUMNS]))
    help = f"write a condition on {listed(allowed)}"
    if others := [column for column in expression.columns if column not in allowed]:
        message = f"`{others[0]}` is outside the key, so this could erase only part of a history"
        raise Invalid("bad-value", message, help)
    if not expression.columns:
        raise Invalid("bad-value", "this says the same of every row", help)
    if expression.type not in (None, BOOL):
        message = f"a condition must be true or false, and this is {expression.type}"
        raise Invalid("type-mismatch", message, help)
    return expression


def _expression_rules(
    spec: EntitySpec, columns: dict[str, Type | None], found: Findings
) -> tuple[ExpressionRule, ...]:
    rules = []
    first_named: dict[str, Place] = {}
    for i, rule in enumerate(spec.quality):
        if not isinstance(rule, ExpressionRuleSpec):
            continue
        place = found.here.at("quality", i)
        if (first := first_named.setdefault(rule.name.lower(), place)) != place:
            message = f"two rules are named `{rule.name}`"
            related = [("the first", first.at("name"))]
            found.add("duplicate-name", message, "rename one", place.at("name"), related)
        elif resolved := expression_rule(rule, columns, place, found):
            rules.append(resolved)
    return tuple(sorted(rules, key=lambda rule: rule.name))


def expression_rule(
    spec: ExpressionRuleSpec, columns: dict[str, Type | None], place: Place, found: Findings
) -> ExpressionRule | None:
    found.attempt(place.at("name"), names.check_plain_name, spec.name)
    expression = found.attempt(place.at("expr"), parse_expression, spec.expr, columns)
    if expression and expression.type not in (None, BOOL):
        message = f"a rule must be true or false, and this is {expression.type}"
        found.add("type-mismatch", message, "write what holds for a good row", place.at("expr"))
    return ExpressionRule(spec.name, expression, spec.on_fail) if expression else None
