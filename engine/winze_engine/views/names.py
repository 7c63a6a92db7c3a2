"""Everything in the model that has a name, laid out for search."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct, structs

from winze_engine.cancelling import milestone
from winze_engine.diagnostics import Invalid
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.externals import folder_of, libraries
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.tables import known_table, named_tables
from winze_engine.views.objects import NAMED_KINDS, names_of
from winze_selectors import Named, Ref, Relation

NAMED = (*NAMED_KINDS, "manifest", "template")

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Group(Struct, frozen=True):
    """Names of one kind in one place, such as the metrics or a table's columns."""

    kind: str
    # The table of a column or field, and the schema of a table, as a table with no name.
    within: Ref | None
    names: tuple[str, ...]
    # Each name's words, run together.
    keys: tuple[str, ...]
    # All the keys, so that one look tells whether any of them holds a word.
    text: str
    # The words of its kind and place, each after a space.
    context: str

    def is_place(self, key: str) -> bool:
        """Whether that is how a selector of one of its names ends before the name."""
        within = self.within
        parts = [within.target, within.schema, within.table] if within else [self.kind]
        keys = ["".join(words_of(part)) for part in parts]
        return any(key == "".join(keys[start:]) for start in range(len(keys) + 1))

    def subject(self, name: str) -> Named | Ref:
        if self.within is None:
            return Named(self.kind, name)
        if self.kind == "table":
            return structs.replace(self.within, table=name)
        return self.within.with_column(name)


@lru_cache(maxsize=1 << 16)
def words_of(text: str) -> tuple[str, ...]:
    """`unit_price`, `unitPrice` and `Unit Pricé` have the same."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text)
        text = "".join(c for c in decomposed if not unicodedata.category(c).startswith("M"))
    return tuple(_WORD.findall(_HUMP.sub(" ", text).casefold()))


@query
def local_groups(index: Index) -> list[Group]:
    return [_group(kind, None, names_of(index, kind)) for kind in NAMED] + _table_groups(index)


def external_groups(index: Index) -> Iterator[Group]:
    """The tables and columns of the libraries, and of the siblings that a file names."""
    others = {Ref("", "", "", library=alias): other for alias, other in libraries(index).items()}
    for path in index.link_names("sibling"):
        with suppress(Invalid):
            folder = folder_of(path, is_library=False)
            if isinstance(sibling := index.external(folder), Index):
                others[Ref("", "", "", model=folder)] = sibling
    for origin, other in others.items():
        where = _context(
            origin.library or origin.model or "", "library" if origin.library else "model"
        )
        for group in _table_groups(other) if other else ():
            assert group.within
            within = structs.replace(group.within, library=origin.library, model=origin.model)
            # Another model's entity is known here only as a table.
            kind = "column" if group.kind == "field" else group.kind
            yield structs.replace(group, kind=kind, within=within, context=where + group.context)


@query
def vocabulary(index: Index) -> frozenset[str]:
    """The words that a mistyped one may stand for."""
    groups = [*local_groups(index), *external_groups(index)]
    texts = {name for group in groups for name in group.names}
    words = {word for text in texts for word in words_of(text)}
    words.update(word for group in groups for word in group.context.split())
    return frozenset(filter(str.isalpha, words))


@query
def _table_groups(index: Index) -> list[Group]:
    schemas: dict[Ref, list[str]] = {}
    columns: list[Group] = []
    for table in named_tables(index):
        milestone()
        if (groups := _column_groups(index, table)) is not None:
            schemas.setdefault(structs.replace(table, table=""), []).append(table.table)
            columns += groups
    return [_group("table", schema, names) for schema, names in schemas.items()] + columns


@query
def _column_groups(index: Index, table: Ref) -> list[Group] | None:
    known, relation = known_table(index, table), Relation.of(table)
    if known is None:
        return None
    entity = find_entity(index, relation.owner) if relation and relation.role == "entity" else None
    fields = entity.fields if entity else {}
    kinds = {"field": list(fields), "column": [c for c in known.columns if c not in fields]}
    return [_group(kind, table, names) for kind, names in kinds.items() if names]


def _group(kind: str, within: Ref | None, names: list[str]) -> Group:
    keys = tuple("".join(words_of(name)) for name in names)
    # A field's selector calls it a column.
    place = [kind, "column"] if kind == "field" else [kind]
    if within:
        place += [within.target, within.schema, within.table]
    return Group(kind, within, tuple(names), keys, " ".join(keys), _context(*place))


def _context(*names: str) -> str:
    return "".join(f" {word}" for name in names for word in words_of(name))
