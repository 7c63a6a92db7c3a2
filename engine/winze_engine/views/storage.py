"""Where a table is stored, and who may read it, as plain values."""

from winze_engine.incremental.index import Index
from winze_engine.model.entities.storage import Storage
from winze_engine.model.locations import location_of
from winze_engine.views.plain import Plain, present
from winze_selectors import Relation


def describe_storage(index: Index, relation: Relation, storage: Storage) -> Plain:
    stored_as = str(location_of(index, relation))
    return present(
        stored_as=None if stored_as == str(relation) else stored_as,
        tags=list(storage.tags),
        config=storage.config,
    )


def describe_grants(roles: tuple[str, ...] | None) -> Plain:
    """An empty list has its key, since it takes every grant away."""
    return {} if roles is None else {"grants": list(roles)}
