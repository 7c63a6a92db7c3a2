"""The SQL that users write: one scalar expression that means the same on every database."""

import re
from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.functions import NAMED_FUNCTIONS
from winze_engine.model.expressions.typing import assign_types
from winze_engine.model.values.chains import (
    Call,
    Chain,
    MacroStep,
    cast_chain,
    check_quotient_fits,
    unrounded_chain,
)
from winze_engine.model.values.literals import parse_literal
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import BOOL, DATE, STRING, TIMESTAMP, VARIANT, Type

__all__ = [
    "Expression",
    "Node",
    "Recipe",
    "check_recipe",
    "constant_recipe",
    "macro_call",
    "parse_expression",
    "spelled",
]

_ORDERING = ("<", "<=", ">", ">=", "between", "greatest", "least")
# Any other keyword is read as a column, if there is one of that name.
_NAME = re.compile("(?!(?:null|true|false|not)$)[a-z][a-z0-9_]*")


class Expression(Struct, frozen=True, cache_hash=True):
    # The same however the SQL was spaced, cased or bracketed.
    text: str
    # The columns that it reads, sorted.
    columns: tuple[str, ...]
    type: Type | None
    tree: Node


class Recipe(Struct, frozen=True, cache_hash=True):
    """How a field of `type` is computed, and how each input that it reads is cast first."""

    expression: Expression
    inputs: tuple[tuple[str, Chain], ...]
    type: Type


def parse_expression(text: str, columns: Mapping[str, Type | None]) -> Expression:
    """A column whose type is None is taken to have the type that its use calls for."""
    return _expression(assign_types(_read(text, frozenset(columns)), columns, None))


@lru_cache(maxsize=4096)
def macro_call(sql: str, argument: str, accepts: Type, gives: Type | None) -> Call:
    """A link for `check_chain`. Text that `sql` gives is cast strictly to `gives`."""
    tree = assign_types(_read(sql, frozenset([argument])), {argument: accepts}, gives)
    given = tree.type or STRING
    gives = gives or given
    if given != STRING:
        _check_fit(given, gives, "the step's SQL", "its output")
    if any(node.op == "/" for node in tree.walk()):
        check_quotient_fits(gives)
    can_fail = given != gives or not all(map(_is_infallible, tree.walk()))
    return Call("step", step=MacroStep(tree, accepts, gives, can_fail))


def _is_infallible(node: Node) -> bool:
    is_leaf = node.op in ("column", "constant", "null")
    return is_leaf or (node.op != "cast" and node.type in (STRING, BOOL))


def check_recipe(
    expr: str | None, requires: tuple[str, ...], types: Mapping[str, Type], field_type: Type
) -> Recipe:
    return _check_recipe(expr, tuple((name, types.get(name)) for name in requires), field_type)


@lru_cache(maxsize=4096)
def _check_recipe(
    expr: str | None, inputs: tuple[tuple[str, Type | None], ...], field_type: Type
) -> Recipe:
    declared = dict(inputs)
    if expr is not None:
        tree = _read(expr, frozenset(declared))
    elif len(declared) == 1:
        # The field's own type is the only one declared, so the input is cast straight to it.
        [name] = declared
        tree, declared = Node("column", text=name), {name: declared[name] or field_type}
    else:
        message = f"a recipe without `expr` copies one input, and this has {len(declared)}"
        raise Invalid("bad-sql", message, "add `expr` to say how they combine")
    typed = assign_types(tree, declared, field_type)
    _refuse_guessed_order(typed)
    types = {node.text: node.type or STRING for node in typed.walk() if node.op == "column"}
    expression = _expression(assign_types(tree, types, field_type))
    _check_fit(expression.type or field_type, field_type, "the recipe", "the field")
    if any(node.op == "/" for node in tree.walk()):
        check_quotient_fits(field_type)
    chains = (
        (name, cast_chain(type) if declared[name] else unrounded_chain(type))
        for name, type in sorted(types.items())
    )
    return Recipe(expression, tuple(chains), field_type)


def constant_recipe(text: str, type: Type) -> Recipe:
    constant = Node("constant", text=parse_literal(text, type), type=type)
    return Recipe(_expression(constant), (), type)


def _refuse_guessed_order(tree: Node) -> None:
    for node in tree.walk():
        if node.op in _ORDERING and node.args[0].type is None:
            raise Invalid(
                "type-mismatch",
                f"nothing says whether `{spelled(node)}` orders numbers, dates or text",
                "declare the inputs under `types`",
            )


def _check_fit(given: Type, field_type: Type, giver: str, taker: str) -> None:
    if not (
        field_type in (given, VARIANT)
        or (given.is_number and field_type.is_number)
        or (given, field_type) == (DATE, TIMESTAMP)
    ):
        raise Invalid(
            "type-mismatch",
            f"{giver} gives {given}, but {taker} is {field_type}",
            "add a CAST, or declare the types of its inputs",
        )


@lru_cache(maxsize=4096)
def _read(text: str, columns: frozenset[str]) -> Node:
    # What most metrics have, and sqlglot takes longer to load than they all take to check.
    if text in columns and _NAME.fullmatch(text):
        return Node("column", text=text)
    from winze_engine.model.expressions.reading import read_expression

    return read_expression(text, columns)


def _expression(tree: Node) -> Expression:
    columns = sorted({node.text for node in tree.walk() if node.op == "column"})
    return Expression(spelled(tree), tuple(columns), tree.type, tree)


def spelled(node: Node) -> str:
    if node.op in NAMED_FUNCTIONS:
        return f"{node.op.upper()}({', '.join(map(spelled, node.args))})"
    bare = list(map(spelled, node.args))
    args = [
        sql if _is_closed(arg) else f"({sql})" for arg, sql in zip(node.args, bare, strict=True)
    ]
    match node.op:
        case "column":
            is_word = re.fullmatch(r"(?!(null|true|false|not)$)[a-z_][a-z0-9_]*", node.text)
            return node.text if is_word else '"' + node.text.replace('"', '""') + '"'
        case "constant" if node.type in (STRING, DATE, TIMESTAMP):
            quoted = "'" + node.text.replace("'", "''") + "'"
            return quoted if node.type == STRING else f"{str(node.type).upper()} {quoted}"
        case "constant" if node.type == VARIANT:
            return node.text
        case "constant" | "null":
            return (node.text or node.op).upper()
        case "cast":
            return f"CAST({bare[0]} AS {str(node.type).upper()})"
        case "interval":
            return f"INTERVAL '{node.args[0].text}' {node.text.upper()}"
        case "case":
            return f"CASE {_branches(*bare)} END"
        case "case of":
            return f"CASE {args[0]} {_branches(*bare[1:])} END"
        case "between":
            return f"{args[0]} BETWEEN {args[1]} AND {args[2]}"
        case "in":
            return f"{args[0]} IN ({', '.join(args[1:])})"
        case "is null":
            return f"{args[0]} IS NULL"
        case "not" | "negative":
            return f"NOT {args[0]}" if node.op == "not" else f"-({bare[0]})"
    return f" {node.op.upper()} ".join(args)


def _branches(*parts: str) -> str:
    whens = (f"WHEN {a} THEN {b}" for a, b in zip(parts[:-1:2], parts[1::2], strict=True))
    return f"{' '.join(whens)} ELSE {parts[-1]}"


def _is_closed(node: Node) -> bool:
    closed = ("column", "constant", "null", "cast", "interval", "case", "case of")
    return node.op in closed or node.op in NAMED_FUNCTIONS
