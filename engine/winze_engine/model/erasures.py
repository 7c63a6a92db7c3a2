"""What an incremental entity loses to the `erase` of another, with which it shares an archive."""

from msgspec import Struct, structs

from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.archives import archive_of
from winze_engine.model.entities.entities import ARRIVAL_COLUMNS, Entity
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.sources.fields import FieldValue, Reading
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.chains import cast_chain
from winze_engine.model.values.paths import Path


def erasers_of(index: Index, source: str) -> list[tuple[Pipeline, Mapping]]:
    """The entities that erase rows from the source's archive, each with its mapping."""
    kept = archive_of(index, source)
    return [(built, reader) for built, reader in kept.readers if built.entity.erase] if kept else []


class SharedErasure(Struct, frozen=True):
    """Opening rows have no raw form, so another entity's `erase` has to be put in their fields."""

    # With only the conditions for which there are such fields.
    erasing: Entity
    source: str
    # For each column that those name, the one that has the same value here.
    columns: dict[str, str]
    # The columns that have none.
    unmatched: tuple[str, ...]
    # It is the same for each of the entity's sources, so a row need not say which it is from.
    is_of_every_source: bool = False


def shared_erasures(index: Index, built: Pipeline) -> list[SharedErasure]:
    found = []
    for reader in built.mappings if built.entity.is_incremental else ():
        source, kept = reader.source.name, archive_of(index, reader.source.name)
        for other, theirs in erasers_of(index, source):
            if theirs.entity != reader.entity:
                columns = {
                    column: column
                    if column in ARRIVAL_COLUMNS
                    else field_of(reader, theirs.fields.get(column))
                    for column in other.entity.erased_by
                }
                found.append(_shared(other.entity, source, columns))
        if origin := kept and kept.erasing_origin:
            columns = {column: copy_of(reader, origin, column) for column in origin.erased_by}
            found.append(_shared(origin, source, columns))
    return [
        structs.replace(one, is_of_every_source=_count_alike(one, found) == len(built.mappings))
        for one in found
    ]


def _count_alike(one: SharedErasure, among: list[SharedErasure]) -> int:
    if one.columns.get(names.SOURCE) == names.SOURCE:
        return 1
    return sum((other.erasing, other.columns) == (one.erasing, one.columns) for other in among)


def _shared(erasing: Entity, source: str, columns: dict[str, str | None]) -> SharedErasure:
    matched = {theirs: ours for theirs, ours in columns.items() if ours}
    erase = tuple(one for one in erasing.erase if matched.keys() >= set(one.columns))
    unmatched = tuple(column for column in columns if column not in matched)
    return SharedErasure(structs.replace(erasing, erase=erase), source, matched, unmatched)


def field_of(reader: Mapping, value: FieldValue | None) -> str | None:
    """The field that has this value."""
    return next((name for name, ours in reader.fields.items() if ours == value), None)


def copy_of(reader: Mapping, origin: Entity, column: str) -> str | None:
    """The field that reads a column of the entity which its source is, and leaves it as it is."""
    type = origin.fields[column].type if column in origin.fields else ARRIVAL_COLUMNS.get(column)
    return field_of(reader, Reading(Path(column), cast_chain(type))) if type else None
