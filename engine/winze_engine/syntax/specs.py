"""The keys of entities and mappings, as written. The decoder and the JSON Schema follow specs."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Count = Annotated[int, Meta(ge=0)]
Disposition = Literal["flag", "quarantine", "fail"]
Materialization = Literal["full", "incremental_by_key", "incremental_by_partition"]
Cardinality = Literal["many_to_one", "one_to_one", "one_to_many"]
Classification = Literal["public", "internal", "pii", "secret"]


class Spec(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Settings(Spec, frozen=True):
    libraries: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    target: Literal["sqlmesh", "dbt", "cube"] = "sqlmesh"
    dialect: Literal["duckdb", "postgres", "spark"] = "duckdb"


class AssertSpec(Spec, frozen=True):
    min: str | None = None
    max: str | None = None
    not_null: bool = False
    enum: tuple[str, ...] | None = None
    regex: str | None = None


class FieldSpec(Spec, frozen=True):
    type: str
    required: bool = False
    description: str | None = None
    canonical: str | None = None
    renamed_from: str | None = None
    classification: Classification | None = None
    assertions: AssertSpec | None = field(default=None, name="assert")


class DedupeSpec(Spec, frozen=True):
    keep: Literal["latest_by"]
    field: str
    tie_break: tuple[str, ...]


class QuarantineSpec(Spec, frozen=True):
    retention: str
    redact: tuple[str, ...] = ()


class GrantsSpec(Spec, frozen=True):
    select: tuple[str, ...]


class ExpressionRuleSpec(Spec, frozen=True, tag_field="rule", tag="expression"):
    name: str
    expr: str
    on_fail: Disposition


class ReferentialRuleSpec(Spec, frozen=True, tag_field="rule", tag="referential"):
    via: str
    on_missing: Literal["unknown_member", "quarantine", "flag"]


class EntitySpec(Spec, frozen=True):
    grain: str
    key: tuple[str, ...]
    fields: dict[str, FieldSpec]
    description: str | None = None
    owner: str | None = None
    partition_by: tuple[str, ...] = ()
    materialization: Materialization = "full"
    scd: Literal["type1"] = "type1"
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


class FieldRuleSpec(Spec, frozen=True, tag_field="rule"):
    on_fail: Disposition


class CoercibleSpec(FieldRuleSpec, frozen=True, tag="coercible"):
    pass


class NotNullSpec(FieldRuleSpec, frozen=True, tag="not_null"):
    pass


class RangeSpec(FieldRuleSpec, frozen=True, tag="range"):
    min: str | None = None
    max: str | None = None


class LengthSpec(FieldRuleSpec, frozen=True, tag="length"):
    min: Count | None = None
    max: Count | None = None


class PatternSpec(FieldRuleSpec, frozen=True, tag="pattern"):
    regex: str


class InEnumSpec(FieldRuleSpec, frozen=True, tag="in_enum"):
    pass


class InSetSpec(FieldRuleSpec, frozen=True, tag="in_set"):
    values: tuple[str, ...]


class UniqueSpec(FieldRuleSpec, frozen=True, tag="unique"):
    pass


class NormalizeSpec(FieldRuleSpec, frozen=True, tag="normalize"):
    form: Literal["nfc"]


class CharsetSpec(FieldRuleSpec, frozen=True, tag="charset"):
    allow: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()


AnyFieldRule = (
    CoercibleSpec
    | NotNullSpec
    | RangeSpec
    | LengthSpec
    | PatternSpec
    | InEnumSpec
    | InSetSpec
    | UniqueSpec
    | NormalizeSpec
    | CharsetSpec
)
TransformSpec = str | dict[str, str | tuple[str, ...] | dict[str, str]]


class KeyMappingSpec(Spec, frozen=True):
    path: str = field(name="from")
    transform: tuple[TransformSpec, ...] = ()
    zone_in: str | None = None


class FieldMappingSpec(Spec, frozen=True):
    """`from` is a path, or with `recipe` or `step` a path for each input."""

    path: str | dict[str, str] | None = field(default=None, name="from")
    transform: tuple[TransformSpec, ...] = ()
    zone_in: str | None = None
    recipe: str | None = None
    direct: str | None = None
    step: str | None = None
    parameters: dict[str, str] = {}
    quality: tuple[AnyFieldRule, ...] = ()


class FreshnessSpec(Spec, frozen=True):
    warn_after: str
    error_after: str


class MappingDocument(Spec, frozen=True):
    mapping_version: Literal[1]
    source: str
    target: str
    key: dict[str, KeyMappingSpec]
    fields: dict[str, FieldMappingSpec] = {}
    unmapped: tuple[str, ...] = ()
    freshness: FreshnessSpec | None = None
