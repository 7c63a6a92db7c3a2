"""What several kinds of document have in common."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# A value of the data, where an unquoted `null` could mean NULL or text: that is this error.
Constant = Annotated[str, Meta(extra={"bare_null": "bad-value"})]
Argument = Annotated[str, Meta(extra={"bare_null": "bad-argument"})]
Count = Annotated[int, Meta(ge=0)]
Disposition = Literal["flag", "quarantine", "fail"]
Materialization = Literal["full", "incremental_by_key", "incremental_by_partition"]
Scd = Literal["type1", "type2"]
Cardinality = Literal["many_to_one", "one_to_one", "one_to_many"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Classification = Literal["public", "internal", "pii", "secret"]


class Spec(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    pass


class GrantsSpec(Spec, frozen=True):
    select: tuple[str, ...]


class ConfigSpec(Spec, frozen=True):
    """Settings of a tool's own, which winze passes on."""

    dbt: dict[str, Any] = {}
    sqlmesh: dict[str, Any] = {}


class StoredSpec(Spec, frozen=True, kw_only=True):
    """The keys of whatever is built as a table that people query."""

    schema: str | None = None
    table: str | None = None
    tags: tuple[str, ...] = ()
    config: ConfigSpec | None = None
