"""Carries JSON numbers past a parser that would read them as floats.

Each number becomes a string that starts with a noncharacter, which Unicode keeps for such private
use, and is turned back after extraction. The document is parsed as `[document, 0]`: with a number
last, every match ends in one, and no search starts again in the middle of a string.
"""

MARK = r"\x{FDD0}"
STRING = r'"(?:[^"\\]|\\.)*"'
NUMBER = r"-?[0-9][0-9.eE+-]*"

UP_TO_NUMBER = rf'((?:{STRING}|[^"0-9-])*)({NUMBER})'
MARKED = rf'^{MARK}(.*)|"{MARK}([^"]*)"'
# The same as `UP_TO_NUMBER`. Java recurses for each turn of an ordinary repeated group.
UP_TO_NUMBER_AT_ONCE = rf'((?:"(?:[^"\\]++|\\.)*+"|[^"0-9-]++)*+)({NUMBER})'
# Outside strings, a number that neither a decimal of 38 digits nor a float is sure to hold.
TOO_WIDE = "[0-9]{39}|[0-9.]{40}|[0-9.]{17}[eE]|[eE][+-]?[0-9]{3}"


def wrapped_path(path: str) -> str:
    """SQL for a path into the document as it is parsed, from SQL for one that starts with `$`."""
    return f"'$[0]' || SUBSTRING({path}, 2)"


def template(sql: str) -> str:
    """SQL made safe to put in a template for `str.format`."""
    return sql.replace("{", "{{").replace("}", "}}")
