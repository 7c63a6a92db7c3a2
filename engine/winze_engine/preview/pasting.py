"""An entity's or a mart's query as one statement for a console, with no tool in between."""

from msgspec import structs

from winze_engine.diagnostics import BadRequest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.dependencies import behind_source, declaration_of
from winze_engine.model.handwritten.identities import identities, projects_of
from winze_engine.model.locations import Location, has_location, whereabouts
from winze_engine.model.pipelines import pipeline
from winze_engine.model.sources.sources import TheirModel, source_named
from winze_engine.model.steps.steps import writer_of
from winze_engine.preview.questions import object_named
from winze_engine.sql.asking.warehouse import Warehouse
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.lowering import tables_of
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.tables import Table
from winze_selectors import Relation

_UNCHECKED = "No check runs here, so this may give rows that a run would refuse to publish."
_FIRST_BUILD = "`{}` is built from what its sources hold now, without its archive."


def pasted_sql(index: Index, dialect: Dialect, selector: str) -> str:
    """Only for a model without errors. What a reader should know is in comments above it."""
    kind, name = object_named(index, selector, ("entity", "mart", "rollup"))
    if kind == "entity":
        return _Statement(index, dialect).of_entity(name)
    [table] = tables_of((kind, name), Console(index, dialect))
    assert table.query
    return _with_notes([_UNCHECKED] if table.guards else [], table.query)


class Console(Warehouse):
    keeps_history = False
    is_deployed = False

    def __init__(self, index: Index, dialect: Dialect) -> None:
        self.run_time = dialect.zoned_to_utc.format("CURRENT_TIMESTAMP")
        super().__init__(index, dialect)

    def spell(self, relation: Relation) -> str:
        if has_location(self.index, relation):
            return super().spell(relation)
        return _their_table(self.index, relation).spelled(self.id)


class _Statement(Console):
    """Each entity on the way from the sources is a stage, so none has to be built first."""

    def __init__(self, index: Index, dialect: Dialect) -> None:
        super().__init__(index, dialect)
        self._stages: dict[Relation, Stage] = {}
        self._tables: dict[Relation, Table] = {}
        self._notes = [_UNCHECKED]

    def spell(self, relation: Relation) -> str:
        if relation.is_source:
            return super().spell(relation)
        if self._is_python(relation):
            return super().spell(Relation.entity(relation.owner))
        return self.working(names.WORKING_PREFIX + relation.name)

    def of_entity(self, name: str) -> str:
        relation = Relation.entity(name)
        if self._is_python(relation):
            raise BadRequest(f"`{name}` comes from a Python step, so it has no query")
        published = self._query(relation)
        last = Stage("", "The rows that are published.", [published.sql])
        return _with_notes(self._notes, Query([*self._stages.values(), last], reads=()))

    def _query(self, relation: Relation) -> Query:
        """After the stages of all that it reads."""
        if relation not in self._tables:
            self._lower(relation.owner)
        query = self._tables[relation].query
        assert query
        for read in (behind_source(self.index, read) for read in query.reads):
            if not (read.is_source or read in self._stages or self._is_python(read)):
                sql = self._query(read).sql
                self._stages[read] = Stage(self.spell(read), f"In place of {read}.", [sql])
        return query

    def _lower(self, entity: str) -> None:
        tables = tables_of(declaration_of(self.index, entity), self)
        self._tables |= {table.relation: table for table in tables}
        built = pipeline(self.index, entity)
        if built and built.entity.is_incremental:
            self._notes.append(_FIRST_BUILD.format(entity))

    def _is_python(self, relation: Relation) -> bool:
        writer = writer_of(self.index, relation.owner)
        return writer is not None and writer.query is None


def _with_notes(notes: list[str], query: Query) -> str:
    return "".join(f"-- Note: {note}\n" for note in notes) + query.sql


def _their_table(index: Index, source: Relation) -> Location:
    """Only the team's own project knows where a `ref` or a dbt source is stored."""
    selectors = identities(index).selectors
    for node in (node for project in projects_of(index).read for node in project.nodes.values()):
        if node.stored and source.selector in selectors.get(node.id, ()):
            return Location(*structs.astuple(node.stored))
    declared = source_named(index, source.owner)
    if isinstance(declared.origin, TheirModel) and len(parts := declared.origin.parts) > 1:
        return Location(parts[-3] if parts[2:] else None, parts[-2], parts[-1])
    raise BadRequest(
        f"the source `{source.owner}` is {whereabouts(index, declared)}, whose table is not known: "
        "give your project as `dbt` or `sqlmesh` in winze.yaml"
    )
