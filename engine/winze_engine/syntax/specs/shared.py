"""What several kinds of document have in common."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0)]
Disposition = Literal["flag", "quarantine", "fail"]
Materialization = Literal["full", "incremental_by_key", "incremental_by_partition"]
Cardinality = Literal["many_to_one", "one_to_one", "one_to_many"]
Classification = Literal["public", "internal", "pii", "secret"]


class Spec(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class GrantsSpec(Spec, frozen=True):
    select: tuple[str, ...]
