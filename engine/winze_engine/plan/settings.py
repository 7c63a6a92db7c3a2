"""How `winze.yaml` differs."""

from collections.abc import Iterator

from msgspec import structs

from winze_engine.diagnostics import counted
from winze_engine.model.built_tables import built_table
from winze_engine.model.locations import has_location, location_of
from winze_engine.model.settings import settings_of
from winze_engine.model.tables import all_tables
from winze_engine.plan import entities
from winze_engine.plan.differences import (
    Difference,
    Versions,
    any_other,
    became,
    noted,
)
from winze_engine.plan.history import has_archive
from winze_selectors import TOOLS, Relation


def settings_differences(versions: Versions) -> Iterator[Difference]:
    """What `exclude` and `libraries` bring in or leave out is reported where it is declared."""
    old, new = settings_of(versions.old), settings_of(versions.new)
    if (old.database, old.schemas) != (new.database, new.schemas):
        yield from _relocations(versions, "schemas" if old.database == new.database else "database")
    # The marts whose days or weeks move say so themselves.
    yield from noted(old, new, "zone")
    if old.week_start != new.week_start:
        calendars = map(Relation.calendar, versions.new.names("date_dimension"))
        weeks = tuple(calendar.column("date_week") for calendar in calendars)
        detail = became("week_start", old.week_start, new.week_start)
        yield Difference("restating" if weeks else "additive", detail, ("week_start",), weeks)
    handled = ("exclude", "libraries", "database", "schemas", "zone", "week_start", *TOOLS)
    for other in any_other(old, new, (), *handled):
        yield structs.replace(other, detail=f"{other.detail}, so every table is built anew")


def _relocations(versions: Versions, key: str) -> Iterator[Difference]:
    both = versions.old, versions.new
    kept = set(all_tables(versions.old)) & set(all_tables(versions.new))
    relations = (Relation.of(table) for table in kept if built_table(versions.new, table))
    moved = sorted(
        relation
        for relation in filter(None, relations)
        if all(has_location(index, relation) for index in both)
        if location_of(versions.old, relation) != location_of(versions.new, relation)
    )
    if read := tuple(relation.selector for relation in moved if relation.is_source):
        detail = f"its {key} changed where {counted(len(read), 'source')} would be read from"
        yield Difference("restating", detail, (key,), read)
    if built := tuple(relation.selector for relation in moved if not relation.is_source):
        detail = f"its {key} moved {counted(len(built), 'table')}"
        yield Difference("breaking", detail, (key,), built)
    archives = [(s.database, s.schemas.archive) for s in map(settings_of, both)]
    if archives[0] != archives[1] and has_archive(versions.old):
        detail = (
            f"its {key} moved the archive, whose history and rejects stay behind unless its "
            "tables are moved too"
        )
        keepers = (name for _, name in versions.old.linked("history", ""))
        rows = tuple(table for name in keepers for table in entities.rows_of(name))
        yield Difference("breaking", detail, (key,), rows)
    elif not moved:
        yield Difference("additive", f"its {key} changed, which moves no table", (key,))
