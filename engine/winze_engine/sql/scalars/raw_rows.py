"""A whole bronze row as JSON, for the reject table, and its columns back from that JSON.

Every column is stored as its text, which is all that a mapping ever sees of it.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.paths import Path
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import reading
from winze_engine.sql.scalars.macros import Macro
from winze_engine.sql.scalars.texts import trim
from winze_engine.sql.text.layout import case

HASH_PREFIX = "winze:"
# Stands for a value that could not be searched. No path leads into it, so a replay fails as well.
REDACTED = "[redacted]"

# What to hide, by name in lower case: all of a value that maps to nothing, else that within it.
_Hidden = dict[str, "_Hidden"]


def raw_row(
    dialect: Dialect,
    alias: str,
    read: Collection[str],
    listed: Sequence[str] = (),
) -> str:
    """The row of the relation `alias`, with an exact text for each column that is `read`.

    Select it as a column of its own: DuckDB allows few operators around an unpacked star.
    Where the dialect `lists_columns`, `listed` has those two lists.
    """
    texts = {
        column: reading.text(dialect, f"{alias}.{dialect.identifier(column)}")
        for column in sorted(read)
        if not dialect.row_texts_are_exact
    }
    if dialect.lists_columns:
        return dialect.row_json(dialect.row_texts.format(*listed), texts)
    return dialect.row_json(row_texts(dialect, alias), texts)


def raw_column(dialect: Dialect, raw_sql: str, column: str) -> str:
    return raw_text(dialect, raw_sql, dialect.string(column))


def redacted(dialect: Dialect, raw_sql: str, redact: Sequence[Path]) -> str:
    """A raw row less the paths, which match in any case. A second time changes nothing."""
    for path in redact:
        _refuse_array(dialect, path, redact)
    return _hiding(dialect, raw_sql, _hidden(redact), REDACTED, removes=True)


def masked(dialect: Dialect, raw_sql: str, paths: Sequence[Path], mask: str) -> str:
    """A raw row with `mask` for each value at the paths, which match in any case. NULL stays.

    Where a path meets an array, or anything else that is no object, all of that is masked.
    """
    return _hiding(dialect, raw_sql, _hidden(paths), mask, removes=False)


@Macro
def row_texts(dialect: Dialect, relation: str) -> str:
    """The name and the text of every column in the row."""
    return dialect.row_texts.format(relation, reading.text(dialect, f"COLUMNS({relation}.*)"))


@Macro
def row_hash(dialect: Dialect, raw: str) -> str:
    """An id for a raw row that has none. Only rows with the same values share one."""
    return f"('{HASH_PREFIX}' || {dialect.basics.md5.format(dialect.raw_content.format(raw))})"


@Macro
def raw_own(dialect: Dialect, raw: str) -> str:
    """A raw row without the working columns that winze added while reading it."""
    return dialect.raw_own.format(raw)


@Macro
def raw_text(dialect: Dialect, raw: str, name: str) -> str:
    """A column of a raw row, named in any case."""
    return dialect.raw_text.format(raw, name)


@Macro
def raw_omitting(dialect: Dialect, raw: str, names: str) -> str:
    """A raw row without the columns, which are listed in lower case."""
    return dialect.raw_omitting.format(raw, names)


@Macro
def raw_masked(dialect: Dialect, raw: str, names: str, mask: str) -> str:
    """A raw row with a mask for each value in the columns, which are listed in lower case."""
    return dialect.raw_masked.format(raw, names, mask)


@Macro
def raw_with(dialect: Dialect, raw: str, name: str, text: str) -> str:
    """A raw row with other text in the column, which is named in lower case, if it has it."""
    return dialect.raw_with.format(raw, name, text)


def _names(path: Path) -> tuple[str, ...]:
    """Its column and members up to the first index, in lower case as `Dialect.lower` has it."""
    members = takewhile(lambda step: isinstance(step, str), path.steps)
    letters = str.maketrans("İΣ", "iσ")
    return tuple(str(name).translate(letters).lower() for name in (path.column, *members))


def _refuse_array(dialect: Dialect, path: Path, redact: Sequence[Path]) -> None:
    names = _names(path)
    array = Path(path.column, path.steps[: len(names) - 1])
    whole = {_names(other) for other in redact if len(_names(other)) > len(other.steps)}
    if not any(names[:end] in whole for end in range(1, len(names) + 1)):
        raise Invalid(
            "unsupported",
            f"`{path}` redacts inside an array, which is not supported on {dialect.name}",
            f"redact the whole array, `{array}`",
        )


def _hidden(paths: Iterable[Path]) -> _Hidden:
    hidden: _Hidden = {}
    # A path sorts before those inside it, which then find their value hidden whole.
    for names in sorted(map(_names, paths)):
        within = hidden
        for name in names:
            if within.get(name) == {}:
                break
            within = within.setdefault(name, {})
    return hidden


def _whole(dialect: Dialect, hidden: _Hidden) -> str | None:
    """A list in SQL of the names whose values are hidden whole."""
    names = [name for name, within in hidden.items() if not within]
    return f"({dialect.strings(names)})" if names else None


def _hiding(dialect: Dialect, raw_sql: str, hidden: _Hidden, stand_in: str, removes: bool) -> str:
    """`stand_in` replaces what cannot be searched, and unless it `removes`, what is found too."""
    row = raw_sql
    if whole := _whole(dialect, hidden):
        mask = dialect.string(stand_in)
        row = (
            raw_omitting(dialect, row, whole) if removes else raw_masked(dialect, row, whole, mask)
        )
    for column, members in hidden.items():
        if members:
            text = raw_column(dialect, raw_sql, column)
            kept = _text_hiding(dialect, text, members, stand_in, removes)
            row = raw_with(dialect, row, dialect.string(column), kept)
    return row


def _text_hiding(dialect: Dialect, text: str, hidden: _Hidden, stand_in: str, removes: bool) -> str:
    editing = dialect.json_editing
    constant = editing.constant.format(dialect.string(json.dumps(stand_in, ensure_ascii=False)))
    kept = editing.text(_object_hiding(dialect, "_root", hidden, constant, removes))
    kept = case([(editing.is_object.format("_root"), kept)], dialect.string(stand_in))
    root = editing.root.format(reading.parse_json(dialect, text))
    # A mapping reads these two as NULL.
    has_value = f"{trim(dialect, text)} NOT IN ('', 'null')"
    return case([(has_value, dialect.let.format("_root", root, kept))])


def _object_hiding(
    dialect: Dialect, value: str, hidden: _Hidden, stand_in_sql: str, removes: bool, depth: int = 0
) -> str:
    """It calls no macro, since it is the body of a lambda."""
    editing = dialect.json_editing
    name, inner = dialect.lower.format(editing.name.format(depth)), editing.value.format(depth)
    whole = _whole(dialect, hidden)
    stays = f"{name} NOT IN {whole}" if whole and removes else "TRUE"
    replaced = [member for member, within in hidden.items() if within or not removes]
    if not replaced:
        return editing.rebuilt.format(value, stays, inner, depth)
    is_null = editing.is_null.format(depth)
    branches = [(f"{is_null} OR {name} NOT IN ({dialect.strings(replaced)})", inner)]
    branches += [
        (
            f"{name} = {dialect.string(member)} AND {editing.is_object.format(inner)}",
            _object_hiding(dialect, inner, within, stand_in_sql, removes, depth + 1),
        )
        for member, within in hidden.items()
        if within
    ]
    return editing.rebuilt.format(value, stays, case(branches, stand_in_sql), depth)
