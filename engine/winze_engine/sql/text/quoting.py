"""Keeps a model's text as text, in SQL and in the templates that SQL passes through."""

import re
from collections.abc import Callable, Mapping
from hashlib import sha256

from winze_engine.sql.text.keywords import KEYWORDS

_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*")
# Characters that indenting, Jinja or an editor would change, or that a reader cannot see.
_INVISIBLE = re.compile("([\x00-\x1f\x7f-\xa0\u2028\u2029\ufdd0\ufeff])")
# Inside the openers of Jinja (`{{`, `{%`, `{#`) and of Spark's variables (`${`).
_TEMPLATE_OPENER = re.compile(r"(?<=\{)(?=[{%#])|(?<=\$)(?=\{)")
_HASH_LENGTH = 10


def is_plain(name: str) -> bool:
    """A `_PLAIN_NAME` that is no keyword. This runs too often to use the pattern."""
    return name.isascii() and name.isidentifier() and name == name.lower() and name not in KEYWORDS


def quote_identifier(name: str, quote: str, folds_up: bool) -> str:
    """A keyword gets the case that it would have had without quotes."""
    if is_plain(name):
        return name
    name = name.upper() if folds_up and name in KEYWORDS else name
    return quote + name.replace(quote, quote * 2) + quote


def escaped(text: str, escapes: Mapping[int, str]) -> str:
    """Most text has nothing to escape, and `translate` is slow to find that out."""
    for code in escapes:
        if chr(code) in text:
            return text.translate(escapes)
    return text


def quote_string(text: str, escapes: Mapping[int, str], character: Callable[[str], str]) -> str:
    """One literal, or several joined where a single one would not arrive intact."""
    if text.isascii() and text.isprintable() and "{" not in text:
        return f"'{escaped(text, escapes)}'"
    pieces: list[str] = []
    for index, run in enumerate(_INVISIBLE.split(text)):
        if index % 2:
            pieces.append(character(run))
        elif run:
            pieces += (f"'{escaped(piece, escapes)}'" for piece in _TEMPLATE_OPENER.split(run))
    return f"({' || '.join(pieces)})" if len(pieces) > 1 else "".join(pieces) or "''"


def shorten(name: str, max_bytes: int | None) -> str:
    """The name if it fits, else its start and a hash of all of it."""
    if max_bytes is None or len(encoded := name.encode()) <= max_bytes:
        return name
    start = encoded[: max_bytes - _HASH_LENGTH - 1].decode(errors="ignore")
    return f"{start}_{sha256(encoded).hexdigest()[:_HASH_LENGTH]}"


def plain_stem(name: str) -> str:
    """The start of a name that every tool takes as it is. Different names give different ones."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    plain = re.sub("^(?![a-z])|[^a-z0-9_]", "_", name.lower())
    return f"{plain}_{sha256(name.encode()).hexdigest()[:_HASH_LENGTH]}"
