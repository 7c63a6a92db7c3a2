"""A source's column of a declared type. It gives what its value would give through its text."""

from msgspec import structs

from winze_engine.model.values.chains import Chain
from winze_engine.model.values.column_types import ColumnType, Family
from winze_engine.model.values.paths import Members
from winze_engine.model.values.time_formats import ISO8601
from winze_engine.model.values.types import DATE, STRING, TIMESTAMP, VARIANT
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import reading, times
from winze_engine.sql.scalars.chains import Operand, Scalar
from winze_engine.sql.scalars.numbers import Exact

_NATIVE_CASTS = {
    "int": ("to_int", "to_decimal"),
    "decimal": ("to_int", "to_decimal"),
    "bool": ("to_bool",),
}


def family_on(dialect: Dialect, type: ColumnType) -> Family:
    if type.family != "timestamp":
        return type.family
    return "zoned_time" if dialect.timestamp_has_zone else "local_time"


def start_of(
    dialect: Dialect, column: str, type: ColumnType, chain: Chain
) -> tuple[Operand, Chain] | None:
    """The column as it is, with the rest of the chain. None unless that starts with a fit cast."""
    held, family = type.field_type, family_on(dialect, type)
    if held is None or not chain.calls:
        return None
    first, rest = chain.calls[0], structs.replace(chain, calls=chain.calls[1:])
    if first.name in _NATIVE_CASTS.get(held.kind, ()):
        sql = dialect.cast(column, held)
        return Exact(sql, held) if held.is_number else Scalar(sql, held), chain
    if held not in (DATE, TIMESTAMP) or first.args != (ISO8601,):
        return None
    is_zoned = family == "zoned_time"
    sql = times.zoned_to_utc(dialect, column) if is_zoned else column
    if first.name == "parse_date":
        return Scalar(dialect.cast(sql, DATE), DATE), rest
    if first.name == "parse_ts":
        # A zoned time has its own offset, so `zone_in` leaves it alone.
        return Scalar(dialect.cast(sql, TIMESTAMP), TIMESTAMP, "0" if is_zoned else None), rest
    return None


def column_text(dialect: Dialect, column: str, type: ColumnType) -> str:
    match family_on(dialect, type):
        case "any":
            return reading.text(dialect, column)
        case "float":
            return reading.float_text(dialect, column)
        case "json":
            return reading.json_text(dialect, column)
        case "variant":
            document = reading.parse_json(dialect, dialect.text(column, VARIANT))
            return reading.member_text(dialect, *dialect.address(document, ()))
        case "zoned_time":
            return f"({dialect.text(times.zoned_to_utc(dialect, column), TIMESTAMP)} || 'Z')"
    return column_json(dialect, column, type)


def column_json(dialect: Dialect, column: str, type: ColumnType) -> str:
    match type.family:
        case "any":
            return reading.json(dialect, column)
        case "json":
            return reading.json_column(dialect, column)
        case "struct" | "list" | "map":
            return reading.nested_json(dialect, column)
        case "variant":
            return dialect.text(column, VARIANT)
    # Zeros that the column's own text lacks would not be in an archive either.
    if type.digits and not dialect.basics.padded_decimal:
        return dialect.number_text(column, type.digits)
    return dialect.text(column, type.field_type or STRING)


def path_text(dialect: Dialect, column: str, type: ColumnType, members: Members) -> str:
    """One expression, for where no stage can name its parts. What cannot be read is NULL."""
    if not members:
        return column_text(dialect, column, type)
    document = reading.parse_json(dialect, column_json(dialect, column, type))
    return reading.member_text(dialect, *dialect.address(document, members))
