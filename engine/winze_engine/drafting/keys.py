"""Which columns are a table's key. In a short sample most are unique, so the name decides first."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from winze_engine.drafting import names
from winze_engine.drafting.columns import Column, loader_of
from winze_engine.drafting.tables import Table
from winze_engine.model.names import INGESTED_AT
from winze_engine.model.sources.loaders import LOADERS
from winze_engine.model.values.paths import Path

_MOST_TRIED, _MOST_PARTS = 8, 3
_ORDINAL = re.compile(r"(^|_)(line|position|index|seq|sequence)(_no|_nr|_number)?$")
_PERIOD = re.compile(r"(^|_)(year|quarter|month|week|day|hour)$")
_CHANGED = re.compile(r"(^|_)(updated|modified|changed)(_at|_on|_time|_date)?$")


class Key(Struct, frozen=True):
    columns: tuple[Column, ...]
    # Its name or a constraint says that it is one, and no row that was seen says otherwise.
    is_good: bool
    # The field that orders the versions of a row, if the table has several.
    latest_by: str | None = None


def likely_key(table: Table, columns: Sequence[Column]) -> Key | None:
    by_path = {column.path: column for column in columns}
    known = [by_path.get(Path(name)) for name in table.known_key]
    if known and all(column and column.guess.type.kind != "variant" for column in known):
        return Key(tuple(filter(None, known)), is_good=True)
    able = list(filter(_can_be_part, columns))
    ids = [column for column in able if names.is_id(column.field) and not _is_ordinal(column)]
    own = sorted((c for c in ids if _is_own(c.field, table.name)), key=lambda c: c.field != "id")
    if table.is_key is None:
        return Key((own[0],), is_good=True) if own else None
    for parts, latest_by, is_good in _candidates(table, own, ids, able, columns):
        paths = [column.path for column in parts]
        if table.is_key([*paths, latest_by[1]] if latest_by else paths):
            return Key(parts, is_good, latest_by and latest_by[0])
    return None


def _candidates(
    table: Table, own: list[Column], ids: list[Column], able: list[Column], every: Sequence[Column]
) -> Iterator[tuple[tuple[Column, ...], tuple[str, Path] | None, bool]]:
    """From the best: the key, what orders its versions, and whether it would be a good one."""
    ids = list(dict.fromkeys([*own, *ids]))[:_MOST_TRIED]
    ordinals = list(filter(_is_ordinal, able))
    for column in own:
        yield (column,), None, True
    for column in ids:
        yield from (((column, ordinal), None, True) for ordinal in ordinals[:2])
    for column in own[:1]:
        yield from (((column,), order, False) for order in _orders(table, every))
    others = [column for column in able if column not in ids]
    # A moment tells rows apart by chance, more than a day or a name does.
    others.sort(key=lambda column: column.guess.type.kind == "timestamp")
    among = [*ids, *others[:_MOST_TRIED]]
    choices = [parts for size in range(1, _MOST_PARTS + 1) for parts in combinations(among, size)]
    for parts in sorted(choices, key=lambda parts: bool(ids) and parts[0] not in ids):
        if not all(map(_is_ordinal, parts)):
            yield parts, None, False


def _orders(table: Table, columns: Sequence[Column]) -> Iterator[tuple[str, Path]]:
    for column in columns:
        if _CHANGED.search(column.field) and column.guess.type.kind in ("date", "timestamp"):
            yield column.field, column.path
    loader = loader_of(table)
    for path in table.columns if loader else ():
        if loader and path.column.lower() == LOADERS[loader].loaded_at:
            yield INGESTED_AT, path


def _is_own(field: str, table: str) -> bool:
    """Whether it names this table's rows, and not those of another that it refers to."""
    stem = field.rpartition("_")[0]
    if not stem:
        return field in ("id", "uuid", "guid", "pk", "key")
    return f"_{names.singular(table)}".endswith(f"_{names.singular(stem)}")


def _is_ordinal(column: Column) -> bool:
    return _ORDINAL.search(column.field) is not None


def _can_be_part(column: Column) -> bool:
    field, guess = column.field, column.guess
    if column.is_a_loaders or guess.merges or names.is_measure(field) or not column.is_label:
        return False
    if guess.type.kind == "int":
        return names.is_id(field) or _is_ordinal(column) or _PERIOD.search(field) is not None
    if guess.type.kind == "decimal":
        return names.is_id(field) and not guess.type.scale
    if guess.type.kind == "string":
        return names.is_id(field) or not guess.may_be_a_number
    return guess.type.kind in ("date", "timestamp")
