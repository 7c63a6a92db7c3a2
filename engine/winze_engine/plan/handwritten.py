"""What a change breaks in the team's own SQL, and what that SQL no longer gives the model.

Both versions are held against the present projects, so SQL that has followed a change is not named.
"""

import re
from collections.abc import Iterator

from winze_engine.diagnostics import OUTSIDE, Place, listed
from winze_engine.incremental.index import Index
from winze_engine.model.built_tables import built_table
from winze_engine.model.handwritten.identities import projects_of
from winze_engine.model.handwritten.joined import Joined, joined
from winze_engine.model.handwritten.lacking import lacked_by, reached
from winze_engine.model.handwritten.tables import Table
from winze_engine.model.handwritten.traces import Trace
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.sources import source_named
from winze_engine.model.values.types import parse_type
from winze_engine.plan.changes import Change
from winze_engine.plan.differences import Difference, Versions
from winze_engine.sql.entities.ingestion import former_columns
from winze_engine.syntax.documents import SETTINGS_FILE
from winze_selectors import Relation, column_of, parse_ref

# By a column's lower case, what becomes of it.
Fates = dict[str, str]


def handwritten_changes(versions: Versions, others: list[Change]) -> list[Change]:
    old, new = joined(versions.old), joined(versions.new)
    found: dict[str, tuple[Table, list[Difference]]] = {}
    if new:
        old = old or new
        built = (s for s, table in old.tables.items() if table.own and table.own.is_built)
        fates = {selector: of for selector in built if (of := _fates(versions, selector))}
        broken = [*_broken_readers(fates, old, new), *_dropped(versions.new, new)]
        told = {table.selector for table, _ in broken}
        broken += (pair for pair in _unable_to_run(fates, new) if pair[0].selector not in told)
        for table, difference in broken:
            assert table.node
            found.setdefault(table.node.ref.table_name, (table, []))[1].append(difference)
    changes = [
        Change("table", name, tuple(differences), Place(OUTSIDE, table.node.file), False)
        for name, (table, differences) in sorted(found.items())
        if table.node
    ]
    return [*changes, *_unchecked(versions.new, others)]


def _broken_readers(
    changed: dict[str, Fates], old: Joined, new: Joined
) -> Iterator[tuple[Table, Difference]]:
    """A column that `*` passes on has the same fate in the reader, so its readers break too."""
    waiting = list(changed.items())
    told: set[tuple[str, str, str]] = set()
    while waiting:
        table, fates = waiting.pop(0)
        for reader in (old.tables[s] for s in old.tables[table].may_be_read_by if fates):
            trace, here = _clearest(reader.selector, old, new), reader.selector
            if trace is None:
                continue
            news = {key: fate for key, fate in fates.items() if (table, here, key) not in told}
            told.update((table, here, key) for key in news)
            passed = {key: fate for key, fate in news.items() if (table, key) in trace.passed}
            waiting.append((here, passed))
            for key, fate in news.items():
                if reader.node and _is_hurt(reader, trace, (table, key), new):
                    column = column_of(table, old.columns(table).get(key, key))
                    verb, why = (
                        ("may read", f" ({trace.coarse})") if trace.coarse else ("reads", "")
                    )
                    detail = f"`{reader.node.file}` {verb} `{column}`, which {fate}{why}"
                    yield reader, Difference("breaking", detail, (), (here,))


def _is_hurt(reader: Table, trace: Trace, column: tuple[str, str], new: Joined) -> bool:
    node = reader.node
    assert node
    if trace.coarse:
        word = rf"(?<!\w){re.escape(column[1])}(?!\w)"
        return trace.may_read_any or bool(re.search(word, (node.sql or "").casefold()))
    if column in trace.named:
        return True
    if reader.selector not in new.tables:
        return False
    # `*` follows a change by itself, unless a union, old rows or a dashboard want the old column.
    later = new.shape(reader.selector).trace
    if later and later.coarse and not later.lacks:
        return True
    ends = (new.tables[s].node for s in new.tables[reader.selector].may_be_read_by)
    is_shown = any(end and end.kind == "exposure" for end in ends)
    return column in trace.passed and (node.keeps_rows or is_shown)


def _unable_to_run(changed: dict[str, Fates], new: Joined) -> Iterator[tuple[Table, Difference]]:
    """Below a change, where only some of the SQL has followed it, and above a source."""
    sources = (s for s, table in new.tables.items() if table.own and not table.own.is_built)
    below = reached(new, changed, lambda table: table.may_be_read_by)
    above = reached(new, sources, lambda table: table.may_read)
    for selector, table in {table.selector: table for table in (*below, *above)}.items():
        if table.node and not table.node.is_generated and (column := lacked_by(new, selector)):
            detail = f"`{table.node.file}` reads `{column}`, which none of its tables has"
            yield table, Difference("breaking", detail, (), (selector,))


def _clearest(selector: str, old: Joined, new: Joined) -> Trace | None:
    """SQL that already reads a new column makes no sense against the old model."""
    trace = old.shape(selector).trace
    if trace and trace.coarse and selector in new.tables:
        later = new.shape(selector).trace
        return later if later and not later.coarse else trace
    return trace


def _fates(versions: Versions, selector: str) -> Fates:
    ref = parse_ref(selector)
    old, new = built_table(versions.old, ref), built_table(versions.new, ref)
    now = {name.casefold(): column for name, column in new.columns.items()} if new else {}
    renames = versions.renames(ref.table) if Relation.of(ref) == Relation.entity(ref.table) else {}
    fates = {}
    for name, column in old.columns.items() if old else ():
        key = name.casefold()
        if key not in now:
            fates[key] = f"is now `{renames[name]}`" if name in renames else "is gone"
        elif not _holds(now[key].type, column.type):
            fates[key] = f"changes from {column.type} to {now[key].type}"
    return fates


def _holds(new: str | None, old: str | None) -> bool:
    now, was = parse_type(new or ""), parse_type(old or "")
    return now.holds(was) if now and was else new == old


def _dropped(index: Index, projects: Joined) -> Iterator[tuple[Table, Difference]]:
    """A catalog may be older than the table, so only a model's SQL can show that."""
    for table in projects.tables.values():
        if not table.own or table.own.is_built:
            continue
        origin = projects.tables[table.copy_of] if table.copy_of else table
        trace, source = projects.shape(origin.selector).trace, parse_ref(table.selector).table
        if origin.node is None or trace is None:
            continue
        shape = projects.shape(origin.selector)
        left_out = trace.rest.but if trace.rest else frozenset()
        gone = [
            name
            for name in _needed(index, source, table.own.columns)
            if name.casefold() not in shape.columns
            if trace.lists_all_columns or name.casefold() in left_out
        ]
        if gone:
            detail = f"`{origin.node.file}` lacks {listed(gone)}, which the source `{source}` needs"
            moves = tuple(column_of(table.selector, name) for name in gone)
            yield origin, Difference("breaking", detail, (), moves)


def _needed(index: Index, source: str, columns: tuple[str, ...]) -> list[str]:
    """Not those that the loader may leave out, or that only older rows had."""
    readers = mapping.linked(index, "readers", source.casefold())
    former = {column for reader in readers for column in former_columns(reader)}
    return [c for c in columns if c not in former and c not in source_named(index, source).optional]


def _unchecked(index: Index, others: list[Change]) -> Iterator[Change]:
    """Without the project, nothing shows that a new name is safe."""
    renames = any(
        one.severity == "rename" and one.concerns for c in others for one in c.differences
    )
    for lacking in projects_of(index).shortcomings if renames else ():
        if lacking.is_total:
            detail = f"a renamed column may be read there, but {lacking.message}: {lacking.help}"
            place = Place("settings", SETTINGS_FILE, lacking.setting)
            yield Change(
                "project", lacking.setting[0], (Difference("breaking", detail),), place, False
            )
