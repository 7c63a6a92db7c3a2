"""One of SQLMesh's SQL files. Imported on first use: sqlglot is slow to load."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePosixPath

from sqlglot.dialects import DIALECT_MODULE_NAMES
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from winze_engine.syntax.projects.nodes import Kind, Node
from winze_engine.syntax.projects.sqlglot_dialects import dialect_named
from winze_engine.syntax.projects.sqlmesh_names import id_of, ids_in, node_named

_TEXT = r"--[^\n]*|/\*.*?\*/|'(?:''|[^'])*'"
# The run's own times, which read no table.
_TIME_VARIABLE = re.compile(rf"({_TEXT})|@(?:start|end|execution|latest)_[a-z]+\b", re.S | re.I)
_MACRO = re.compile(rf"{_TEXT}|(@[\w{{]|\bJINJA_\w+_BEGIN)", re.S)
_DIALECT = re.compile(rf"""{_TEXT}|(;)|\bdialect\s+["']?(\w+)["']?""", re.S | re.I)
_JINJA = re.compile(r"JINJA_\w+|\{[{%#].*?[}%#]\}", re.S)
_BRACKETS = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.FROM)
_VERSION_COLUMNS = {"valid_from_name": "valid_from", "valid_to_name": "valid_to"}


@lru_cache(maxsize=1 << 15)
def read_model(text: str, file: str, dialect: str | None) -> Node | None:
    """None if its name cannot be told."""
    text = _TIME_VARIABLE.sub(lambda match: match[1] or "NULL", text)
    dialect = _own_dialect(text) or dialect
    try:
        tokens = dialect_named(dialect).tokenize(_JINJA.sub(lambda m: " " * len(m[0]), text))
    except SqlglotError:
        return None
    header, *statements = _split(tokens, TokenType.SEMICOLON) or [[]]
    if not header or header[0].text.upper() != "MODEL":
        return None
    properties, path = _properties(header[1:]), PurePosixPath(file)
    name = _name(properties["name"]) if "name" in properties else [path.parent.name, path.stem]
    if not name:
        return None
    loading = properties.get("kind") or []
    how, options = loading[0].text.upper() if loading else "VIEW", _properties(loading[1:])
    kind: Kind = "seed" if how == "SEED" else "snapshot" if how.startswith("SCD") else "model"
    text, statements = _without_audits(text, statements)
    queries = [part for part in statements if part[0].token_type in _QUERY_STARTS]
    sql, why_no_sql = None, None
    if any(_MACRO.findall(text[header[-1].end :])) or "blueprints" in properties:
        why_no_sql = "it has macros, which only SQLMesh can run"
    elif len(queries) == 1:
        sql = text[queries[0][0].start : queries[0][-1].end + 1]
    elif kind != "seed":
        why_no_sql = "it has no one query"
    columns = _properties(properties.get("columns", []))
    versions = _VERSION_COLUMNS.items() if kind == "snapshot" else ()
    return node_named(
        name,
        file,
        kind=kind,
        owner=_text(properties.get("owner")),
        description=_text(properties.get("description")),
        parents=tuple(sorted(set(_parents(statements, properties)) - {id_of(name)})),
        mentions=ids_in(_without_comments(text)) if why_no_sql else (),
        declares_parents="depends_on" in properties,
        sql=sql,
        dialect=dialect,
        why_no_sql=why_no_sql,
        columns={c: text[type[0].start : type[-1].end + 1] for c, type in columns.items() if type},
        has_all_columns=bool(columns),
        key=tuple(token.text.casefold() for token in options.get("unique_key", ())),
        version_columns=tuple(_text(options.get(key)) or default for key, default in versions),
    )


def _own_dialect(text: str) -> str | None:
    """Found without tokens, since it says how to make them."""
    for header_end, name in (match.groups("") for match in _DIALECT.finditer(text)):
        if header_end:
            break
        if name.lower() in DIALECT_MODULE_NAMES:
            return name.lower()
    return None


def _without_audits(text: str, statements: list[list[Token]]) -> tuple[str, list[list[Token]]]:
    """An audit is a header and a query, and makes no row. The rest of the text keeps its place."""
    kept, rest = [], iter(statements)
    for tokens in rest:
        if tokens[0].text.upper() == "AUDIT":
            start, end = tokens[0].start, next(rest, tokens)[-1].end + 1
            text = text[:start] + " " * (end - start) + text[end:]
        else:
            kept.append(tokens)
    return text, kept


def _without_comments(text: str) -> str:
    return re.sub(_TEXT, lambda match: match[0] if match[0][0] == "'" else " ", text, flags=re.S)


def _split(tokens: list[Token], separator: TokenType) -> list[list[Token]]:
    """Outside any brackets."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += _BRACKETS.get(token.token_type, 0)
        if token.token_type == separator and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return list(filter(None, parts))


def _properties(bracketed: list[Token]) -> dict[str, list[Token]]:
    return {key.text.lower(): value for key, *value in _split(bracketed[1:-1], TokenType.COMMA)}


def _text(tokens: list[Token] | None) -> str | None:
    return "".join(token.text for token in tokens) if tokens else None


def _name(tokens: list[Token]) -> list[str]:
    """Empty if a macro makes it."""
    text = _text(tokens) or "@"
    parts = [part.strip('"`') for part in text.split(".")]
    return parts if all(parts) and "@" not in text else []


def _parents(statements: list[list[Token]], properties: dict[str, list[Token]]) -> Iterator[str]:
    declared = _split(properties.get("depends_on", [])[1:-1], TokenType.COMMA)
    yield from map(id_of, filter(None, map(_name, declared)))
    for tokens in statements:
        for start in _table_places(tokens):
            end = start
            while tokens[end + 2 :] and tokens[end + 1].token_type == TokenType.DOT:
                end += 2
            is_call = tokens[end + 1 :] and tokens[end + 1].token_type == TokenType.L_PAREN
            name = _name(tokens[start : end + 1])
            if name[1:] and not is_call:
                yield id_of(name)


def _table_places(tokens: list[Token]) -> Iterator[int]:
    """After FROM, JOIN, or a comma in a FROM clause. `EXTRACT(DAY FROM x.y)` has no SELECT."""
    clauses: list[TokenType | None] = [None]
    for place, (token, _) in enumerate(pairwise(tokens), 1):
        type = token.token_type
        if type == TokenType.L_PAREN:
            clauses.append(None)
        elif type == TokenType.R_PAREN and clauses[1:]:
            clauses.pop()
        elif type in (TokenType.SELECT, TokenType.WHERE, TokenType.GROUP_BY, TokenType.ORDER_BY):
            clauses[-1] = type
        elif type == TokenType.FROM and clauses[-1] == TokenType.SELECT:
            if tokens[place - 2].token_type != TokenType.DISTINCT:
                clauses[-1] = type
                yield place
        elif type == TokenType.JOIN or (type == TokenType.COMMA and clauses[-1] == TokenType.FROM):
            yield place
