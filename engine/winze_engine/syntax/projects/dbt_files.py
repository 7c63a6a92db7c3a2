"""The parts of dbt's `manifest.json` and `catalog.json` that winze reads, from dbt 1.8 on."""

import re
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

T = TypeVar("T")
Name = Annotated[str, Meta(min_length=1)]

# A stretch of real JSON, and the number after it that JSON does not have.
_UP_TO_NON_FINITE = re.compile(
    rb"""((?:[^"IN-]++|"(?:[^"\\]++|\\.)*+"?|-(?!I))*+)(-?Infinity|NaN)?"""
)


def decode(data: bytes, type: type[T]) -> T:
    """dbt writes YAML's `.inf` and `.nan` as Python does, which is not JSON. They become null."""
    try:
        return msgspec.json.decode(data, type=type)
    except msgspec.DecodeError:
        if b"Infinity" not in data and b"NaN" not in data:
            raise
    finite = _UP_TO_NON_FINITE.sub(lambda match: match[1] + (b"null" if match[2] else b""), data)
    return msgspec.json.decode(finite, type=type)


class Owner(Struct):
    name: Any = None
    email: Any = None


class Config(Struct):
    materialized: str | None = None
    unique_key: Any = None
    group: str | None = None
    meta: dict[str, Any] | None = None
    column_types: dict[str, Any] | None = None
    snapshot_meta_column_names: dict[str, str | None] | None = None
    hard_deletes: Any = None


class Parents(Struct):
    nodes: list[str] = []


class Column(Struct):
    data_type: str | None = None


class Resource(Struct, kw_only=True):
    name: Name
    package_name: Name
    original_file_path: str = ""
    # The YAML file that describes it, after its package and `://`.
    patch_path: str | None = None
    description: str | None = None
    meta: dict[str, Any] | None = None
    config: Config | None = None
    depends_on: Parents = field(default_factory=Parents)


class Table(Resource, kw_only=True):
    resource_type: str
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    columns: dict[str, Column] = {}
    language: str | None = None
    raw_code: str | None = None
    compiled_code: str | None = None
    version: str | float | None = None
    latest_version: str | float | None = None
    # A source's.
    source_name: str = ""
    identifier: str | None = None
    source_meta: dict[str, Any] | None = None


class Exposure(Resource, kw_only=True):
    type: str | None = None
    url: str | None = None
    owner: Owner | None = None


class Balance(Struct):
    name: str | None = None
    window_groupings: list[str] | None = None


class Element(Struct):
    """A measure, a dimension or an entity."""

    name: Name
    expr: str | float | bool | None = None
    agg_time_dimension: str | None = None
    non_additive_dimension: Balance | None = None


class Defaults(Struct):
    agg_time_dimension: str | None = None


class SemanticModel(Resource, kw_only=True):
    measures: list[Element] = []
    dimensions: list[Element] = []
    entities: list[Element] = []
    defaults: Defaults | None = None


class InputMeasure(Struct):
    name: str


class Metric(Resource, kw_only=True):
    type_params: dict[str, Any] | None = None
    filter: Any = None


class Group(Struct):
    name: str
    owner: Owner | None = None


class Disabled(Struct):
    package_name: str = ""
    original_file_path: str = ""


class Metadata(Struct):
    dbt_schema_version: str
    project_name: str | None = None
    adapter_type: str | None = None


class Manifest(Struct):
    metadata: Metadata
    nodes: dict[str, Table]
    sources: dict[str, Table] = {}
    exposures: dict[str, Exposure] = {}
    metrics: dict[str, Metric] = {}
    semantic_models: dict[str, SemanticModel] = {}
    groups: dict[str, Group] = {}
    disabled: dict[str, list[Disabled]] | None = None


class StoredColumn(Struct):
    type: str | None = None
    index: int = 0


class StoredTable(Struct):
    columns: dict[str, StoredColumn]


class Catalog(Struct):
    nodes: dict[str, StoredTable] = {}
    sources: dict[str, StoredTable] = {}
