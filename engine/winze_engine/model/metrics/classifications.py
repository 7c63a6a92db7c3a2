"""How private a mart's column is."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.entities.entities import PRIVATE, Entity, Field, entity
from winze_engine.model.locations import same_table
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.step_inputs import EVERY_COLUMN, made_from
from winze_engine.model.steps.steps import Step, find_entity, writer_of
from winze_engine.model.values.paths import Path, overlap

# An entity, and a field of it.
Origin = tuple[str, str]


def classification_of(index: Index, owner: Entity, field: Field) -> str | None:
    """One that does not say is as private as what it is made from, or shares a path with."""
    waiting, seen = [(owner.name, field)], {(owner.name, field.name)}
    while waiting:
        name, column = waiting.pop()
        if column.classification in PRIVATE or (column.classification and column is field):
            return column.classification
        for read, given in () if column.classification else _origins(index, name, column.name):
            other = find_entity(index, read)
            if other and given in other.fields and (read, given) not in seen:
                seen.add((read, given))
                waiting.append((read, other.fields[given]))
    return None


def _origins(index: Index, name: str, field: str) -> list[Origin]:
    if writer := writer_of(index, name):
        return _origins_in_a_step(index, writer, field)
    return _mapped_origins(index, name).get(field, [])


def _origins_in_a_step(index: Index, writer: Step, field: str) -> list[Origin]:
    origins: list[Origin] = []
    for table, column, _ in made_from(index, writer, field) if writer.manifest else ():
        if not table.is_source:
            origins.append((table.name, column))
            continue
        for path, origin in _private_reads(index, table.name.casefold()):
            if column.casefold() in (EVERY_COLUMN, path.column.casefold()):
                origins.append(origin)
    return origins


@query
def _mapped_origins(index: Index, name: str) -> dict[str, list[Origin]]:
    built = pipeline(index, name)
    read: dict[str, list[Origin]] = {}
    for reader in built.mappings if built else ():
        for field, amount in reader.amounts.items():
            # With the amount beside it, a converted one gives its rate away, and so its date.
            read.setdefault(field, []).extend((name, other) for other in amount.rated_by)
            if amount.conversions and reader.rates and reader.rates.entity:
                read[field].append((reader.rates.entity, reader.rates.columns["rate"]))
        if origin := reader.source.entity:
            for field, value in reader.fields.items():
                read.setdefault(field, []).extend((origin, path.column) for path in value.paths)
        for private, twin in _private_reads(index, reader.source.name.casefold()):
            for field, value in reader.fields.items():
                if any(overlap(path, private) for path in value.paths):
                    read.setdefault(field, []).append(twin)
    return read


@query
def _private_reads(index: Index, source: str) -> list[tuple[Path, Origin]]:
    """The paths of its table that any mapping reads into a private field."""
    reads: list[tuple[Path, Origin]] = []
    for twin in sorted(same_table(index, source)):
        for reader in mapping.linked(index, "readers", twin):
            target = entity(index, reader.entity)
            for field, value in reader.fields.items():
                if target and target.fields[field].classification in PRIVATE:
                    reads += [(path, (reader.entity, field)) for path in value.paths]
    return reads
