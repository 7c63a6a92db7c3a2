"""SQL to paste into a database's console."""

from msgspec import Struct

from winze_protocol.messages import ModelParams, Params


class StatementParams(ModelParams, frozen=True):
    """`selector` names an entity, a mart or a rollup."""

    selector: str
    dialect: str | None = None


class Statement(Struct, frozen=True):
    sql: str


class SelfCheckParams(Params, frozen=True):
    dialect: str


class SelfCheck(Statement, frozen=True):
    """`sql` needs no table, and gives a row for each of the `cases` that differs."""

    cases: int
