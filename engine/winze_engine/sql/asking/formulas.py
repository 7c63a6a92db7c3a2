"""A formula over figures as SQL. A division by zero is NULL."""

from collections.abc import Mapping

from winze_engine.model.expressions.functions import COMPARISONS
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import MAX_PRECISION, decimal
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.measures import divided

# A quotient may be a float, whose last digits must not decide a rounding or a comparison.
_SETTLED = decimal(MAX_PRECISION, 12)


def formula_sql(node: Node, dialect: Dialect, inputs: Mapping[str, str]) -> str:
    args = [formula_sql(arg, dialect, inputs) for arg in node.args]
    settled = [
        sql
        if arg.op == "constant" or not (arg.type and arg.type.is_number)
        else dialect.basics.to_scale.format(dialect.cast(sql, _SETTLED), _SETTLED.scale)
        for arg, sql in zip(node.args, args, strict=True)
    ]
    match node.op:
        case "column":
            return inputs[node.text]
        case "constant":
            assert node.type
            constant = dialect.literal(node.text, node.type)
            return f"({constant})" if node.text.startswith("-") else constant
        case "null":
            return "NULL"
        case "/":
            return f"({divided(dialect, *args)})"
        case "*" if not (
            dialect.basics.widens_products and any(a.op == "constant" for a in node.args)
        ):
            return f"({dialect.multiplied.format(*args)})"
        case "+" | "-" | "*" | "and" | "or":
            return f"({f' {node.op.upper()} '.join(args)})"
        case "negative":
            return f"(-{args[0]})"
        case "not":
            return f"(NOT {args[0]})"
        case "is null":
            return f"({args[0]} IS NULL)"
        case "between":
            return f"({settled[0]} BETWEEN {settled[1]} AND {settled[2]})"
        case "in":
            return f"({settled[0]} IN ({', '.join(settled[1:])}))"
        case op if op in COMPARISONS:
            return f"({settled[0]} {op} {settled[1]})"
        case "case":
            return f"CASE {_branches(args[:-1:2], args[1::2], args[-1])} END"
        case "case of":
            return f"CASE {settled[0]} {_branches(settled[1:-1:2], args[2::2], args[-1])} END"
        case "greatest" | "least":
            return dialect.extreme(node.op.upper(), *args)
        case "round" | "floor" | "ceil" | "sign" | "nullif":
            return f"{node.op.upper()}({', '.join(settled)})"
    return f"{node.op.upper()}({', '.join(args)})"


def _branches(tests: list[str], results: list[str], otherwise: str) -> str:
    whens = (f"WHEN {test} THEN {result}" for test, result in zip(tests, results, strict=True))
    return f"{' '.join(whens)} ELSE {otherwise}"
