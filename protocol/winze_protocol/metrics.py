"""Questions to metrics. Every value is its text, so that no digit is lost."""

from typing import Annotated

from msgspec import Meta, Struct

from winze_protocol.messages import ModelParams
from winze_protocol.previews import Cell, Column, FailedAudit, MissingPath


class QueryParams(ModelParams, frozen=True):
    """With `sql`, the answer is the SELECT for the warehouse, and no sample is read.

    Each of `order` is a column, with `-` before it or `desc` after it for the largest first.
    """

    metrics: list[str]
    by: list[str] = []
    where: str | None = None
    order: list[str] = []
    limit: Annotated[int, Meta(ge=0, le=(1 << 31) - 1)] | None = None
    mart: str | None = None
    sql: bool = False
    dialect: str | None = None
    reveal: bool = False


class Answer(Struct, frozen=True):
    """Either `sql` or the rest. When a real run `stops`, there are no rows."""

    sql: str | None = None
    stops: bool = False
    columns: list[Column] = []
    rows: list[list[Cell]] = []
    audits: list[FailedAudit] = []
    missing_paths: list[MissingPath] = []
    notes: list[str] = []
