"""Refuses, while a model is checked, what could not be written out later.

How wide a calculation's constants grow, and how often its parts repeat, is known only by lowering
it. A second estimate of either would drift from the first.
"""

from functools import lru_cache

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions import Node
from winze_engine.model.transforms import Chain
from winze_engine.model.types import Type
from winze_engine.sql.chains import Scalar
from winze_engine.sql.dialect import DIALECTS
from winze_engine.sql.expressions import lower_chain, lower_expression
from winze_engine.sql.scope import Scope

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


def try_chain(chain: Chain) -> None:
    # Constants are folded alike for every engine.
    lower_chain(_Naming(DIALECTS["duckdb"]), chain, Scalar("text"))


def try_recipe(tree: Node, type: Type) -> None:
    lower_expression(_Naming(DIALECTS["duckdb"]), tree, _columns(tree), type)


@lru_cache(maxsize=4096)
def try_expression(tree: Node, type: Type) -> None:
    for dialect in DIALECTS.values():
        lower_expression(_Repeating(dialect), tree, _columns(tree), type)


def _columns(tree: Node) -> dict[str, str]:
    return {node.text: "value" for node in tree.walk() if node.op == "column"}
