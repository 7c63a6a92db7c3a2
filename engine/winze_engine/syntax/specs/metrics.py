"""The keys of the catalog and of the documents that serve numbers: metrics, marts, exposures."""

from typing import Annotated, Literal

from msgspec import Meta, field

from winze_engine.syntax.specs.shared import (
    Cardinality,
    Constant,
    Count,
    GrantsSpec,
    Materialization,
    Spec,
    StoredSpec,
    Weekday,
)

Additivity = Literal["additive", "flow", "semi_additive", "non_additive", "ratio", "distinct_count"]
Aggregate = Literal[
    "sum", "count", "count_distinct", "avg", "average", "min", "max", "median", "percentile"
]
Period = Literal["day", "week", "month", "quarter", "year"]
Operator = Literal["eq", "ne", "in", "not_in", "gt", "gte", "lt", "lte", "is_null"]
Year = Annotated[int, Meta(ge=1600, le=9999)]


class RecipeSpec(Spec, frozen=True):
    id: str
    requires: tuple[str, ...]
    types: dict[str, str] = {}
    expr: str | None = None


class CanonicalFieldSpec(Spec, frozen=True):
    entity: str
    type: str
    id: str | None = None
    description: str | None = None
    unit: Literal["currency", "count"] | None = None
    tax_basis: Literal["net", "gross", "unknown"] | None = None
    currency: str | None = None
    recipes: tuple[RecipeSpec, ...] = ()


class CanonicalRelationshipSpec(Spec, frozen=True):
    from_entity: str = field(name="from")
    to_entity: str = field(name="to")
    via: str
    cardinality: Cardinality


class FilterSpec(Spec, frozen=True):
    dimension: str
    op: Operator
    values: tuple[Constant, ...] = ()


class RatioSpec(Spec, frozen=True):
    numerator: str
    denominator: str
    includes_zero_denominator: bool = False


class SemiAdditiveSpec(Spec, frozen=True):
    over: str
    rule: Literal["last", "first", "avg", "min", "max"]
    missing: Literal["zero", "carry"] | None = None


class CumulativeSpec(Spec, frozen=True):
    window: str | None = None
    grain_to_date: Period | None = None
    period_agg: Literal["last", "first", "average"] = "last"


class OffsetSpec(Spec, frozen=True):
    window: str | None = None
    to_grain: Period | None = None


class MetricInputSpec(Spec, frozen=True):
    metric: str
    offset: OffsetSpec | None = None


class DerivedSpec(Spec, frozen=True):
    expr: str
    inputs: dict[str, MetricInputSpec]


class TemplateSpec(Spec, frozen=True):
    """None is a key that was left out, which a metric then takes from its template."""

    description: str | None = None
    owner: str | None = None
    grain: str | None = None
    requires: tuple[str, ...] | None = None
    requires_metrics: tuple[str, ...] | None = None
    agg: Aggregate | None = None
    percentile: str | None = None
    expr: str | None = None
    additivity: Additivity | None = None
    ratio: RatioSpec | None = None
    derived: DerivedSpec | None = None
    semi_additive: SemiAdditiveSpec | None = None
    cumulative: CumulativeSpec | None = None
    filter: tuple[FilterSpec, ...] | None = None


class MetricSpec(TemplateSpec, frozen=True):
    template: str | None = None
    id: str | None = None


class MetricsDocument(Spec, frozen=True):
    metrics_version: Literal[1]
    metrics: dict[str, MetricSpec]


class DateDimensionSpec(Spec, frozen=True):
    start_year: Year
    end_year: Year
    name: str = "dim_date"
    grain: Literal["day"] = "day"


class FxRatesSpec(Spec, frozen=True):
    """A table in the silver schema, and its columns."""

    relation: str
    from_column: str = field(name="from")
    to_column: str = field(name="to")
    rate: str
    valid_from: str
    valid_to: str


class CatalogDocument(Spec, frozen=True):
    catalog_version: Literal[1]
    vertical: str
    canonical_fields: dict[str, CanonicalFieldSpec] = {}
    canonical_relationships: tuple[CanonicalRelationshipSpec, ...] = ()
    metric_templates: dict[str, TemplateSpec] = {}
    date_dimension: DateDimensionSpec | None = None
    fx_rates: FxRatesSpec | None = None


class FlattenSpec(Spec, frozen=True):
    """Either `via` with `prefix`, or `date` with `role`."""

    via: str | None = None
    prefix: str | None = None
    date: str | None = None
    role: str | None = None
    as_of: str | None = None
    reading: Literal["current"] | None = None
    role_of: str | None = None
    zone: str | None = None
    week_start: Weekday | None = None


class MartAssertSpec(Spec, frozen=True):
    name: str
    measure: str
    agg: Literal["sum", "count", "avg", "min", "max"]
    on_fail: Literal["flag", "fail"]
    by: tuple[str, ...] = ()
    min: str | None = None
    max: str | None = None


class MartSpec(StoredSpec, frozen=True):
    base: str
    grain: str
    reading: Literal["current"] | None = None
    measures: tuple[str, ...] = ()
    flatten: tuple[FlattenSpec, ...] = ()
    assertions: tuple[MartAssertSpec, ...] = field(default=(), name="assert")
    description: str | None = None
    owner: str | None = None
    partition_by: tuple[str, ...] = ()
    materialization: Literal[Materialization, "view"] = "full"
    cost_hint: Count = 1
    grants: GrantsSpec | None = None
    requires_evidence: Literal["assumed"] = "assumed"


class RollupSpec(Spec, frozen=True):
    of: str
    keep: tuple[str, ...]
    measures: tuple[str, ...]
    description: str | None = None
    partition_by: tuple[str, ...] = ()
    materialization: Materialization = "full"
    grants: GrantsSpec | None = None


class MartsDocument(Spec, frozen=True):
    marts_version: Literal[1]
    marts: dict[str, MartSpec] = {}
    rollups: dict[str, RollupSpec] = {}


class DependsOnSpec(Spec, frozen=True):
    metrics: tuple[str, ...] = ()
    marts: tuple[str, ...] = ()


class ExposureSpec(Spec, frozen=True):
    kind: Literal["dashboard", "notebook", "analysis", "ml", "application"]
    owner: str
    depends_on: DependsOnSpec
    url: str | None = None
    requires_evidence: Literal["assumed"] = "assumed"


class ExposuresDocument(Spec, frozen=True):
    exposures_version: Literal[1]
    exposures: dict[str, ExposureSpec]


class ExportsSpec(DependsOnSpec, frozen=True):
    entities: tuple[str, ...] = ()
    name: str | None = None


class ExportsDocument(Spec, frozen=True):
    exports_version: Literal[1]
    exports: ExportsSpec
