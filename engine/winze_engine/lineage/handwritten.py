"""The edges of the team's own SQL. A table's are made when a query first comes near it."""

from collections.abc import Iterable, Iterator

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.lineage.edge import Edge, Flow, Influence, numbered
from winze_engine.model.handwritten.joined import Joined, joined
from winze_engine.model.handwritten.tables import Table
from winze_engine.model.handwritten.traces import WHOLE, Origin, Trace
from winze_selectors import column_of, table_of

# Before a table's selector, it names which rows the table has, as opposed to what is in them.
ROWS_OF = "rows of "

Uses = dict[str, list[tuple[Edge, int]]]


class HandwrittenEdges:
    def __init__(self, projects: Joined) -> None:
        self.projects = projects
        self._made: dict[str, dict[str, list[Edge]]] = {}
        self._uses: dict[str, Uses] = {}
        self._columns: dict[str, dict[str, str]] = {}

    def is_end(self, selector: str) -> bool:
        table = self.projects.tables.get(selector)
        return bool(table and table.node and table.node.is_end)

    def into(self, selector: str) -> Iterable[Edge]:
        table = table_of(selector)
        return self._edges_of(table).get(selector, ()) if table in self.projects.tables else ()

    def out_of(self, selector: str) -> Iterable[tuple[Edge, int]]:
        table = table_of(selector.removeprefix(ROWS_OF))
        if table not in self.projects.tables:
            return ()
        if table not in self._uses:
            uses: Uses = {}
            for reader in self.projects.tables[table].may_be_read_by:
                for edge in (edge for edges in self._edges_of(reader).values() for edge in edges):
                    prefix = ROWS_OF if edge.through == "rows" else ""
                    for position, source in enumerate(edge.sources):
                        if table_of(source) == table:
                            uses.setdefault(prefix + source, []).append((edge, position))
            self._uses[table] = uses
        return self._uses[table].get(selector, ())

    def _edges_of(self, selector: str) -> dict[str, list[Edge]]:
        """By their targets."""
        if selector not in self._made:
            table, made = self.projects.tables[selector], dict[str, list[Edge]]()
            for edge in numbered(_label(table), self._flows(table)):
                made.setdefault(edge.target, []).append(edge)
            self._made[selector] = made
        return self._made[selector]

    def _flows(self, table: Table) -> Iterator[Flow]:
        trace = self.projects.shape(table.selector).trace
        if table.node and table.node.is_end:
            yield from self._end_flows(table)
        elif trace and trace.coarse:
            yield Flow(table.selector, table.may_read, "coarse")
        elif trace:
            yield from self._traced_flows(table, trace)
            # Its SQL does not show how it depends on these, as when a macro has queried one.
            yield Flow(
                table.selector, (s for s in table.parents if s not in trace.tables), "coarse"
            )

    def _end_flows(self, table: Table) -> Iterator[Flow]:
        assert table.node
        reads = [(self.projects.names.get(read.parent, ""), read) for read in table.node.reads]
        for parent, read in reads:
            origin = Origin(parent, read.column.casefold())
            yield Flow(table.selector, self._sources([origin], table), read.through)
        for parent in table.parents:
            if all(parent != named for named, _ in reads):
                columns = [column_of(parent, name) for name in self._spellings(parent).values()]
                is_listed = columns and self.projects.shape(parent).has_all_columns
                yield Flow(table.selector, columns if is_listed else [*columns, parent])

    def _traced_flows(self, table: Table, trace: Trace) -> Iterator[Flow]:
        node, here = table.node, table.selector
        origins = {name.casefold(): made_from for name, made_from in trace.columns.items()}
        versions = {name.casefold() for name in node.version_columns} if node else set()
        if trace.rest:
            passed = (k for k in self._spellings(here) if k not in origins and k not in versions)
            origins |= {key: frozenset([Origin(trace.rest.table, key)]) for key in passed}
        # A change to a table's rows shows in all of its columns, which most edges start from.
        unseen = trace.tables - {origin.table for origin in trace.rows} - {here}
        for key, name in self._spellings(here).items():
            made_from = origins.get(key, frozenset())
            yield from self._by_influence(column_of(here, name), made_from, table)
            yield Flow(column_of(here, name), sorted(unseen - {o.table for o in made_from}), "rows")
        yield from self._by_influence(here, trace.rows, table)
        key_parts = (
            origin for part in (node.key if node else ()) for origin in origins.get(part, ())
        )
        yield Flow(here, self._sources(key_parts, table), "key")
        if versions:
            everything = (origin for made_from in origins.values() for origin in made_from)
            yield Flow(here, self._sources(everything, table), "version")

    def _by_influence(self, target: str, origins: Iterable[Origin], of: Table) -> Iterator[Flow]:
        grouped: dict[Influence | None, list[Origin]] = {}
        for origin in origins:
            grouped.setdefault(origin.through, []).append(origin)
        for influence in sorted(grouped, key=lambda influence: influence or ""):
            yield Flow(target, self._sources(grouped[influence], of), influence)

    def _sources(self, origins: Iterable[Origin], of: Table) -> list[str]:
        """An incremental model reads itself, and the graph lacks a table that nothing declares."""
        sources = set()
        for table, column, _ in origins:
            if table in self.projects.tables and table != of.selector:
                spellings = self._spellings(table)
                if column in spellings:
                    sources.add(column_of(table, spellings[column]))
                elif column == WHOLE:
                    sources.update([table, *(column_of(table, n) for n in spellings.values())])
        return sorted(sources)

    def _spellings(self, selector: str) -> dict[str, str]:
        if selector not in self._columns:
            self._columns[selector] = self.projects.columns(selector)
        return self._columns[selector]


def _label(table: Table) -> str:
    if table.node is None:
        return f"source/{table.selector.rpartition('.')[2]}"
    return table.node.ref.table_name.replace(".", "/", 1)


@query
def handwritten_edges(index: Index) -> HandwrittenEdges | None:
    projects = joined(index)
    return HandwrittenEdges(projects) if projects else None
