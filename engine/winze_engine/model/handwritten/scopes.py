"""The relations that one SELECT can see, and which of them a name means."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from winze_engine.model.handwritten.traces import WHOLE, Origin, Rest, Through, Unclear

Origins = frozenset[Origin]
NOTHING: Origins = frozenset()


class Field(Struct, frozen=True):
    # Empty for an expression without one.
    name: str
    origins: Origins
    # The table's column that it is, as long as only `*` has carried it.
    copy_of: tuple[tuple[str, str], ...] = ()

    @property
    def key(self) -> str:
        return self.name.casefold()


class Rows(Struct, frozen=True):
    """A table, or what a query gives."""

    fields: tuple[Field, ...] = ()
    # The tables whose columns it has beside `fields`, of which nothing says what they are.
    rests: tuple[Rest, ...] = ()
    deciding: Origins = NOTHING
    # Of a function whose columns are not known: what any of them is made from.
    anything: Origins | None = None

    @property
    def is_open(self) -> bool:
        return bool(self.rests) or self.anything is not None

    def everything(self) -> Origins:
        wholes = (Origin(rest.table, WHOLE) for rest in self.rests)
        return joined(
            [frozenset(wholes), self.anything or NOTHING, *(f.origins for f in self.fields)]
        )

    def known(self, key: str) -> list[Field]:
        return [field for field in self.fields if field.key == key]

    def possible(self, key: str) -> list[Field]:
        """What the name could be, if it is none of `fields`."""
        tables = [rest.table for rest in self.rests if key not in rest.but]
        found = [Field(key, frozenset([Origin(t, key)]), ((t, key),)) for t in tables]
        return found if self.anything is None else [*found, Field(key, self.anything)]


def joined(sets: Iterable[Origins]) -> Origins:
    return NOTHING.union(*sets)


def through(influence: Through | None, origins: Origins) -> Origins:
    """The outermost influence is the one that is told."""
    if influence is None:
        return origins
    return frozenset(Origin(table, column, influence) for table, column, _ in origins)


class Scope:
    def __init__(self, outer: "Scope | None") -> None:
        self.outer = outer
        self.relations: list[tuple[str, Rows]] = []
        # The columns that USING has made one.
        self.merged: dict[str, Field] = {}
        # The SELECT's own columns so far, which other parts of it may name.
        self.aliases: dict[str, Field] = {}

    def relation(self, alias: str) -> Rows | None:
        own = next((rows for name, rows in self.relations if name == alias), None)
        return own if own or not self.outer else self.outer.relation(alias)

    def known(self, key: str) -> list[Field]:
        if key in self.merged:
            return [self.merged[key]]
        return [field for _, rows in self.relations for field in rows.known(key)]

    def possible(self, key: str) -> list[Field]:
        return [field for _, rows in self.relations for field in rows.possible(key)]

    def outwards(self) -> Iterator["Scope"]:
        yield self
        yield from self.outer.outwards() if self.outer else ()

    def column(self, key: str, is_selected: bool) -> list[Field]:
        """A known column is the one, since a second of its name would be an error in the query."""
        guesses: list[Field] = []
        for scope in self.outwards():
            if known := scope.known(key):
                return [*guesses, *known]
            # A subquery that selected only its outer query's column would make no sense.
            if not (guesses and is_selected):
                guesses += scope.possible(key)
        if guesses[1:]:
            raise Unclear(f"`{key}` could be a column of more than one of its tables")
        return guesses


def column_in(rows: Rows, key: str) -> list[Field]:
    found = rows.known(key) or rows.possible(key)
    if not rows.known(key) and found[1:]:
        raise Unclear(f"`{key}` could be a column of more than one of its tables")
    return found
