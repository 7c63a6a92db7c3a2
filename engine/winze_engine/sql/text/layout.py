"""How SQL is laid out on the page."""

import re
from collections.abc import Iterable, Sequence

_WIDTH = 88
_TYPE = r"[A-Z][A-Z_0-9(), <>\[\]]*"
_BARE = re.compile(rf"""(?:CAST\(NULL AS {_TYPE}\) AS |)["`]?\w++["`]?(?:::{_TYPE}+| {_TYPE}+|)""")


def indent(sql: str, by: str = "  ") -> str:
    # A line end in a model's text is always spelled as a function call, so every one here is ours.
    return by + sql.replace("\n", "\n" + by)


def listing(items: Sequence[str]) -> str:
    """An item to a line, except that bare names, types and NULLs share theirs."""
    lines: list[str] = []
    last_bare = None
    for item, bare in zip(items, map(_BARE.fullmatch, items), strict=True):
        if bare and last_bare and len(lines[-1]) + len(item) < _WIDTH:
            lines[-1] += ", " + item
        else:
            lines.append(item)
        last_bare = bare
    return ",\n".join(lines)


def select(columns: Sequence[str], *clauses: str) -> str:
    if len(columns) > 1 and columns[0] == "*":
        head = "SELECT *,\n" + indent(listing(columns[1:]))
    else:
        listed = listing(columns)
        head = "SELECT\n" + indent(listed) if "\n" in listed else "SELECT " + listed
    return "\n".join([head, *filter(None, clauses)])


def named(sql: str, name: str) -> str:
    return sql if sql == name else f"{sql} AS {name}"


def call(function: str, arguments: Sequence[str]) -> str:
    one_line = ", ".join(arguments)
    if len(one_line) < _WIDTH and "\n" not in one_line:
        return f"{function}({one_line})"
    return function + nested(listing(arguments))


def nested(sql: str) -> str:
    return f"(\n{indent(sql)}\n)"


def case(branches: Sequence[tuple[str, str]], otherwise: str | None = None) -> str:
    lines = [f"WHEN {condition} THEN {result}" for condition, result in branches]
    lines += [f"ELSE {otherwise}"] if otherwise else []
    if len(branches) == 1 and "\n" not in lines[0]:
        return f"CASE {' '.join(lines)} END"
    return "CASE\n" + indent("\n".join(lines)) + "\nEND"


def either(conditions: Sequence[str]) -> str:
    return (" OR " if sum(map(len, conditions)) < _WIDTH else "\n  OR ").join(conditions)


def where(*conditions: str) -> str:
    return "WHERE " + "\n  AND ".join(conditions) if conditions else ""


def union_all(selects: Iterable[str]) -> str:
    return "\nUNION ALL\n".join(selects)


def window(peers: Sequence[str], order: Sequence[str] = ()) -> str:
    partition = f"PARTITION BY {', '.join(peers)}"
    if not order:
        return f"({partition})"
    return nested(f"{partition}\nORDER BY\n" + indent(",\n".join(order)))
