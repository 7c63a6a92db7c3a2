"""The words of some SQL that may name a column. Imported on first use: sqlglot is slow to load."""

from collections.abc import Iterator

from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

_CONSTANTS = (TokenType.STRING, TokenType.NUMBER)


def names_in_sql(sql: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each in lower case, with where it is, less its quotes. None in SQL that cannot be lexed."""
    try:
        tokens = Dialect().tokenize(sql)
    except TokenError:
        return
    for i, token in enumerate(tokens):
        if token.token_type == TokenType.IDENTIFIER:
            yield token.text.lower(), (token.start + 1, token.end)
        elif token.text.isidentifier() and not _is_syntax(
            token, tokens[max(i - 2, 0) : i], tokens[i + 1 : i + 2]
        ):
            yield token.text.lower(), (token.start, token.end + 1)


def _is_syntax(token: Token, before: list[Token], after: list[Token]) -> bool:
    """Whether it is a constant, a function, a type or a unit of time, whatever it is called."""
    word = token.text.lower()
    previous = [other.text.lower() for other in before if other.token_type not in _CONSTANTS]
    following = after[0].token_type if after else None
    follows_a_constant = bool(before) and before[-1].token_type in _CONSTANTS
    return (
        token.token_type in _CONSTANTS
        or following == TokenType.L_PAREN
        or (following in _CONSTANTS and word in ("date", "timestamp", "interval"))
        or (follows_a_constant and previous == ["interval"])
        or (not follows_a_constant and previous[-1:] in (["as"], ["::"]))
        or previous == ["extract", "("]
    )
