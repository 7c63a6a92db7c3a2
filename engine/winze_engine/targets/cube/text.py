"""Text and SQL that come out of Cube's templates as they went in."""

import re

from winze_engine.sql.dialects import Dialect

# No model's text holds these, so they can stand for the braces of a reference until the end.
_OPEN, _CLOSE, _QUOTE = "\ud800", "\ud801", "\ud802"
# Cube moves every time into the query's zone, which would move a date to the day before. Without
# its cast, Cube's own conversion goes the other way, so the two cancel.
_AT_LOCAL_MIDNIGHT = (
    f'{_OPEN}SQL_UTILS.convertTz("@").replace("@::timestamptz", f"CAST({{}} AS TIMESTAMP)"){_CLOSE}'
)
_SPECIAL = re.compile("[\\\\{}`$\x00-\x1f\x7f\u2028\u2029]")


def escaped(text: str | None) -> str | None:
    """Cube reads every string as Jinja, then as an f-string, then as a JavaScript template."""
    if not text:
        return None
    safe = _SPECIAL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return safe.replace(_OPEN, "{").replace(_CLOSE, "}").replace(_QUOTE, "\\u0022")


def escaped_sql(sql: str) -> str | None:
    # Cube takes `$0$` for a parameter, even inside a literal.
    return escaped(re.sub(r"\$(?=[0-9]+\$)", "$' || '", sql))


def member(name: str) -> str:
    return f"{_OPEN}CUBE.{name}{_CLOSE}"


def own_column(dialect: Dialect, name: str) -> str:
    return f"{_OPEN}CUBE{_CLOSE}.{dialect.identifier(name)}"


def at_local_midnight(date: str) -> str:
    return _AT_LOCAL_MIDNIGHT.format(date.replace('"', _QUOTE))
