"""The keys of a mapping."""

from typing import Literal

from msgspec import field

from winze_engine.syntax.specs.shared import Argument, Constant, Count, Disposition, Spec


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
    values: tuple[Constant, ...]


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
TransformSpec = str | dict[str, Argument | tuple[Argument, ...] | dict[str, Constant]]


class CurrencyColumnSpec(Spec, frozen=True):
    column: str


class KeyMappingSpec(Spec, frozen=True):
    """`from` is a path or a list of them, or with `recipe` or `step` a path for each input."""

    path: str | tuple[str, ...] | dict[str, str] | None = field(default=None, name="from")
    value: Constant | None = None
    expr: str | None = None
    hash: tuple[str, ...] | None = None
    position_of: str | None = None
    transform: tuple[TransformSpec, ...] = ()
    zone_in: str | None = None
    currency_in: str | CurrencyColumnSpec | None = None
    recipe: str | None = None
    direct: str | None = None
    step: str | None = None
    parameters: dict[str, Constant] = {}


class FieldMappingSpec(KeyMappingSpec, frozen=True):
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
    where: str | None = None
    each: dict[str, str] = {}
    per: tuple[str, ...] = ()
    unmapped: tuple[str, ...] = ()
    older_rows_lack: tuple[str, ...] = ()
    freshness: FreshnessSpec | None = None
