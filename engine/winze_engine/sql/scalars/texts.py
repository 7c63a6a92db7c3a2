"""The macros for text."""

from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars.macros import Macro, case


@Macro
def trim(dialect: Dialect, text: str) -> str:
    """The text without spaces, tabs, line ends and no-break spaces around it."""
    return dialect.trim.format(text)


@Macro
def unpadded(dialect: Dialect, word: str) -> str:
    """One word of ASCII without the blanks around it."""
    return dialect.unpadded.format(word)


@Macro
def upper(dialect: Dialect, text: str) -> str:
    """Each letter's own capital, whatever the locale."""
    return dialect.upper.format(text)


@Macro
def lower(dialect: Dialect, text: str) -> str:
    """Each letter's own small form, whatever the locale."""
    return dialect.lower.format(text)


@Macro
def strip_prefix(dialect: Dialect, text: str, prefix: str) -> str:
    """The text without the prefix, if it has it."""
    size = f"LENGTH({prefix})"
    has_it = f"{dialect.left(text, size)} = {prefix}"
    return case([(has_it, f"SUBSTRING({text}, {size} + 1)")], text)


@Macro
def strip_suffix(dialect: Dialect, text: str, suffix: str) -> str:
    """The text without the suffix, if it has it."""
    size = f"LENGTH({suffix})"
    rest = dialect.left(text, f"LENGTH({text}) - {size}")
    return case([(f"{dialect.basics.right.format(text, size)} = {suffix}", rest)], text)


@Macro
def split_part(dialect: Dialect, text: str, separator: str, part: str) -> str:
    """That part of the text, or NULL if it has fewer."""
    removed = f"LENGTH({text}) - LENGTH(REPLACE({text}, {separator}, ''))"
    exists = f"{removed} >= (ABS({part}) - 1) * LENGTH({separator})"
    return case([(exists, dialect.split_part.format(text, separator, part))])
