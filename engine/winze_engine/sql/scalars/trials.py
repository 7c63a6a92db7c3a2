"""Refuses, while a model is checked, what could not be written out later.

How wide a calculation's constants grow, and how often its parts repeat, is known only by lowering
it. A second estimate of either would drift from the first.
"""

from functools import lru_cache

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import Expression, Recipe
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.transforms import Chain
from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.chains import Scalar
from winze_engine.sql.scalars.expressions import lower_chain, lower_expression
from winze_engine.sql.scalars.scope import Scope

_LONGEST_REPEATED = 100_000


class _Naming(Scope):
    def bind(self, tag: str, sql: str) -> str:
        return tag


class _Repeating(Scope):
    def bind(self, tag: str, sql: str) -> str:
        if len(sql) > _LONGEST_REPEATED:
            message = "the expression nests too much to be written out exactly"
            raise Invalid("unsupported", message, "compute a part of it as a field of its own")
        return sql


@lru_cache(maxsize=16384)
def try_chain(dialect: Dialect, chain: Chain) -> None:
    if any(call.step or call.name in ("multiply", "divide") for call in chain.calls):
        lower_chain(_Naming(dialect), chain, Scalar("text"))


@lru_cache(maxsize=4096)
def try_recipe(dialect: Dialect, recipe: Recipe) -> None:
    tree = recipe.expression.tree
    lower_expression(_Naming(dialect), tree, _columns(tree), recipe.type)


@lru_cache(maxsize=4096)
def try_expression(dialect: Dialect, expression: Expression) -> None:
    tree = expression.tree
    lower_expression(_Repeating(dialect), tree, _columns(tree), tree.type or STRING)


def _columns(tree: Node) -> dict[str, str]:
    return {node.text: "value" for node in tree.walk() if node.op == "column"}
