"""What a change breaks in the team's own SQL, and what that SQL no longer gives the model.

Both versions are held against the present projects, so SQL that has followed a change is not named.
"""

from collections.abc import Iterator

from winze_engine.diagnostics import OUTSIDE, Place, listed
from winze_engine.incremental.index import Index
from winze_engine.model.built_tables import built_table
from winze_engine.model.handwritten.identities import projects_of
from winze_engine.model.handwritten.joined import Joined, joined
from winze_engine.model.handwritten.tables import Table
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
    for table, difference in (*_broken_readers(versions, old), *_dropped(versions.new, new)):
        assert table.node
        found.setdefault(table.node.ref.table_name, (table, []))[1].append(difference)
    changes = [
        Change("table", name, tuple(differences), Place(OUTSIDE, table.node.file), False)
        for name, (table, differences) in sorted(found.items())
        if table.node
    ]
    return [*changes, *_unchecked(versions.new, others)]


def _broken_readers(versions: Versions, old: Joined | None) -> Iterator[tuple[Table, Difference]]:
    """A column that `*` passes on has the same fate in the reader, so its readers break too."""
    if old is None:
        return
    built = (table for table in old.tables.values() if table.own and table.own.is_built)
    waiting = [(table, _fates(versions, table.selector)) for table in built]
    seen: set[tuple[str, str]] = set()
    while waiting:
        table, fates = waiting.pop(0)
        for reader in (old.tables[name] for name in table.may_be_read_by) if fates else ():
            trace, node = old.shape(reader.selector).trace, reader.node
            if trace is None or (table.selector, reader.selector) in seen:
                continue
            seen.add((table.selector, reader.selector))
            passed = {
                key: fate for key, fate in fates.items() if (table.selector, key) in trace.passed
            }
            waiting.append((reader, passed))
            for key, fate in fates.items() if node else ():
                assert node
                column = column_of(table.selector, old.columns(table.selector).get(key, key))
                if trace.coarse:
                    detail = f"`{node.file}` may read `{column}`, which {fate} ({trace.coarse})"
                elif (table.selector, key) in trace.named or key in passed:
                    detail = f"`{node.file}` reads `{column}`, which {fate}"
                else:
                    continue
                yield reader, Difference("breaking", detail, (), (reader.selector,))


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


def _dropped(index: Index, projects: Joined | None) -> Iterator[tuple[Table, Difference]]:
    """A catalog may be older than the table, so only a model's SQL can show that."""
    for table in projects.tables.values() if projects else ():
        assert projects
        if not table.own or table.own.is_built:
            continue
        origin = projects.tables[table.copy_of] if table.copy_of else table
        trace, source = projects.shape(origin.selector).trace, parse_ref(table.selector).table
        if origin.node is None or trace is None or trace.coarse:
            continue
        shape = projects.shape(origin.selector)
        left_out = trace.rest.but if trace.rest else frozenset()
        gone = [
            name
            for name in _needed(index, source, table.own.columns)
            if name.casefold() not in shape.columns
            if trace.rest is None or name.casefold() in left_out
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
