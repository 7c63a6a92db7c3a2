"""Refuses, while a model is checked, what could not be written out later.

How wide a calculation's constants grow, and how often its parts repeat, is known only by lowering
it. A second estimate of either would drift from the first.
"""

from functools import lru_cache

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import Expression, Recipe
from winze_engine.model.values.chains import Chain
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.chains import Scalar
from winze_engine.sql.scalars.converting import before_rates
from winze_engine.sql.scalars.expressions import lower_chain, lower_expression
from winze_engine.sql.scalars.scope import Scope

# Where parts cannot be named, an expression's SQL may be this long, and this much for a character.
_ROOM, _ROOM_FOR_A_CHARACTER = 100_000, 500
_MAY_BE_REFUSED = ("multiply", "divide", "parse_ts", "parse_date")


class _Naming(Scope):
    def bind(self, tag: str, sql: str) -> str:
        return tag


class _Repeating(Scope):
    """Gives up once it has handled ten times the SQL that there is room for."""

    def __init__(self, dialect: Dialect, room: int) -> None:
        super().__init__(dialect)
        self._patience = 10 * room

    def bind(self, tag: str, sql: str) -> str:
        self._patience -= len(sql)
        if self._patience < 0:
            raise _too_long()
        return sql


def _too_long() -> Invalid:
    message = "the expression nests too much to be written out"
    return Invalid("unsupported", message, "compute a part of it as a field of its own")


@lru_cache(maxsize=16384)
def may_be_refused(chain: Chain) -> bool:
    return any(call.step or call.name in _MAY_BE_REFUSED for call in chain.calls)


@lru_cache(maxsize=16384)
def try_chain(dialect: Dialect, chain: Chain) -> None:
    if may_be_refused(chain):
        lower_chain(_Naming(dialect), before_rates(chain), Scalar("text"))


@lru_cache(maxsize=4096)
def try_recipe(dialect: Dialect, recipe: Recipe) -> None:
    tree = recipe.expression.tree
    lower_expression(_Naming(dialect), tree, _columns(tree), recipe.type)


@lru_cache(maxsize=4096)
def try_expression(dialect: Dialect, expression: Expression) -> None:
    tree = expression.tree
    room = _ROOM + _ROOM_FOR_A_CHARACTER * len(expression.text)
    scope = _Repeating(dialect, room)
    sql = lower_expression(scope, tree, _columns(tree), tree.type or STRING)
    if sum(map(len, [sql, *scope.failures])) > room:
        raise _too_long()


def _columns(tree: Node) -> dict[str, str]:
    return {node.text: "value" for node in tree.walk() if node.op == "column"}
