"""Search by words."""

from typing import Annotated

from msgspec import Meta, Struct

from winze_protocol.messages import ModelParams
from winze_protocol.review import Anchor


class SearchParams(ModelParams, frozen=True):
    """With `external`, the tables and columns of libraries and siblings are found too."""

    query: str
    kinds: list[str] | None = None
    external: bool = True
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class Match(Struct, frozen=True, omit_defaults=True):
    """`exact` says that the query is its whole name, with or without its place before it."""

    selector: str
    kind: str
    name: str
    exact: bool
    anchor: Anchor
    container: str | None = None


class Matches(Struct, frozen=True):
    matches: list[Match]
    total: int
