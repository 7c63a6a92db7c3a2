"""The team's projects joined to the model: each table's columns, and what its SQL makes of them."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from winze_engine.cancelling import milestone
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.handwritten.identities import Identities, identities, projects_of
from winze_engine.model.handwritten.tables import Table, tables_of
from winze_engine.model.handwritten.traces import WHOLE, Given, Origin, Rest, Trace, Unclear
from winze_engine.syntax.projects.nodes import Project

_LONGEST_SQL = 1_000_000


class Shape(Struct, frozen=True):
    # Each spelling by its lower case.
    columns: dict[str, str] = {}
    has_all_columns: bool = False
    # None for a table that is made from no other here.
    trace: Trace | None = None


class Joined:
    """A function of its arguments, worked out table by table as each is first asked about."""

    def __init__(self, projects: tuple[Project, ...], same: Identities) -> None:
        self.tables, self.names = tables_of(projects, same)
        self._shapes: dict[str, Shape] = {}
        self._wanted: dict[str, dict[str, str]] = {}

    def shape(self, selector: str) -> Shape:
        """Parents first, and without recursion, since a chain of models has no limit."""
        waiting, entered = [selector], set()
        while selector not in self._shapes:
            milestone()
            table = self.tables[waiting[-1]]
            entered.add(table.selector)
            lacking = [s for s in table.may_read if s not in self._shapes and s not in entered]
            if lacking:
                waiting += lacking
            elif waiting.pop() not in self._shapes:
                self._shapes[table.selector] = self._shape_of(table)
        return self._shapes[selector]

    def columns(self, selector: str) -> dict[str, str]:
        """Where nothing lists them all, also those that its readers name."""
        columns, but = dict(self.shape(selector).columns), set[str]()
        while not (shape := self.shape(selector)).has_all_columns:
            if not (shape.trace and shape.trace.rest and shape.trace.rest.table in self.tables):
                named = self._named_by_readers(selector).items()
                return columns | {k: name for k, name in named if k not in but and k not in columns}
            selector = shape.trace.rest.table
            but |= shape.trace.rest.but
        return columns

    def why_coarse(self, selector: str) -> str:
        """Empty unless it depends on whole tables."""
        trace = self.shape(selector).trace
        if trace is None or trace.coarse:
            return (trace and trace.coarse) or ""
        unread = [parent for parent in self.tables[selector].parents if parent not in trace.tables]
        return f"it depends on `{unread[0]}`, which its SQL does not read" if unread else ""

    def _shape_of(self, table: Table) -> Shape:
        node, own = table.node, table.own
        if own and own.is_built:
            return Shape(_by_key(own.columns), True)
        trace, names = self._trace(table), list(node.columns) if node else []
        has_all_columns = bool(node and node.has_all_columns)
        if trace:
            if trace.lists_all_columns:
                names, has_all_columns = [], True
            names = [*trace.columns, *names]
        names += node.version_columns if node else ()
        columns = _by_key(tuple(names))
        # winze's spelling of a column is the one that its edges have.
        spelled = _by_key(own.columns) if own else {}
        columns = {key: spelled.get(key, name) for key, name in columns.items()}
        return Shape(columns, has_all_columns, trace)

    def _trace(self, table: Table) -> Trace | None:
        node = table.node
        if table.copy_of:
            return self._copy(table.copy_of)
        if node is None or node.is_end or not (node.sql or node.why_no_sql or table.parents):
            return None
        if node.sql is None:
            return Trace(coarse=node.why_no_sql or "it has no SQL")
        itself = Given(table.selector, tuple(table.places), None, (), False)
        return _trace_of(node.sql, table.dialect, (itself, *map(self._given, table.may_read)))

    def _copy(self, selector: str) -> Trace:
        shape = self._shapes.get(selector, Shape())
        columns = {n: frozenset([Origin(selector, key)]) for key, n in shape.columns.items()}
        rest = None if shape.has_all_columns else Rest(selector)
        passed = frozenset((selector, key) for key in shape.columns)
        return Trace(columns, rest is None, rest, passed=passed, tables=frozenset([selector]))

    def _given(self, selector: str) -> Given:
        """One that has no shape yet only seems to be read, by a table that it reads itself."""
        table, shape = self.tables[selector], self._shapes.get(selector, Shape())
        cte = table.node.cte if table.node and table.node.sql else None
        columns = tuple(shape.columns.values())
        return Given(selector, tuple(table.places), cte, columns, shape.has_all_columns)

    def _named_by_readers(self, selector: str) -> dict[str, str]:
        if selector not in self._wanted:
            self._wanted[selector] = _by_key(tuple(self._names_below(selector)))
        return self._wanted[selector]

    def _names_below(self, selector: str) -> Iterator[str]:
        """A reader that takes the rest of its columns passes on what is asked of it."""
        waiting, seen = [(selector, frozenset[str]())], {selector}
        while waiting:
            current, explained = waiting.pop()
            table = self.tables[current]
            names = [
                *(table.own.columns if table.own else ()),
                *self.shape(current).columns.values(),
            ]
            for reader in table.may_be_read_by:
                trace = self.shape(reader).trace or Trace()
                names += sorted(column for of, column in trace.named if of == current)
                if trace.rest and trace.rest.table == current and reader not in seen:
                    own = {
                        name.casefold()
                        for name in (*trace.columns, *_versions(self.tables[reader]))
                    }
                    waiting.append((reader, explained.union(own, trace.rest.but)))
                    seen.add(reader)
            yield from (
                name for name in names if name.casefold() not in explained and name != WHOLE
            )


@lru_cache(maxsize=1 << 16)
def _trace_of(sql: str, dialect: str | None, given: tuple[Given, ...]) -> Trace:
    """Kept by the hash of its arguments, so a new manifest costs only what changed."""
    from winze_engine.model.handwritten.tracing import trace

    if len(sql) > _LONGEST_SQL:
        return Trace(coarse=f"its SQL has more than {_LONGEST_SQL:,} characters")
    try:
        return trace(sql, dialect, given)
    except Unclear as unclear:
        return Trace(coarse=str(unclear))
    except RecursionError:
        return Trace(coarse="its SQL is nested too deeply")


def _versions(table: Table) -> tuple[str, ...]:
    return table.node.version_columns if table.node else ()


def _by_key(names: tuple[str, ...]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for name in names:
        columns.setdefault(name.casefold(), name)
    return columns


@query
def joined(index: Index) -> Joined | None:
    """It is made anew only when a project changes, or a winze table that one of them reads."""
    projects = projects_of(index).read
    return Joined(projects, identities(index)) if projects else None
