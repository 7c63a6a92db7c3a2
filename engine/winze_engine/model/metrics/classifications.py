"""How private a mart's column is."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.entities.entities import PRIVATE, Entity, Field
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.sources import source_named
from winze_engine.model.steps.steps import find_entity, writer_of


def classification_of(index: Index, entity: Entity, field: Field) -> str | None:
    """A column that does not say is as private as one of another entity that it is made from."""
    waiting, seen = [(entity.name, field)], {(entity.name, field.name)}
    while waiting:
        name, column = waiting.pop()
        if column.classification in PRIVATE or (column.classification and column is field):
            return column.classification
        for read, given in () if column.classification else _made_from(index, name, column.name):
            owner = find_entity(index, read)
            if owner and given in owner.fields and (read, given) not in seen:
                seen.add((read, given))
                waiting.append((read, owner.fields[given]))
    return None


def _made_from(index: Index, name: str, field: str) -> list[tuple[str, str]]:
    """Entities and their fields. In a step, that is an input's column of the same name."""
    if writer := writer_of(index, name):
        through = (
            source_named(index, t.name).entity for t in writer.inputs.values() if t.is_source
        )
        return [(read, field) for read in (*writer.entities_read, *filter(None, through))]
    return _read_from_entities(index, name).get(field, [])


@query
def _read_from_entities(index: Index, name: str) -> dict[str, list[tuple[str, str]]]:
    built = pipeline(index, name)
    read: dict[str, list[tuple[str, str]]] = {}
    for reader in built.mappings if built else ():
        for field, amount in reader.amounts.items():
            # With the amount beside it, a converted one gives its rate away, and so its date.
            read.setdefault(field, []).extend((name, other) for other in amount.rated_by)
            if amount.conversions and reader.rates and reader.rates.entity:
                read[field].append((reader.rates.entity, reader.rates.columns["rate"]))
        if origin := reader.source.entity:
            for field, value in reader.fields.items():
                read.setdefault(field, []).extend((origin, path.column) for path in value.paths)
    return read
