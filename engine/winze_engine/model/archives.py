"""Which sources have an archive, and what is kept out of each."""

from msgspec import Struct, structs

from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
from winze_engine.model.entities.entities import Entity, entity
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.sources.mappings import Mapping, mapping
from winze_engine.model.sources.sources import Source, entity_columns
from winze_engine.model.steps.steps import step
from winze_engine.model.values.paths import Path, overlap


class Archive(Struct, frozen=True):
    source: Source
    # The incremental entities that are built from it, each with its mapping.
    readers: tuple[tuple[Pipeline, Mapping], ...]
    # What any entity that reads the source redacts.
    declared: tuple[Path, ...]
    # Those of them that none of `readers` needs.
    redact: tuple[Path, ...]
    # The entity that the source stands for, with what it erases of the rows that it publishes.
    erasing_origin: Entity | None = None


@query
def archive_of(index: Index, source: str) -> Archive | None:
    readers, declared = [], set[Path]()
    for reader in mapping.linked(index, "readers", source.casefold()):
        target = entity(index, reader.entity) if reader.source.name == source else None
        if target and target.quarantine:
            declared.update(target.quarantine.redact)
        if target and target.is_incremental and (built := pipeline(index, target.name)):
            readers.append((built, reader))
    if not readers:
        return None
    origin = readers[0][1].source
    read = [path for _, reader in readers for path in reader.paths]
    read += origin.ingestion.paths + origin.deletion_paths
    paths = tuple(sorted(declared, key=str))
    unread = tuple(path for path in paths if not any(overlap(path, other) for other in read))
    return Archive(origin, tuple(readers), paths, unread, _erasing_origin(index, origin, unread))


def _erasing_origin(index: Index, source: Source, redact: tuple[Path, ...]) -> Entity | None:
    upstream = entity(index, source.entity) if source.entity else None
    if upstream is None:
        return None
    archived = {
        column
        for column in entity_columns(index, upstream)
        if not any(overlap(Path(column), path) for path in redact)
    }
    erase = tuple(one for one in upstream.erase if archived >= set(one.columns))
    return structs.replace(upstream, erase=erase) if erase else None


def sources_read(index: Index, key: Key) -> list[str]:
    """By a mapping or a step."""
    if key[0] == "mapping":
        return [key[1].partition(".")[2]]
    wired = step(index, key[1]) if key[0] == "step" else None
    return [read.name for read in (wired.inputs.values() if wired else ()) if read.is_source]


def first_read_by(index: Index, key: Key) -> list[str]:
    """What is written once for a source is written by its first reader, whatever the case."""
    found: set[str] = set()
    for folded in {name.casefold() for name in sources_read(index, key)}:
        readers = index.linked("readers", folded)
        if readers[0] == key:
            read = (name for reader in readers for name in sources_read(index, reader))
            found.update(name for name in read if name.casefold() == folded)
    return sorted(found)
