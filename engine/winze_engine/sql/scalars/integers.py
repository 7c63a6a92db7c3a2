"""Integers of up to 38 digits in SQL, of which exact fractions are made."""

from msgspec import Struct

from winze_engine.model.values.types import MAX_PRECISION
from winze_engine.sql.scalars.scope import Scope

# SQL up to this long is easier to read repeated than under a name in a layer of its own.
_SHORT = 50


class Integer(Struct, frozen=True):
    sql: str
    digits: int


ONE = Integer("1", 1)


def times(scope: Scope, left: Integer, right: Integer) -> Integer:
    if ONE in (left, right):
        return right if left == ONE else left
    return calculate(scope, left, "*", right, left.digits + right.digits)


def calculate(scope: Scope, left: Integer, operator: str, right: Integer, digits: int) -> Integer:
    """A sum or a product of at most `digits` digits. Past 38 it may overflow, and so fail."""
    if digits <= MAX_PRECISION:
        return Integer(f"({widened(scope, left)} {operator} {right.sql})", digits)
    left, right = repeatable(scope, left), repeatable(scope, right)
    template = scope.dialect.try_add if operator == "+" else scope.dialect.try_multiply
    sql = template.format(widened(scope, left), right.sql)
    return Integer(scope.checked("digits", sql, all_present(left, right)), MAX_PRECISION)


def widened(scope: Scope, integer: Integer) -> str:
    return f"CAST({integer.sql} AS {scope.dialect.big_integer})"


def _is_constant(integer: Integer) -> bool:
    return integer.sql.strip("(-)").isdigit()


def repeatable(scope: Scope, integer: Integer) -> Integer:
    if _is_constant(integer) or len(integer.sql) <= _SHORT:
        return integer
    return Integer(scope.bind("digits", integer.sql), integer.digits)


def all_present(*integers: Integer) -> str:
    tests = [f"{integer.sql} IS NOT NULL" for integer in integers if not _is_constant(integer)]
    return " AND ".join(tests) or "TRUE"
