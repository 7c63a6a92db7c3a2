"""A sample file as a table. CSV gives text columns, and JSON Lines a JSON column for each key."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePath

from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine import BadRequest
from winze_engine.preview import exact_document, exact_member, quote_name, quote_text

_MAX_COLUMNS = 2000
_CSV_OPTIONS = (
    "header = false, skip = 0, all_varchar = true, quote = '\"', escape = '\"', comment = '', "
    "strict_mode = true"
)
_RAGGED = (
    "its rows do not all have the header's number of columns; "
    "remove any title or total lines, and close every quote"
)
# One delimiter in the first line, or two in any.
_DELIMITED = r"^\s*[^\r\n]*[,;|\t]|[,;|\t][^\r\n]*[,;|\t]"
_CAUSES = {
    r"^\W?sep=": "its first line is Excel's `sep=`; remove that line",
    r"(?s)\r\n.*[^\r]\n|[^\r]\n.*\r\n": "it mixes CRLF and LF line ends; use one kind",
    r"(?m)^ +\r?$": "a line holds only spaces; remove it",
}


class _Unreadable(Exception):
    pass


def read_sample(sandbox: Sandbox, file: str, table: str, shown_as: str) -> None:
    """No message quotes a row, since nothing says yet which values are private."""
    try:
        rows = READERS[PurePath(file).suffix.lower()](sandbox, quote_text(f"./{file}"))
        sandbox.rows(f"CREATE TABLE {table} AS {rows}; DROP TABLE IF EXISTS file")
    except (_Unreadable, QueryError) as error:
        raise BadRequest(f"cannot read {shown_as}: {error}") from None


def _csv(sandbox: Sandbox, file: str) -> str:
    _check_is_text(sandbox, file)
    try:
        sandbox.rows(f"CREATE TABLE file AS FROM read_csv({file}, {_CSV_OPTIONS})")
    except QueryError as error:
        line = re.search(r"Line: (\d+)", str(error))
        where = f" (see line {line[1]})" if line else ""
        raise _Unreadable(_why_ragged(sandbox, file) + where) from None
    columns = list(sandbox.columns("file"))
    is_filled = f"TRIM(CONCAT({', '.join(columns)})) <> ''"
    first = sandbox.rows(f"SELECT rowid, * FROM file WHERE {is_filled} ORDER BY rowid LIMIT 1")
    if not first:
        raise _Unreadable("it has no header")
    at, *cells = first[0]
    header = {column: (cell or "").strip() for column, cell in zip(columns, cells, strict=True)}
    # With no delimiter that fits every row, DuckDB falls back on one that splits none.
    if len(columns) == 1 and _has_outside_quotes(sandbox, file, _DELIMITED):
        raise _Unreadable(_why_ragged(sandbox, file))
    for position, (column, name) in enumerate(header.items()):
        # An unnamed first column is the row number that pandas and R write.
        if position and not name and sandbox.value(f"SELECT BOOL_OR({column} <> '') FROM file"):
            problem = f"column {position + 1} has values and no name in the first row"
            raise _Unreadable(f"{problem}; remove any title lines above the header")
    named = {column: name for column, name in header.items() if name}
    _check_names(list(named.values()))
    projections = ", ".join(f"{column} AS {quote_name(name)}" for column, name in named.items())
    return f"SELECT {projections} FROM file WHERE rowid > {at} AND {is_filled} ORDER BY rowid"


def _why_ragged(sandbox: Sandbox, file: str) -> str:
    found = (why for sign, why in _CAUSES.items() if _has_outside_quotes(sandbox, file, sign))
    return next(found, _RAGGED)


def _has_outside_quotes(sandbox: Sandbox, file: str, pattern: str) -> bool:
    unquoted = """REGEXP_REPLACE(content, '"[^"]*"', 'q', 'g')"""
    return bool(
        sandbox.value(f"SELECT REGEXP_MATCHES({unquoted}, '{pattern}') FROM read_text({file})")
    )


def _json_lines(sandbox: Sandbox, file: str) -> str:
    _check_is_text(sandbox, file)
    sandbox.rows(
        f"""CREATE TABLE file AS
        SELECT number, {exact_document("line")} AS document
        FROM read_text({file}),
          UNNEST(STRING_SPLIT(LTRIM(content, CHR(65279)), CHR(10))) WITH ORDINALITY t(line, number)
        WHERE REGEXP_MATCHES(line, '\\S')"""
    )
    is_object = "JSON_TYPE(document, '$[0]') = 'OBJECT' AND JSON_ARRAY_LENGTH(document) = 2"
    if line := sandbox.value(f"SELECT MIN(number) FROM file WHERE ({is_object}) IS NOT TRUE"):
        raise _Unreadable(
            f"line {line} is not one whole object in strict JSON, ended by LF or CRLF"
        )
    keys = sandbox.rows(
        """SELECT name
        FROM file, UNNEST(JSON_KEYS(document, '$[0]')) WITH ORDINALITY t(name, position)
        WHERE name <> '' GROUP BY name ORDER BY MIN((number, position))"""
    )
    names = [name for (name,) in keys]
    if not names:
        raise _Unreadable("it is empty, or its objects are")
    if "*" in names:
        raise _Unreadable("DuckDB takes its key `*` for all the keys; rename that one")
    _check_names(names)
    members = (f"{exact_member('document', name)} AS {quote_name(name)}" for name in names)
    return f"SELECT {', '.join(members)} FROM file ORDER BY number"


def _parquet(sandbox: Sandbox, file: str) -> str:
    try:
        sandbox.rows(f"CREATE TABLE file AS FROM read_parquet({file})")
    except QueryError as error:
        # DuckDB's message would quote a text that is not UTF-8.
        raise _Unreadable(f"it is damaged, or not Parquet ({error.kind})") from None
    return "FROM file"


def _check_is_text(sandbox: Sandbox, file: str) -> None:
    has_nul = sandbox.value(f"SELECT TRY(CONTAINS(DECODE(content), CHR(0))) FROM read_blob({file})")
    if has_nul is None:
        raise _Unreadable("it is not UTF-8 text; save it as UTF-8")
    if has_nul:
        raise _Unreadable("it holds a NUL character; remove that, or save it as UTF-8")


def _check_names(names: list[str]) -> None:
    if not 0 < len(names) <= _MAX_COLUMNS:
        raise _Unreadable(f"it has {len(names)} columns, and a sample has 1 to {_MAX_COLUMNS}")
    [(name, count)] = Counter(name.lower() for name in names).most_common(1)
    if count > 1:
        positions = [str(i) for i, other in enumerate(names, 1) if other.lower() == name]
        raise _Unreadable(f"columns {' and '.join(positions)} have the same name, case aside")


READERS: dict[str, Callable[[Sandbox, str], str]] = {
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}
