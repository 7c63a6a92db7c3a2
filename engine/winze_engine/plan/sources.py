"""How a source differs."""

from collections.abc import Iterator

from msgspec import structs

from winze_engine.incremental.index import Index
from winze_engine.model.entities.entities import Entity
from winze_engine.model.locations import whereabouts
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.sources import InTable, Source
from winze_engine.model.steps.steps import find_entity
from winze_engine.plan.differences import Difference, Versions, any_other, became, noted
from winze_engine.plan.entities import rows_of
from winze_selectors import Relation


def source_differences(versions: Versions, old: Source, new: Source) -> Iterator[Difference]:
    """One that is not declared is compared as what its name alone means."""
    readers = _entities_reading(versions.new, new.name)
    rows = (Relation.source(new.name).selector, *(t for e in readers for t in rows_of(e.name)))
    yield from _renaming(old, new, readers)
    before, after = whereabouts(versions.old, old), whereabouts(versions.new, new)
    if before != after and not _table_follows_the_name(old, new):
        yield Difference("restating", f"is read from `{after}`, not `{before}`", (), rows)
    deletions = [(source.marker, source.deleted_when) for source in (old, new)]
    if deletions[0] != deletions[1]:
        was, now = (" OR ".join(map(str, filter(None, pair))) or None for pair in deletions)
        yield Difference("restating", became("deletion rule", was, now), (), rows)
    if old.deletes_absent != new.deletes_absent:
        yield _absence(new, readers)
    if old.arrival_lag_hours != new.arrival_lag_hours:
        lags = (f"{s.arrival_lag_hours}h" if s.arrival_lag_hours else None for s in (old, new))
        yield Difference("additive", became("arrival lag", *lags), ("arrival_lag",))
    is_dated_anew = (old.loader, old.ingestion) != (new.loader, new.ingestion)
    if is_dated_anew or old.is_declared != new.is_declared:
        minding = (e for e in readers if e.tracks_rows or (is_dated_anew and e.is_incremental))
        tracked = tuple(table for e in minding for table in rows_of(e.name))
        detail = "its rows are dated and told apart in another way"
        if old.loader != new.loader:
            detail = became("loader", old.loader, new.loader)
        if (
            any(entity.quarantine for entity in readers)
            and old.ingestion.row_id != new.ingestion.row_id
        ):
            detail += ", so its rejects get new ids"
        yield Difference("restating" if tracked else "additive", detail, (), tracked)
    if not (old.entity or new.entity):
        yield from _column_differences(old, new)
    yield from noted(old, new, "description")
    handled = ("origin", "is_declared", "loader", "ingestion", "marker", "deleted_when", "columns")
    of_history = ("name", "renamed_from", "deletes_absent", "arrival_lag_hours", "keeps_versions")
    yield from any_other(old, new, rows, *handled, *of_history, "optional", "description")


def _archived_rows(readers: list[Entity]) -> tuple[str, ...]:
    return tuple(table for e in readers if e.is_incremental for table in rows_of(e.name))


def _renaming(old: Source, new: Source, readers: list[Entity]) -> Iterator[Difference]:
    at = ("renamed_from",)
    if old.name != new.name:
        table = ", as is its table" if _table_follows_the_name(old, new) else ""
        yield Difference("rename", f"is renamed from `{old.name}`{table}", at)
    elif new.renamed_from not in (None, old.renamed_from) and (rows := _archived_rows(readers)):
        detail = f"takes over the rows that were archived as `{new.renamed_from}`"
        yield Difference("restating", detail, at, rows)
    elif old.renamed_from != new.renamed_from:
        yield Difference("additive", became("former name", old.renamed_from, new.renamed_from), at)


def _table_follows_the_name(old: Source, new: Source) -> bool:
    was, now = old.origin, new.origin
    if not (isinstance(was, InTable) and was.table == old.name != new.name):
        return False
    return structs.replace(was, table=new.name) == now


def _absence(new: Source, readers: list[Entity]) -> Difference:
    rows, at = _archived_rows(readers), ("deleted_when",)
    if not new.deletes_absent:
        detail = "no longer deletes the keys that have left it"
        return Difference("restating" if rows else "additive", detail, at, rows)
    detail = "now deletes the keys that have left it"
    if rows:
        return Difference("breaking", f"{detail}, which hides their history", at, rows)
    return Difference("additive", detail, at)


def _entities_reading(index: Index, name: str) -> list[Entity]:
    readers = mapping.linked(index, "readers", name.casefold())
    return list(filter(None, (find_entity(index, reader.entity) for reader in readers)))


def _column_differences(old: Source, new: Source) -> Iterator[Difference]:
    """A type that is only now declared, or no longer, reads the same values."""
    before, after = old.typed_columns, new.typed_columns
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        if was is None:
            yield Difference("additive", f"declares `{name}` as {now}", ("columns", name))
        elif now is None:
            yield Difference("additive", f"no longer declares the type of `{name}`")
        elif was != now:
            detail, at = f"`{name}` changes from {was} to {now}", ("columns", name)
            if structs.replace(was, text=now.text) == now and was.family != "other":
                yield Difference("additive", detail, at)
            else:
                yield Difference("restating", detail, at, (Relation.source(new.name).column(name),))
