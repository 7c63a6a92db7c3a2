"""The keys that say where a source is, and how its loader writes it."""

from typing import Literal

from winze_engine.syntax.specs.shared import Spec

LoaderName = Literal["fivetran", "airbyte", "dlt"]


class SourceSpec(Spec, frozen=True):
    """It is a table, by `database`, `schema` and `table`, or else a `source`, `ref` or `entity`."""

    database: str | None = None
    schema: str | None = None
    table: str | None = None
    source: tuple[str, ...] | None = None
    ref: str | tuple[str, ...] | None = None
    entity: str | None = None
    loader: LoaderName | None = None
    loaded_at: str | None = None
    row_id: str | tuple[str, ...] | None = None
    deleted_when: str | None = None
    arrival_lag: str | None = None
    renamed_from: str | None = None
    columns: dict[str, str] | None = None
    description: str | None = None


class SourcesDocument(Spec, frozen=True):
    sources_version: Literal[1]
    sources: dict[str, SourceSpec]
