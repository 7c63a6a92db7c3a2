"""Exact arithmetic.

While a result is sure to fit 38 digits it is an ordinary DECIMAL, which every database adds and
multiplies exactly. A quotient, or anything wider, is a `Ratio` of integers until someone says how
many digits it should have. An integer that overflows is a failure, never a rounded result.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import gcd, lcm

from msgspec import Struct
from msgspec.structs import replace

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.literals import number_type
from winze_engine.model.values.types import INT, MAX_PRECISION, Type, decimal
from winze_engine.sql.scalars.casts import fit_decimal, fit_int
from winze_engine.sql.scalars.integers import (
    ONE,
    Integer,
    all_present,
    calculate,
    repeatable,
    times,
    widened,
)
from winze_engine.sql.scalars.scope import Scope, first_true

# DuckDB keeps the result of two decimals up to this wide in 64 bits, and raises if it overflows.
_NARROW = 18
# Databases count an integer as up to 20 digits. With more decimals than this beside one, they
# would need over 38 digits, and drop some.
_SAFE_SCALE = 17


class Exact(Struct, frozen=True):
    """The SQL has exactly this type, unless it is a constant, which each database types its way."""

    sql: str
    type: Type
    constant: Fraction | None = None


class Ratio(Struct, frozen=True):
    """`factor * top / bottom`. The factor is positive, and the bottom is never zero."""

    top: Integer
    bottom: Integer = ONE
    factor: Fraction = Fraction(1)


Number = Exact | Ratio


def constant(scope: Scope, plain: str) -> Exact:
    type = number_type(plain)
    sql = scope.dialect.literal(plain, type)
    return Exact(f"({sql})" if sql.startswith("-") else sql, type, Fraction(plain))


def add(scope: Scope, left: Number, right: Number) -> Number:
    return _combine(scope, left, "+", right)


def subtract(scope: Scope, left: Number, right: Number) -> Number:
    return _combine(scope, left, "-", right)


def multiply(scope: Scope, left: Number, right: Number) -> Number:
    if isinstance(left, Exact) and isinstance(right, Exact):
        precision = _precision(left.type) + _precision(right.type)
        # Spark allows for one digit more than a product can have.
        if precision < MAX_PRECISION:
            type = decimal(precision, left.type.scale + right.type.scale)
            return _operate(scope, left, "*", right, type)
    a, b = _ratio(scope, left), _ratio(scope, right)
    top, bottom = times(scope, a.top, b.top), times(scope, a.bottom, b.bottom)
    return Ratio(top, bottom, a.factor * b.factor)


def divide(scope: Scope, left: Number, right: Number) -> Number:
    if isinstance(right, Exact) and right.constant and (inverse := _plain(1 / right.constant)):
        return multiply(scope, left, constant(scope, inverse))
    divisor = _ratio(scope, right)
    top = _nonzero(scope, divisor.top, left, right)
    dividend = _ratio(scope, left)
    return Ratio(
        times(scope, dividend.top, divisor.bottom),
        times(scope, dividend.bottom, top),
        dividend.factor / divisor.factor,
    )


def remainder(scope: Scope, left: Number, right: Number) -> Number:
    """With the sign of `left`."""
    a, b, unit = _over_one_bottom(scope, left, right)
    divisor = _nonzero(scope, b, left, right)
    sql = f"({scope.dialect.remainder(widened(scope, a), widened(scope, divisor))})"
    return replace(unit, top=Integer(sql, min(a.digits, b.digits)))


def negate(scope: Scope, number: Number) -> Number:
    if isinstance(number, Ratio):
        return replace(number, top=Integer(f"(-{number.top.sql})", number.top.digits))
    if number.constant is not None and (plain := _plain(-number.constant)):
        return constant(scope, plain)
    number = _as_decimal(scope, number)
    return Exact(f"(-{number.sql})", number.type)


def absolute(scope: Scope, number: Number) -> Number:
    if isinstance(number, Exact) and number.constant is not None:
        return negate(scope, number) if number.constant < 0 else number
    if isinstance(number, Exact):
        number = _as_decimal(scope, number)
        return Exact(f"ABS({number.sql})", number.type)
    top, bottom = (
        part if part == ONE else Integer(f"ABS({part.sql})", part.digits)
        for part in (number.top, number.bottom)
    )
    return Ratio(top, bottom, number.factor)


def compare(scope: Scope, left: Number, operator: str, right: Number) -> str:
    if pair := aligned(scope, [left, right]):
        return f"({pair[0]} {operator} {pair[1]})"
    a, b, unit = _over_one_bottom(scope, left, right)
    if unit.bottom == ONE:
        return f"({a.sql} {operator} {b.sql})"
    sign = f"CASE WHEN {unit.bottom.sql} < 0 THEN -1 WHEN {unit.bottom.sql} > 0 THEN 1 END"
    return f"({widened(scope, a)} * {sign} {operator} {widened(scope, b)} * {sign})"


def is_present(number: Number) -> str:
    if isinstance(number, Exact):
        return f"{number.sql} IS NOT NULL"
    return all_present(number.top, number.bottom)


def bound(scope: Scope, number: Number) -> Number:
    """The same number, cheap to use more than once."""
    if isinstance(number, Ratio):
        return _bound_ratio(scope, number)
    if number.constant is not None:
        return number
    return Exact(scope.bind("number", number.sql), number.type)


def common_type(numbers: Sequence[Number]) -> Type | None:
    """The type that holds them all, if they are plain decimals and there is one."""
    types = [number.type for number in numbers if isinstance(number, Exact)]
    if len(types) < len(numbers):
        return None
    if INT in types and all(
        type == INT or (not type.scale and type.precision < 19) for type in types
    ):
        return INT
    scale = max(type.scale for type in types)
    precision = max(type.whole_digits for type in types) + scale
    return decimal(precision, scale) if precision <= MAX_PRECISION else None


def aligned(scope: Scope, numbers: Sequence[Number]) -> list[str] | None:
    """SQL for each that a database can compare or mix without loss, if there is a common type."""
    type = common_type(numbers)
    if type is None:
        return None
    return [
        number.sql if type.scale <= _SAFE_SCALE else scope.dialect.cast(number.sql, type)
        for number in numbers
        if isinstance(number, Exact)
    ]


def choose(scope: Scope, numbers: Sequence[Number], pick: Callable[[list[str]], str]) -> Number:
    """One of `numbers`. `pick` writes the CASE, which for ratios is needed twice."""
    if (type := common_type(numbers)) and (choices := aligned(scope, numbers)):
        return Exact(scope.dialect.cast(pick(choices), type), type)
    ratios = [_ratio(scope, number) for number in numbers]
    unit = _common_factor([ratio.factor for ratio in ratios])
    tops = [times(scope, ratio.top, _whole(scope, ratio.factor / unit)) for ratio in ratios]
    bottoms = [ratio.bottom for ratio in ratios]

    def picked(parts: list[Integer]) -> Integer:
        return Integer(pick([part.sql for part in parts]), max(part.digits for part in parts))

    return Ratio(picked(tops), ONE if set(bottoms) == {ONE} else picked(bottoms), unit)


def coalesce(scope: Scope, numbers: Sequence[Number]) -> Number:
    if common_type(numbers):
        return choose(scope, numbers, lambda choices: f"COALESCE({', '.join(choices)})")
    numbers = [bound(scope, number) for number in numbers]
    conditions = [is_present(number) for number in numbers[:-1]]
    return choose(scope, numbers, lambda choices: first_true(conditions, choices))


def nullif(scope: Scope, number: Number, absent: Number) -> Number:
    number = bound(scope, number)
    unless = f"CASE WHEN {compare(scope, number, '=', absent)} THEN NULL ELSE"
    if isinstance(number, Exact):
        return Exact(scope.dialect.cast(f"{unless} {number.sql} END", number.type), number.type)
    return replace(number, top=Integer(f"{unless} {number.top.sql} END", number.top.digits))


def sign(scope: Scope, number: Number) -> Number:
    number, zero = bound(scope, number), constant(scope, "0")
    signs = (("<", -1), ("=", 0), (">", 1))
    whens = (f"WHEN {compare(scope, number, test, zero)} THEN {value}" for test, value in signs)
    return Exact(scope.dialect.cast(f"CASE {' '.join(whens)} END", INT), INT)


def whole_towards(scope: Scope, number: Number, direction: str) -> Number:
    """The nearest whole number below (`<`) or above (`>`)."""
    number = bound(scope, number)
    cut = truncated(scope, number, 0)
    step = f"CASE WHEN {compare(scope, number, direction, cut)} THEN 1 ELSE 0 END"
    return _combine(
        scope, cut, "-" if direction == "<" else "+", Exact(scope.dialect.cast(step, INT), INT)
    )


def truncated(scope: Scope, number: Number, scale: int) -> Exact:
    """Cut towards zero."""
    dialect = scope.dialect
    ratio = _ratio(scope, number)
    factor = ratio.factor * 10**scale
    top = times(scope, ratio.top, _whole(scope, factor.numerator))
    bottom = times(scope, ratio.bottom, _whole(scope, factor.denominator))
    top, bottom = repeatable(scope, top), repeatable(scope, bottom)
    sql = top.sql if bottom == ONE else dialect.quotient.format(top.sql, bottom.sql)
    unit = constant(scope, _fitting(_plain(Fraction(1, 10**scale))))
    sql = dialect.shift_point.format(sql, scale, unit.sql)
    sql = scope.checked("quotient", sql, all_present(top, bottom))
    return Exact(sql, decimal(MAX_PRECISION, scale))


def rounded(scope: Scope, number: Number, scale: int) -> Exact:
    """Half away from zero."""
    if isinstance(number, Exact) and number.type.scale <= scale:
        return number
    whole_digits = number.type.whole_digits + 1 if isinstance(number, Exact) else MAX_PRECISION
    return fit(scope, number, decimal(min(whole_digits + scale, MAX_PRECISION), scale))


def fit(scope: Scope, number: Number, type: Type) -> Exact:
    """As a value of `type`. A decimal rounds; an int must be whole. Overflow is a failure."""
    dialect = scope.dialect
    if isinstance(number, Ratio):
        number = _settled(scope, number, type)
    if number.type == type and number.constant is None:
        return number
    rounds = number.type.scale > type.scale
    # An int has 19 digits, but not every number of 19 digits is an int.
    room = 18 if type == INT else type.whole_digits
    if not rounds and number.type.whole_digits <= room:
        return Exact(dialect.cast(number.sql, type), type)
    given = scope.bind("number", number.sql)
    # DuckDB's cast does not see an overflow that the rounding itself causes.
    sql = f"ROUND({given}, {type.scale})" if rounds else given
    sql = (
        fit_int(dialect, sql)
        if type == INT
        else fit_decimal(dialect, sql, type.precision, type.scale)
    )
    if rounds and type == INT:
        is_whole = dialect.has_decimals.format(given, 0, dialect.type_name(number.type))
        sql = f"CASE WHEN {is_whole} THEN {sql} END"
    if rounds:
        sql = scope.bind(type.kind, sql)
    scope.failures.append(f"{sql} IS NULL AND {given} IS NOT NULL")
    return Exact(sql, type)


def _settled(scope: Scope, ratio: Ratio, type: Type) -> Exact:
    """A decimal that gives the same value of `type` as the ratio does."""
    if type == INT:
        whole = truncated(scope, ratio := _bound_ratio(scope, ratio), 0)
        scope.failures.append(compare(scope, whole, "<>", ratio))
        return whole
    if ratio.bottom == ONE and (ratio.factor * 10**type.scale).denominator == 1:
        return truncated(scope, ratio, type.scale)
    # One more digit is all that rounding half away from zero looks at.
    return truncated(scope, ratio, type.scale + 1)


def _bound_ratio(scope: Scope, ratio: Ratio) -> Ratio:
    return Ratio(repeatable(scope, ratio.top), repeatable(scope, ratio.bottom), ratio.factor)


def _precision(type: Type) -> int:
    return type.whole_digits + type.scale


def _as_decimal(scope: Scope, number: Exact) -> Exact:
    """The least int has no negative among ints."""
    type = decimal(_precision(number.type), number.type.scale)
    return Exact(scope.dialect.cast(number.sql, type), type) if number.type == INT else number


def _operate(scope: Scope, left: Exact, operator: str, right: Exact, type: Type) -> Exact:
    cast, left, right = scope.dialect.cast, _as_decimal(scope, left), _as_decimal(scope, right)
    first, second = left.sql, right.sql
    if operator == "*" and not scope.dialect.basics.widens_products:
        first = cast(first, type)
    elif max(left.type.precision, right.type.precision) <= _NARROW < type.precision:
        first = cast(first, decimal(_NARROW + 1, left.type.scale))
    elif left.constant is not None:
        first = cast(first, left.type)
    if right.constant is not None and left.type.precision > _SAFE_SCALE:
        second = cast(second, right.type)
    return Exact(cast(f"{first} {operator} {second}", type), type)


def _combine(scope: Scope, left: Number, operator: str, right: Number) -> Number:
    common = common_type([left, right])
    if isinstance(left, Exact) and isinstance(right, Exact) and common:
        type = decimal(_precision(common) + 1, common.scale)
        if type.precision <= MAX_PRECISION:
            return _operate(scope, left, operator, right, type)
    a, b, unit = _over_one_bottom(scope, left, right)
    if operator == "-":
        b = Integer(f"(-{b.sql})", b.digits)
    top = calculate(scope, a, "+", b, max(a.digits, b.digits) + 1)
    return replace(unit, top=top)


def _over_one_bottom(scope: Scope, left: Number, right: Number) -> tuple[Integer, Integer, Ratio]:
    """Two integers, and the ratio by which both must be multiplied to give the two numbers."""
    a, b = _bound_ratio(scope, _ratio(scope, left)), _bound_ratio(scope, _ratio(scope, right))
    unit = _common_factor([a.factor, b.factor])
    first = times(scope, a.top, _whole(scope, a.factor / unit))
    second = times(scope, b.top, _whole(scope, b.factor / unit))
    if a.bottom == b.bottom:
        return first, second, Ratio(ONE, a.bottom, unit)
    bottom = times(scope, a.bottom, b.bottom)
    return (
        times(scope, first, b.bottom),
        times(scope, second, a.bottom),
        Ratio(ONE, bottom, unit),
    )


def _common_factor(factors: list[Fraction]) -> Fraction:
    return Fraction(gcd(*(f.numerator for f in factors)), lcm(*(f.denominator for f in factors)))


def _ratio(scope: Scope, number: Number) -> Ratio:
    if isinstance(number, Ratio):
        return number
    if number.constant:
        sign = ONE if number.constant > 0 else Integer("(-1)", 1)
        return Ratio(sign, ONE, abs(number.constant))
    dialect, scale, digits = scope.dialect, number.type.scale, _precision(number.type)
    if not scale:
        return Ratio(Integer(_as_decimal(scope, number).sql, digits))
    if digits + scale < _NARROW:
        sql = f"{number.sql} * {10**scale}"
    elif digits + scale + 1 < MAX_PRECISION:
        sql = _operate(
            scope, number, "*", constant(scope, str(10**scale)), decimal(digits + scale + 1, scale)
        ).sql
    else:
        text = dialect.number_text(dialect.cast(number.sql, number.type), number.type)
        sql = f"REPLACE({text}, '.', '')"
    return Ratio(
        Integer(dialect.cast(sql, decimal(digits, 0)), digits), ONE, Fraction(1, 10**scale)
    )


def _nonzero(scope: Scope, divisor: Integer, left: Number, right: Number) -> Integer:
    if isinstance(right, Exact) and right.constant:
        return divisor
    divisor = repeatable(scope, divisor)
    # NULL divided by zero is NULL.
    given = [left, right] if isinstance(right, Ratio) else [left]
    scope.failures.append(" AND ".join([f"{divisor.sql} = 0", *map(is_present, given)]))
    return Integer(f"NULLIF({divisor.sql}, 0)", divisor.digits)


def _whole(scope: Scope, value: Fraction | int) -> Integer:
    plain = _fitting(_plain(Fraction(value)))
    return Integer(constant(scope, plain).sql, len(plain))


def _plain(value: Fraction) -> str | None:
    """The value as a decimal of at most 38 digits, if it is one."""
    for scale in range(MAX_PRECISION + 1):
        if (scaled := value * 10**scale).denominator == 1:
            digits = str(abs(scaled.numerator)).rjust(scale + 1, "0")
            point = len(digits) - scale
            plain = ("-" if value < 0 else "") + f"{digits[:point]}.{digits[point:]}".rstrip(".")
            return plain if number_type(plain).precision <= MAX_PRECISION else None
    return None


def _fitting(plain: str | None) -> str:
    if plain is None:
        raise Invalid(
            "unsupported",
            f"the calculation needs more than {MAX_PRECISION} digits for any value",
            "declare fewer digits after the point, or round a part of it first",
        )
    return plain
