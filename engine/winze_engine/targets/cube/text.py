"""Text and SQL that come out of Cube's templates as they went in."""

import re

from winze_engine.sql.dialects import Dialect

# No model's text holds these, so they can stand for the braces of a reference until the end.
_OPEN, _CLOSE = "\ud800", "\ud801"
# Cube has no name for a query's zone, but it is the first literal in its conversion of a time.
QUERY_ZONE = f"""'{_OPEN}SQL_UTILS.convertTz("@").split("'").at(1){_CLOSE}'"""
_SPECIAL = re.compile("[\\\\{}`$\x00-\x1f\x7f\u2028\u2029]")


def escaped(text: str | None) -> str | None:
    """Cube reads every string as Jinja, then as an f-string, then as a JavaScript template."""
    if not text:
        return None
    safe = _SPECIAL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return safe.replace(_OPEN, "{").replace(_CLOSE, "}")


def escaped_sql(sql: str) -> str | None:
    # Cube takes `$0$` for a parameter, even inside a literal.
    return escaped(re.sub(r"\$(?=[0-9]+\$)", "$' || '", sql))


def member(name: str) -> str:
    return f"{_OPEN}CUBE.{name}{_CLOSE}"


def own_column(dialect: Dialect, name: str) -> str:
    return f"{_OPEN}CUBE{_CLOSE}.{dialect.identifier(name)}"
