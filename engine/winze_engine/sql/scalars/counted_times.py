"""Times that are written as a count: since 1970, or a spreadsheet's days."""

from winze_engine.model.values.time_formats import EPOCHS
from winze_engine.model.values.types import INT
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.casts import checked, padded
from winze_engine.sql.scalars.macros import Macro, case
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.scalars.texts import unpadded

# In microseconds since 1970.
_QUARTER_HOUR, _DAY = 900 * 10**6, 86_400 * 10**6
_YEAR_1, _YEAR_10000 = -719_162 * _DAY, 2_932_897 * _DAY
# The seconds from late 1985 to late 2099. Read in too fine a unit, they fall early in 1970.
_USUAL_SECONDS = 500_000_000, 4_100_000_000
# A spreadsheet's number for 1 January 1970, and for the 29 February that 1900 did not have.
_SERIAL_OF_1970, _NO_SUCH_DAY = 25_569, 60


def read_epoch(scope: Scope, text: str, format: str) -> str:
    dialect, text, decimals = scope.dialect, scope.bind("text", text), EPOCHS[format]
    count = scope.bind("micros", epoch_micros(dialect, text, decimals))
    first, last = _USUAL_SECONDS
    too_fine = [
        f"{count} BETWEEN {first * 10**p} AND {last * 10**p}" for p in range(decimals, 6, 3)
    ]
    if too_fine:
        # A date of birth may be there, but that is a whole quarter of an hour in every zone.
        is_odd = f"{dialect.remainder(count, _QUARTER_HOUR)} <> 0"
        is_mistaken = f"({' OR '.join(too_fine)})\n  AND {is_odd}"
        count = scope.bind("micros", case([(is_mistaken, "NULL")], count))
    return checked(scope, "timestamp", text, from_micros(dialect, count))


def read_serial(scope: Scope, text: str) -> str:
    text = scope.bind("text", text)
    count = scope.bind("micros", serial_micros(scope.dialect, text))
    return checked(scope, "timestamp", text, from_micros(scope.dialect, count))


@Macro
def epoch_micros(dialect: Dialect, text: str, decimals: str) -> str:
    """A count with its point moved to the right by `decimals`, and the rest cut off, or NULL."""
    whole, fraction = _parts(dialect, text)
    digits = whole + " || " + dialect.left(f"{fraction} || '000000'", decimals)
    is_a_count = dialect.matches_regex(text, padded("[+-]?[0-9]+(?:[.][0-9]+)?"))
    fits = f"LENGTH(REPLACE({whole}, '-', '')) + {decimals} <= 18"
    is_readable = f"{is_a_count}\n  AND {fits}"
    return case([(is_readable, dialect.cast(dialect.only_if(is_readable, digits), INT))])


@Macro
def serial_micros(dialect: Dialect, text: str) -> str:
    """A spreadsheet's days as microseconds since 1970, rounded to its milliseconds, or NULL."""
    is_a_serial = dialect.matches_regex(text, padded("[1-9][0-9]{0,6}(?:[.][0-9]+)?"))
    whole, fraction = (dialect.only_if(is_a_serial, part) for part in _parts(dialect, text))
    day = dialect.cast(whole, INT)
    # A day has 864 * 10^5 milliseconds, and this fraction counts 10^-11 days.
    part = dialect.cast(f"RPAD({fraction}, 11, '0')", INT)
    millis = dialect.small_quotient.format(f"({part} * 864 + 500000)", 10**6)
    since = case(
        [
            (f"{day} > {_NO_SUCH_DAY}", str(_SERIAL_OF_1970)),
            (f"{day} < {_NO_SUCH_DAY}", str(_SERIAL_OF_1970 - 1)),
        ]
    )
    return case([(is_a_serial, f"({day} - {since}) * {_DAY}\n  + {millis} * 1000")])


@Macro
def from_micros(dialect: Dialect, micros: str) -> str:
    """Microseconds since 1970 as a timestamp, or NULL outside the years 1 to 9999."""
    is_on_the_calendar = f"{micros} >= {_YEAR_1} AND {micros} < {_YEAR_10000}"
    time = dialect.from_epoch.format(dialect.only_if(is_on_the_calendar, micros))
    return case([(is_on_the_calendar, time)])


def _parts(dialect: Dialect, number: str) -> list[str]:
    """What is before its point, and what is after."""
    return [dialect.split_part.format(unpadded(dialect, number), "'.'", part) for part in (1, 2)]
