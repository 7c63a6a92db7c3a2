"""The keys of entities, and of what holds between them."""

from typing import Annotated, Literal

from msgspec import Meta, field

from winze_engine.syntax.specs.shared import (
    Cardinality,
    Classification,
    Constant,
    Disposition,
    GrantsSpec,
    Materialization,
    Scd,
    Spec,
    StoredSpec,
)


class AssertSpec(Spec, frozen=True):
    min: str | None = None
    max: str | None = None
    not_null: bool = False
    enum: tuple[Constant, ...] | None = None
    regex: str | None = None


class FieldSpec(Spec, frozen=True):
    type: str
    required: bool = False
    description: str | None = None
    canonical: str | None = None
    renamed_from: str | tuple[str, ...] = ()
    classification: Classification | None = None
    assertions: AssertSpec | None = field(default=None, name="assert")
    determines: tuple[str, ...] = ()


class DedupeSpec(Spec, frozen=True):
    keep: Literal["latest_by"]
    field: str
    tie_break: tuple[str, ...] = ()


class QuarantineSpec(Spec, frozen=True):
    retention: str
    redact: tuple[str, ...] = ()


class ExpressionRuleSpec(Spec, frozen=True, tag_field="rule", tag="expression"):
    name: str
    expr: str
    on_fail: Disposition


class ReferentialRuleSpec(Spec, frozen=True, tag_field="rule", tag="referential"):
    via: str
    on_missing: Literal["unknown_member", "quarantine", "flag"]


class EntitySpec(StoredSpec, frozen=True):
    grain: str
    key: tuple[str, ...]
    fields: dict[str, FieldSpec]
    description: str | None = None
    owner: str | None = None
    partition_by: tuple[str, ...] = ()
    materialization: Materialization = "full"
    scd: Scd = "type1"
    erase: tuple[str, ...] = ()
    erase_covers: dict[str, tuple[str, ...]] = {}
    opening_keys_match: bool = False
    grants: GrantsSpec | None = None
    dedupe: DedupeSpec | None = None
    quarantine: QuarantineSpec | None = None
    quality: tuple[ExpressionRuleSpec | ReferentialRuleSpec, ...] = ()


class RelationshipSpec(Spec, frozen=True):
    name: str
    from_entity: str = field(name="from")
    to_entity: str = field(name="to")
    via: dict[str, str]
    cardinality: Cardinality
    imported_from: str | None = None


class CoverageSpec(Spec, frozen=True):
    name: str
    relationship: str
    on_fail: Literal["flag", "fail"]
    min: Annotated[int, Meta(ge=1)] = 1


class ReconcileSpec(Spec, frozen=True):
    name: str
    left: str
    right: str
    tolerance: str
    on_fail: Literal["flag", "fail"]


class EntityDocument(Spec, frozen=True):
    spec_version: Literal[1]
    entities: dict[str, EntitySpec]
    relationships: tuple[RelationshipSpec, ...] = ()
    coverage: tuple[CoverageSpec, ...] = ()
    reconcile: tuple[ReconcileSpec, ...] = ()
