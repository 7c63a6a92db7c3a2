"""A sample file as a table. Its columns are text, or JSON where the file knows numbers."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from winze_daemon.sandbox.files.layout import MAX_COLUMNS
from winze_daemon.sandbox.files.options import Options
from winze_daemon.sandbox.sandbox import QueryError, Sandbox
from winze_engine import BadRequest
from winze_engine.preview import exact_document, exact_member, quote_name, quote_text

_OPTION = re.compile(rf"\{{({'|'.join(Options.__struct_fields__)})\}}( [0-9]+)?")


class SampleFile(Struct, frozen=True):
    # From the sandbox's folder.
    path: str
    shown_as: str
    options: Options
    # Where its options are written. None if they come from the command line.
    options_file: str | None = None

    def worded(self, message: str) -> str:
        """With each option as this user would give it."""

        def option(match: re.Match[str]) -> str:
            name, value = match[1], match[2] or ""
            if self.options_file is None:
                return f"`--{name.replace('_', '-')}{value}`"
            return f"`{name}:{value or (' true' if name in ('no_header', 'keep_all') else ' ...')}`"

        text, count = _OPTION.subn(option, message)
        return f"{text} (in {self.options_file})" if count and self.options_file else text


def read_sample(sandbox: Sandbox, file: SampleFile, expected: Iterable[str] = ()) -> list[str]:
    """Into the table `sample`. Gives notes for the user, none of which quotes a row."""
    notes: list[str] = []
    try:
        rows = _rows(sandbox, file, map(str.lower, expected), notes)
        sandbox.rows(f"CREATE OR REPLACE TABLE sample AS {rows}; DROP TABLE IF EXISTS file")
    except QueryError as error:
        # DuckDB's own message could quote a value.
        is_ours = error.kind == "Unreadable" or error.kind.endswith("Error")
        cause = file.worded(str(error)) if is_ours else f"it is damaged ({error.kind})"
        raise BadRequest(f"cannot read {file.shown_as}: {cause}") from None
    return [f"{file.shown_as}, {file.worded(note)}" for note in notes]


def _rows(sandbox: Sandbox, file: SampleFile, expected: Iterable[str], notes: list[str]) -> str:
    if file.path.lower().endswith(".parquet"):
        return _parquet(sandbox, file.path)
    layout = sandbox.read(file.path, file.options, expected)
    if layout.columns is None:
        return _objects(sandbox, layout.counts, notes)
    notes += layout.notes
    cells = (
        f"NULLIF(cells[{position + 1}], ''){'::JSON' if position in layout.with_numbers else ''} "
        f"AS {quote_name(name)}"
        for position, name in layout.columns.items()
    )
    return f"SELECT {', '.join(cells)} FROM file ORDER BY number"


def _unreadable(message: str) -> QueryError:
    return QueryError("Unreadable", message)


def _objects(sandbox: Sandbox, counts: str, notes: list[str]) -> str:
    document = exact_document("text")
    texts = "(SELECT number, cells[1] AS text FROM file)"
    sandbox.rows(
        f"CREATE OR REPLACE TABLE file AS SELECT number, {document} AS document FROM {texts}"
    )

    def first(condition: str) -> str | None:
        number = sandbox.value(f"SELECT MIN(number) FROM file WHERE {condition}")
        return f"{counts} {number}" if number else None

    keys = "JSON_KEYS(document, '$[0]')"
    is_object = "JSON_TYPE(document, '$[0]') = 'OBJECT' AND JSON_ARRAY_LENGTH(document) = 2"
    if where := first(f"({is_object}) IS NOT TRUE"):
        raise _unreadable(f"{where} is not one whole object in strict JSON; mend or delete it")
    if where := first(f"LIST_UNIQUE({keys}) < LEN({keys})"):
        raise _unreadable(f"{where} has one key twice; keep one of the two")
    if where := first(f"LIST_CONTAINS({keys}, '*')"):
        raise _unreadable(f"DuckDB takes the key `*` of {where} for all the keys; rename it")
    if where := first(f"LIST_CONTAINS({keys}, '')"):
        notes.append(f"{where}: a key with no name is left out; give it one")
    found = sandbox.rows(
        f"""SELECT name FROM file, UNNEST({keys}) WITH ORDINALITY t(name, position)
        WHERE name <> '' GROUP BY name ORDER BY MIN((number, position))"""
    )
    names = [name for (name,) in found]
    _check_keys(names)
    members = (f"{exact_member('document', name)} AS {quote_name(name)}" for name in names)
    return f"SELECT {', '.join(members)} FROM file ORDER BY number"


def _check_keys(names: list[str]) -> None:
    if not names:
        raise _unreadable("it is empty, or its objects are")
    if len(names) > MAX_COLUMNS:
        raise _unreadable(f"it has {len(names)} keys, and a sample has at most {MAX_COLUMNS}")
    [(name, count)] = Counter(name.lower() for name in names).most_common(1)
    if count > 1:
        positions = [str(i) for i, other in enumerate(names, 1) if other.lower() == name]
        raise _unreadable(f"keys {' and '.join(positions)} differ only in case; rename one")


def _parquet(sandbox: Sandbox, path: str) -> str:
    try:
        sandbox.rows(
            f"CREATE OR REPLACE TABLE file AS FROM read_parquet({quote_text(f'./{path}')})"
        )
    except QueryError as error:
        raise _unreadable(f"it is damaged, or not Parquet ({error.kind})") from None
    return "FROM file"
