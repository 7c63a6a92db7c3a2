"""Columns that sqlglot takes for something else. Imported on first use."""

import re

from sqlglot import exp

# In a column's `meta`: it stands before a call, so it may be the function's schema.
MAY_BE_A_SCHEMA = "may_be_a_schema"

_WITH_A_JSON_ARROW = ("duckdb", "materialize", "mysql", "postgres", "risingwave", "sqlite")
_TAKES_A_LAMBDA = re.compile("(?:list_|array_)?(?:transform|apply|filter|reduce)|columns")


def function_name(node: exp.Expr | None) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name.casefold()
    return node.sql_name().casefold() if isinstance(node, exp.Func) else ""


def restore_columns(query: exp.Expr, dialect: str | None) -> None:
    if dialect not in _WITH_A_JSON_ARROW:
        return
    for node in list(query.find_all(exp.Lambda, exp.Dot)):
        if isinstance(node, exp.Lambda):
            # In `f(j -> 'a')`, `j` is a column.
            if not _TAKES_A_LAMBDA.fullmatch(function_name(node.parent)):
                columns = [exp.column(name.name) for name in node.expressions]
                node.replace(exp.Tuple(expressions=[*columns, node.this]))
        elif dialect == "duckdb" and isinstance(node.expression, exp.Func):
            # `note.upper()` is `upper(note)`.
            parts = list(node.this.flatten()) if isinstance(node.this, exp.Dot) else [node.this]
            if all(isinstance(part, exp.Identifier) for part in parts):
                places = zip(("this", "table", "db", "catalog"), reversed(parts), strict=False)
                node.set("this", exp.Column(**dict(places)))
                node.this.meta[MAY_BE_A_SCHEMA] = True
