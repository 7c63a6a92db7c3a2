"""The parts of dbt's `manifest.json` and `catalog.json` that winze reads, from dbt 1.8 on."""

from typing import Any

from msgspec import Struct, field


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


class Parents(Struct):
    nodes: list[str] = []


class Column(Struct):
    data_type: str | None = None


class Resource(Struct, kw_only=True):
    name: str
    package_name: str
    original_file_path: str = ""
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


class Element(Struct):
    """A measure, a dimension or an entity."""

    name: str
    expr: str | float | bool | None = None
    agg_time_dimension: str | None = None
    non_additive_dimension: dict[str, Any] | None = None


class Defaults(Struct):
    agg_time_dimension: str | None = None


class SemanticModel(Resource, kw_only=True):
    measures: list[Element] = []
    dimensions: list[Element] = []
    entities: list[Element] = []
    defaults: Defaults | None = None


class Metric(Resource, kw_only=True):
    type_params: dict[str, Any] | None = None
    filter: Any = None


class Group(Struct):
    name: str
    owner: Owner | None = None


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


class StoredColumn(Struct):
    type: str | None = None
    index: int = 0


class StoredTable(Struct):
    columns: dict[str, StoredColumn]


class Catalog(Struct):
    nodes: dict[str, StoredTable] = {}
    sources: dict[str, StoredTable] = {}
