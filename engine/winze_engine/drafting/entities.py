"""A first entity and mapping for a table, and one more for each list of objects in it."""

from collections.abc import Callable, Sequence

from msgspec import structs

from winze_engine.diagnostics import BadRequest
from winze_engine.drafting import names
from winze_engine.drafting.columns import Column, columns_of, loader_of
from winze_engine.drafting.documents import (
    Entry,
    comment,
    each_line,
    entity_lines,
    listed,
    mapping_lines,
    scalar,
)
from winze_engine.drafting.keys import Key, likely_key, own_ids
from winze_engine.drafting.tables import Table
from winze_engine.model.names import ROW_ID
from winze_engine.model.sources.formulas import MAX_HASHED
from winze_engine.model.sources.loaders import LOADERS
from winze_engine.model.values.types import INT, STRING

_PRIVATE = "This looks personal. If it is, add `classification: pii`."
_FIVETRAN_ID = "_fivetran_id"
_WHICH_KEY = "Which columns identify a row?"


class EntityDrafts:
    """`claim` gives a name like the one asked for that no other entity has."""

    def __init__(self, table: Table, source: str, name: str, claim: Callable[[str], str]) -> None:
        self._table, self._source, self._name = table, source, name
        self.documents: list[list[str]] = []
        self.entities: list[str] = []
        columns, self.notes = columns_of(table)
        lists = [column for column in columns if column.path in table.lists]
        plain = [column for column in columns if column not in lists]
        if not columns:
            raise BadRequest(f"`{table.name}` has no column that can be mapped")
        self._key = likely_key(table, plain)
        self._key_entries: list[Entry] = []
        self._entries = {column: _entry(column) for column in plain}
        if plain:
            self._add_parent(plain)
        for column in lists:
            is_all = not plain and len(lists) == 1
            self._add_elements(column, name if is_all else claim(f"{name}_{column.field}"))

    def _add_parent(self, columns: list[Column]) -> None:
        key, name = self._key, self._name
        if key:
            self._key_entries, doubt = [self._entries[c] for c in key.columns], _doubt(key)
        else:
            entry, doubt = _stand_in_key(self._table, columns)
            self._key_entries = [entry]
        passed_over = own_ids(self._table, columns)[:1]
        if passed_over and self._table.is_key and not (key and passed_over[0] in key.columns):
            why = f"`{passed_over[0].field}` is not known to tell all the rows apart."
            doubt = doubt and f"{why} {doubt}"
        others = [entry for entry in self._entries.values() if entry not in self._key_entries]
        about = [comment(doubt)] if doubt else []
        grain = f"one row for each row of {self._source}"
        self._add(name, grain, self._key_entries, others, about, key.latest_by if key else None)
        fields = " and ".join(f"`{entry.field}`" for entry in self._key_entries)
        self.notes.append(f"`{name}` has the key {fields}. {doubt or ''}".strip())

    def _add_elements(self, held: Column, name: str) -> None:
        table, alias = self._table.lists[held.path], names.singular(held.field)
        columns, notes = columns_of(table, alias)
        entries, own = {column: _entry(column) for column in columns}, likely_key(table, columns)
        taken = {entry.field for entry in entries.values()}

        def beside(entry: Entry, stem: str) -> Entry:
            field = names.free_name(stem, taken.__contains__)
            taken.add(field)
            remarks = [remark for remark in entry.remarks if remark == _PRIVATE]
            return structs.replace(entry, field=field, remarks=remarks)

        selection = [each_line(alias, held.written)]
        others, relationship = list(entries.values()), []
        has_parent = self._key and (self._key.is_good or self._key.latest_by)
        if own and own.is_good and not has_parent:
            key, latest_by = [entries[column] for column in own.columns], None
        else:
            prefix = names.singular(self._name).rpartition("_")[2]
            parent = [
                beside(e, e.field if "_" in e.field else f"{prefix}_{e.field}")
                for e in self._key_entries
            ]
            position = Entry("", INT, [f"position_of: {scalar(alias)}"])
            key = [*parent, beside(position, f"{alias}_no")]
            latest_by = self._key.latest_by if self._key else None
            relationship = self._relationship(name, parent)
            if latest_by:
                selection.append(f"per: {listed(entry.field for entry in parent)}")
                order = [beside(e, e.field) for e in self._entries.values() if e.field == latest_by]
                latest_by, others = order[0].field if order else latest_by, [*order, *others]
        others = [entry for entry in others if entry not in key]
        grain = f"one row for each of the {held.field} of {self._source}"
        self._add(name, grain, key, others, [], latest_by, selection, relationship)
        self.notes += [*notes, f"`{name}` has a row for each element of `{held.written}`"]

    def _relationship(self, child: str, parent: Sequence[Entry]) -> list[str]:
        pairs = zip(parent, self._key_entries, strict=True)
        via = ", ".join(f"{scalar(ours.field)}: {scalar(theirs.field)}" for ours, theirs in pairs)
        ends = f"from: {scalar(child)}, to: {scalar(self._name)}"
        described = f"{{name: {child}_parent, {ends}, via: {{{via}}}, cardinality: many_to_one}}"
        return ["relationships:", f"  - {described}"] if parent else []

    def _add(
        self,
        name: str,
        grain: str,
        key: Sequence[Entry],
        others: Sequence[Entry],
        about_key: Sequence[str],
        latest_by: str | None,
        selection: Sequence[str] = (),
        relationship: Sequence[str] = (),
    ) -> None:
        if latest_by:
            about_key = [*about_key, f"dedupe: {{keep: latest_by, field: {latest_by}}}"]
        self.entities.append(name)
        self.documents.append([*entity_lines(name, grain, key, others, about_key), *relationship])
        of_key, of_others = ([entry.mapping for entry in entries] for entries in (key, others))
        self.documents.append(mapping_lines(self._source, name, of_key, of_others, *selection))
        for entry in (*key, *others):
            self.notes += [f"`{name}.{entry.field}`: {remark}" for remark in entry.remarks]


def _entry(column: Column) -> Entry:
    remarks = [column.guess.question] if column.guess.question else []
    if column.is_private:
        remarks.append(_PRIVATE)
    return Entry(column.field, column.guess.type, column.reading(), remarks)


def _doubt(key: Key) -> str | None:
    if key.latest_by:
        return "It is repeated in the sample, so only its latest row is kept. Is that right?"
    if key.is_good:
        return None
    return f"There is no good key: this one only tells the sample's rows apart. {_WHICH_KEY}"


def _stand_in_key(table: Table, columns: list[Column]) -> tuple[Entry, str]:
    """For a table in which no few columns tell the rows apart."""
    field = names.free_name("row_key", {column.field for column in columns}.__contains__)
    paths = [column.path for column in columns if column.guess.type.kind != "variant"][:MAX_HASHED]
    loader = loader_of(table)
    own_id = _FIVETRAN_ID if loader == "fivetran" else loader and LOADERS[loader].row_id
    marks = [path for path in table.columns if path.column.lower() == own_id]
    # Unless they have been seen to differ, rows may be alike in all but a loader's id.
    are_distinct = bool(paths and table.differ and table.differ(paths))
    if marks and not are_distinct:
        doubt = "There is no good key, so this is a hash of the id that the loader gives a row."
        return Entry(field, STRING, [f"hash: {listed(map(str, marks))}"]), f"{doubt} {_WHICH_KEY}"
    if not paths and table.source:
        paths = [column.path for column in columns][:MAX_HASHED]
    elif not paths or (table.differ and not are_distinct):
        if paths and (loader or table.source):
            doubt = "There is no key: whole rows repeat, which stops a run. Add an id in a view."
            return Entry(field, STRING, [f"hash: {listed(map(str, paths))}"]), doubt
        doubt = f"There is no good key, and rows repeat, so a loader must add {ROW_ID}."
        return Entry(field, STRING, [f"from: $.{ROW_ID}"]), f"{doubt} {_WHICH_KEY}"
    doubt = "There is no good key, so this is a hash of the row, which changes when that does."
    return Entry(field, STRING, [f"hash: {listed(map(str, paths))}"]), f"{doubt} {_WHICH_KEY}"
