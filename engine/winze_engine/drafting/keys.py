"""Which columns are a table's key. In a short sample most are unique, so the name decides first."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from winze_engine.drafting import hints, names
from winze_engine.drafting.columns import Column, loader_of
from winze_engine.drafting.tables import Table
from winze_engine.model.names import INGESTED_AT
from winze_engine.model.sources.loaders import LOADERS
from winze_engine.model.values.paths import Path

_MOST_TRIED, _MOST_PARTS = 8, 3
_ORDINAL = re.compile(r"(^|_)(line|position|index|seq|sequence)(_no|_nr|_number)?$")
_PERIOD = re.compile(r"(^|_)(year|quarter|month|week|day|hour)$")
# As in `orders_export_2024`.
_AFTER_A_NAME = re.compile(r"(_(v?[0-9]+|export|extract|sample|raw|data|copy|final))+$")
# A spreadsheet may have rewritten the time of arrival, which then cannot be read.
_AS_LOADERS_WRITE_IT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{10}")
_CHANGED = re.compile(r"(^|_)(updated|modified|changed)(_at|_on|_time|_date)?$")


class Key(Struct, frozen=True):
    columns: tuple[Column, ...]
    # Its name or a constraint says that it is one, and no row that was seen says otherwise.
    is_good: bool
    # The field that orders the versions of a row, if the table has several.
    latest_by: str | None = None


def likely_key(table: Table, columns: Sequence[Column]) -> Key | None:
    able = list(filter(_can_be_part, columns))
    own = [column for column in own_ids(table, columns) if _can_be_part(column, is_id=True)]
    ids = [column for column in able if hints.is_id(column.field) and not _is_ordinal(column)]
    if known := _known_key(table, columns, own):
        return Key(known, is_good=True)
    if table.is_key is None:
        return _by_names(table, own, ids, able)
    for parts, latest_by, is_good in _candidates(table, own, ids, able, columns):
        paths = [column.path for column in parts]
        if table.is_key([*paths, latest_by[1]] if latest_by else paths):
            return Key(parts, is_good, latest_by and latest_by[0])
    return None


def own_ids(table: Table, columns: Sequence[Column]) -> list[Column]:
    """Those whose names say that they identify this table's rows."""
    own = [column for column in columns if _is_own(column.field, table.name)]
    # Beside `order_id`, a `line_no` starts again with each order.
    if any(hints.is_id(column.field) and not _is_ordinal(column) for column in columns):
        own = [column for column in own if not _is_ordinal(column)]
    return sorted(own, key=lambda column: column.field != "id")


def _known_key(table: Table, columns: Sequence[Column], own: list[Column]) -> tuple[Column, ...]:
    """A column such as `email` may be unique too, and still the id is the better key."""
    by_path = {column.path: column for column in columns if column.guess.type.kind != "variant"}
    known = tuple(by_path[Path(name)] for name in table.known_key if Path(name) in by_path)
    if len(known) < len(table.known_key) or any(column.is_a_loaders for column in known):
        return ()
    if len(known) == 1 and not hints.is_id(known[0].field):
        has_better = own and (table.is_key is None or table.is_key([own[0].path]))
        return () if has_better or hints.is_measure(known[0].field) else known
    return known


def _by_names(table: Table, own: list[Column], ids: list[Column], able: list[Column]) -> Key | None:
    """With no rows to try it on: its own id, or its parent's and a line number."""
    parents = [column for column in ids if _is_in_name(column, table.name)]
    parts = (*parents[:1], *[column for column in able if _is_ordinal(column)][:1])
    if own or len(parts) == 2:
        return Key((own[0],) if own else parts, is_good=True)
    return None


def _candidates(
    table: Table, own: list[Column], ids: list[Column], able: list[Column], every: Sequence[Column]
) -> Iterator[tuple[tuple[Column, ...], tuple[str, Path] | None, bool]]:
    """From the best: the key, what orders its versions, and whether it would be a good one."""
    ids = sorted(ids, key=lambda column: not _is_in_name(column, table.name))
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
    for path, seen in table.columns.items():
        is_arrival = loader and path.column.lower() == LOADERS[loader].loaded_at
        if is_arrival and all(map(_AS_LOADERS_WRITE_IT.match, seen.texts or ())):
            yield INGESTED_AT, path


def _is_own(field: str, table: str) -> bool:
    """Whether it names this table's rows, and not those of another that it refers to."""
    if field in ("id", "uuid", "guid", "pk", "key"):
        return True
    stem = field.rpartition("_")[0] if hints.is_id(field) else ""
    thing = names.singular(_AFTER_A_NAME.sub("", table))
    is_run_together = field in (f"{thing}id".replace("_", ""), f"{thing.rpartition('_')[2]}id")
    return is_run_together or (bool(stem) and f"_{thing}".endswith(f"_{names.singular(stem)}"))


def _is_in_name(id: Column, table: str) -> bool:
    return names.singular(id.field.rpartition("_")[0]) in map(names.singular, table.split("_"))


def _is_ordinal(column: Column) -> bool:
    return _ORDINAL.search(column.field) is not None


def _can_be_part(column: Column, is_id: bool = False) -> bool:
    field, guess, is_id = column.field, column.guess, is_id or hints.is_id(column.field)
    if column.is_a_loaders or guess.merges or hints.is_measure(field) or not column.is_label:
        return False
    if guess.type.kind == "int":
        return is_id or _is_ordinal(column) or _PERIOD.search(field) is not None
    if guess.type.kind == "decimal":
        return is_id and not guess.type.scale
    if guess.type.kind == "string":
        return is_id or not guess.may_be_a_number
    return guess.type.kind in ("date", "timestamp")
