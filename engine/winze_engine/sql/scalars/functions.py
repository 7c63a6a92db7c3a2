"""The functions of a user's expression that evaluate all their arguments, as SQL."""

from collections.abc import Callable, Sequence

from winze_engine.model.expressions.functions import DATE_PARTS
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.patterns import parse_pattern
from winze_engine.model.values.types import DATE, INT, STRING, TIMESTAMP
from winze_engine.sql.scalars import numbers, texts
from winze_engine.sql.scalars.chains import Operand, Scalar, cast, regex_extract, text_of
from winze_engine.sql.scalars.numbers import Exact, Number
from winze_engine.sql.scalars.scope import Scope

_LONGEST = 10**9

_ARITHMETIC: dict[str, Callable[..., Number]] = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.remainder,
    "negative": numbers.negate,
    "abs": numbers.absolute,
    "floor": lambda scope, number: numbers.whole_towards(scope, number, "<"),
    "ceil": lambda scope, number: numbers.whole_towards(scope, number, ">"),
    "sign": numbers.sign,
}

# Those that every database spells alike. `{all}` is every argument.
_TEMPLATES = {
    "not": "(NOT {0})",
    "||": "({0} || {1})",
    "length": "LENGTH({0})",
    "lpad": "LPAD({all})",
    "rpad": "RPAD({all})",
    "substring": "SUBSTRING({all})",
    **{part: f"EXTRACT({part.upper()} FROM {{0}})" for part in DATE_PARTS},
}
# Functions whose whole-number arguments count characters or parts.
_COUNTING = ("left", "right", "lpad", "rpad", "substring", "split_part")


def call(scope: Scope, node: Node, args: Sequence[Operand]) -> Operand:
    first, type = args[0], node.type or STRING
    if node.op in _ARITHMETIC:
        return _ARITHMETIC[node.op](scope, *args)
    if node.op in ("round", "trunc") and not isinstance(first, Scalar):
        shorten = numbers.rounded if node.op == "round" else numbers.truncated
        return shorten(scope, first, int(node.args[1].text) if node.args[1:] else 0)
    if node.op == "date_trunc":
        date = _argument(scope, node, 1, cast(scope, args[1], DATE))
        if (unit := node.args[0].text) != "day":
            date = scope.dialect.date_trunc(date, unit)
        return cast(scope, Scalar(date, DATE), type)
    sql = _spell(scope, node, [_argument(scope, node, *pair) for pair in enumerate(args)])
    return Exact(scope.dialect.cast(sql, INT), INT) if type == INT else Scalar(sql, type)


def written(scope: Scope, value: Operand, node: Node) -> str:
    """As text. A number has the decimals of its type, however it was calculated."""
    if node.type and node.type.is_number:
        value = cast(scope, value, node.type)
    return text_of(scope, value)


def small_int(scope: Scope, value: Operand, low: int, high: int) -> str:
    """A whole number in 32 bits. Outside the range, where databases would differ, it has failed."""
    assert not isinstance(value, Scalar)
    if isinstance(value, Exact) and value.constant is not None and low <= value.constant <= high:
        return value.sql
    number = scope.bind("number", numbers.fit(scope, value, INT).sql)
    scope.failures.append(f"{number} NOT BETWEEN {low} AND {high}")
    return f"CASE WHEN {number} BETWEEN {low} AND {high} THEN {scope.dialect.count(number)} END"


def _argument(scope: Scope, node: Node, index: int, value: Operand) -> str:
    if node.op in _COUNTING and not isinstance(value, Scalar):
        is_a_position = node.op == "substring" and index == 1
        return small_int(scope, value, 1 if is_a_position else 0, _LONGEST)
    if node.op in ("hour", "minute"):
        value = cast(scope, value, TIMESTAMP)
    if isinstance(value, Scalar) and node.op in (*DATE_PARTS, "date_trunc", "not"):
        return value.sql
    return written(scope, value, node.args[index])


def _spell(scope: Scope, node: Node, args: list[str]) -> str:
    dialect, basics = scope.dialect, scope.dialect.basics
    match node.op:
        case "md5" | "replace" | "left" | "right":
            return str(getattr(basics, node.op)).format(*args)
        case "strpos":
            return dialect.position(args[1], args[0])
        case "contains":
            return f"({dialect.position(args[1], args[0])} > 0)"
        case "starts_with":
            return f"({dialect.position(args[1], args[0])} = 1)"
        case "ends_with":
            return f"({dialect.position(f'REVERSE({args[1]})', f'REVERSE({args[0]})')} = 1)"
        case "split_part":
            return dialect.split_part.format(*args)
        case "concat":
            return dialect.joined("", args)
        case "concat_ws":
            return basics.concat_ws(args[0], args[1:])
        case "upper":
            return scope.call(texts.upper, args[0])
        case "lower":
            return scope.call(texts.lower, args[0])
        case "regexp_like":
            regex = parse_pattern(node.args[1].text).spell(dialect.end_of_text)
            return dialect.finds(args[0], regex)
        case "regexp_extract":
            text = scope.bind("text", args[0])
            found = regex_extract(scope, text, node.args[1].text, node.args[2].text)
            return f"COALESCE({found}, {dialect.left(text, 0)})"
        case "regexp_replace":
            pattern, replacement, *flags = (arg.text for arg in node.args[1:])
            regex = parse_pattern(pattern).spell(dialect.end_of_text)
            return dialect.replace_matches(args[0], regex, replacement, bool(flags))
        case "trim" | "ltrim" | "rtrim":
            # Unless told what to remove, DuckDB removes every Unicode space.
            side = {"l": "LEADING", "r": "TRAILING", "t": "BOTH"}[node.op[0]]
            return basics.trim(side, args[0], args[1] if args[1:] else dialect.string(" "))
        case "like" if node.args[1].op == "constant" and "\\" not in node.args[1].text:
            return f"({args[0]} LIKE {args[1]})"
        case "like":
            return basics.like.format(*args)
    return _TEMPLATES[node.op].format(*args, all=", ".join(args))
