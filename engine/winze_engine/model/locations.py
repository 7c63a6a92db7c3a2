"""Where each relation is stored. Nothing else turns a layer into a schema."""

from collections.abc import Callable
from typing import assert_never

from msgspec import Struct

from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
from winze_engine.model.settings import settings_of
from winze_engine.model.sources.sources import (
    DbtSource,
    InTable,
    OurEntity,
    Source,
    TheirModel,
    source_named,
)
from winze_engine.model.steps.steps import step
from winze_engine.syntax.declarations import origin_link
from winze_engine.syntax.specs.shared import StoredSpec
from winze_engine.syntax.specs.sources import SourceSpec
from winze_selectors import SUFFIXES, Helper, Relation

# The helper tables that are stored beside their entity.
_BESIDE: tuple[Helper, ...] = ("staged", "reject")


class Location(Struct, frozen=True):
    # None for the one that the tool is connected to.
    database: str | None
    schema: str
    table: str

    def __str__(self) -> str:
        return self.spelled(str)

    def spelled(self, identifier: Callable[[str], str]) -> str:
        return ".".join(map(identifier, filter(None, (self.database, self.schema, self.table))))

    def may_be(self, other: "Location") -> bool:
        """Case does not tell tables apart everywhere, and one database may be the tool's own."""
        ours, theirs = (str(Location(None, at.schema, at.table)).casefold() for at in (self, other))
        databases = {at.database.casefold() for at in (self, other) if at.database}
        return ours == theirs and len(databases) < 2


def location_of(index: Index, relation: Relation) -> Location:
    """For a source, only if it is a table of its own: see `Origin`."""
    settings = settings_of(index)
    database, schema = settings.database, getattr(settings.schemas, relation.layer)
    if relation.is_source:
        origin = source_named(index, relation.owner).origin
        assert isinstance(origin, InTable)
        return Location(origin.database or database, origin.schema or schema, origin.table)
    if relation.layer == "archive" or relation.role == "selfcheck":
        return Location(database, schema, relation.name)
    owner = relation.owner.partition(".")[0]
    own_schema, own_table = _asked_for(index, _KINDS.get(relation.role, "entity"), owner)
    table = own_table or relation.name
    if own_table and relation.is_helper:
        table += relation.name.removeprefix(owner)
    return Location(database, own_schema or schema, table)


_KINDS = {"mart": "mart", "calendar": "date_dimension"}


@query
def _asked_for(index: Index, kind: str, name: str) -> tuple[str | None, str | None]:
    """Apart, so that other edits to a declaration leave alone all that only names its table."""
    if kind == "mart" and (grouped := index.spec("rollup", name)):
        whole = index.spec("mart", grouped.of)
        return whole and whole.schema, None
    spec = index.spec(kind, name)
    return (spec.schema, spec.table) if isinstance(spec, StoredSpec) else (None, None)


def stored_at(index: Index, location: Location) -> list[Relation]:
    """Every table that the model builds or reads which may be stored there."""
    table = location.table.casefold()
    candidates = [
        relation for key in index.linked("stored", table) for relation in _relations(index, key)
    ]
    for kind, name in index.linked("readers", table):
        if kind == "mapping":
            candidates.append(Relation.source(name.partition(".")[2]))
        elif wired := step(index, name):
            candidates += [read for read in wired.inputs.values() if read.is_source]
    for role in _BESIDE:
        if table.endswith(SUFFIXES[role]):
            owners = index.linked("stored", table.removesuffix(SUFFIXES[role]))
            built = (r for key in owners for r in _relations(index, key) if r.role == "entity")
            candidates += [Relation.helper(relation.owner, role) for relation in built]
    return [
        relation
        for relation in sorted(set(candidates))
        if has_location(index, relation) and location_of(index, relation).may_be(location)
    ]


def same_table(index: Index, source: str) -> set[str]:
    """The sources that read what this one does. Their names come and go case-folded."""
    name = next((declared for _, declared in index.linked("source", source)), source)
    if isinstance(source_named(index, name).origin, InTable):
        stored = stored_at(index, location_of(index, Relation.source(name)))
        twins = [relation.owner for relation in stored if relation.is_source]
    else:
        link = origin_link(index.specs("source", name)[0])
        twins = [twin for _, twin in index.linked(*link)] if link else []
    return {source, *(twin.casefold() for twin in twins)}


def helper_named(index: Index, name: str) -> list[Relation]:
    """The staged table or reject table that a tool calls so, if there is one."""
    owners = {role: name.removesuffix(SUFFIXES[role]) for role in _BESIDE}
    return [
        Relation.helper(owner, role)
        for role, owner in owners.items()
        if owner != name and index.linked("relation", owner.casefold())
    ]


def sources_of_entity(index: Index, name: str) -> list[str]:
    """Those that stand for it."""
    link = origin_link(SourceSpec(entity=name))
    return [source for _, source in index.linked(*link)] if link else []


def has_location(index: Index, relation: Relation) -> bool:
    return not relation.is_source or isinstance(source_named(index, relation.owner).origin, InTable)


def _relations(index: Index, key: Key) -> list[Relation]:
    kind, name = key
    if kind == "step":
        wired = step(index, name)
        return [Relation.entity(output.name) for output in wired.outputs.values()] if wired else []
    makers = {
        "source": Relation.source,
        "entity": Relation.entity,
        "mart": Relation.mart,
        "rollup": Relation.mart,
        "date_dimension": Relation.calendar,
    }
    return [makers[kind](name)]


def whereabouts(index: Index, declared: Source) -> str:
    """Where a source's rows are, in words that tell any two places apart."""
    match declared.origin:
        case InTable():
            return str(location_of(index, Relation.source(declared.name)))
        case DbtSource(name, table):
            return f"the dbt source {name}.{table}"
        case TheirModel(parts, package):
            model = f"the model {'.'.join(parts)}"
            return f"{model} of {package}" if package else model
        case OurEntity(name):
            return f"the entity {name}"
    assert_never(declared.origin)
