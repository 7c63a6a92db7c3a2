"""Columns that a team's SQL reads and that are certainly not there, so that it cannot run."""

import re
from collections.abc import Callable, Iterable

from winze_engine.model.handwritten.joined import Joined
from winze_engine.model.handwritten.tables import Table

# What a database gives any table or query, and sqlglot takes for a column.
_BUILT_IN = re.compile(
    r"_.*|.*\$.*|(current|session|system)_\w+|rowid|rownum|ctid|tableoid|[cx](min|max)|user|sysdate"
)


def lacked_by(projects: Joined, selector: str) -> str | None:
    """A catalog may be older than its table, so only SQL and the model can show it."""
    trace = projects.shape(selector).trace
    if trace is None or trace.lacks is None or _BUILT_IN.fullmatch(trace.lacks):
        return None

    def starred(table: Table) -> Iterable[str]:
        its_trace = projects.shape(table.selector).trace
        return (parent for parent, _ in its_trace.passed) if its_trace else ()

    telling = reached(projects, projects.tables[selector].may_read, starred)
    return trace.lacks if all(_tells_its_columns(projects, t) for t in telling) else None


def _tells_its_columns(projects: Joined, table: Table) -> bool:
    if table.own and table.own.is_built:
        return True
    trace = projects.shape(table.selector).trace
    # An unnested struct gives columns that the SQL does not name.
    return bool(trace and trace.lists_all_columns and all(o.through != "each" for o in trace.rows))


def reached(
    projects: Joined, starts: Iterable[str], step: Callable[[Table], Iterable[str]]
) -> list[Table]:
    found, waiting = dict[str, Table](), list(starts)
    while waiting:
        if (selector := waiting.pop()) in projects.tables and selector not in found:
            found[selector] = projects.tables[selector]
            waiting += step(found[selector])
    return list(found.values())
