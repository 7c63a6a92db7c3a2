"""The type of a source's column, as its database names it."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from winze_engine.diagnostics import Invalid, listed, nearest, suggest
from winze_engine.model.values.chains import Call, Chain, cast_chain, check_chain
from winze_engine.model.values.paths import Path
from winze_engine.model.values.transforms import TRANSFORMS
from winze_engine.model.values.types import BOOL, DATE, INT, STRING, TIMESTAMP, Type

Family = Literal[
    "text", "int", "decimal", "float", "bool", "date",
    # A bare `timestamp` has a zone on some databases, and none on others.
    "timestamp", "local_time", "zoned_time",
    "json", "struct", "list", "map",
    # An entity's `variant` field, which some databases hold as text.
    "variant",
    # Read through its text, as a `uuid` is.
    "other",
    # Not declared, so SQL has to ask at run time.
    "any",
]  # fmt: skip

_FIELD_TYPES: dict[Family, Type] = {
    "text": STRING,
    "int": INT,
    "bool": BOOL,
    "date": DATE,
    "timestamp": TIMESTAMP,
    "local_time": TIMESTAMP,
    "zoned_time": TIMESTAMP,
}
_FAMILIES: dict[str, Family] = {
    "string": "text",
    "int": "int",
    "decimal": "decimal",
    "bool": "bool",
    "date": "date",
    "timestamp": "local_time",
    "variant": "variant",
}


class ColumnType(Struct, frozen=True, cache_hash=True):
    family: Family
    # As it was written.
    text: str
    # Of a decimal.
    digits: Type | None = None
    # Of a struct, unless it does not say.
    members: tuple[tuple[str, "ColumnType"], ...] = ()
    # Of a list or a map, unless it does not say.
    element: "ColumnType | None" = None

    def __str__(self) -> str:
        return self.text

    @staticmethod
    def of_field(type: Type) -> "ColumnType":
        return ColumnType(_FAMILIES[type.kind], str(type), type if type.kind == "decimal" else None)

    @property
    def field_type(self) -> Type | None:
        """The type of a field that holds its values as they are."""
        return self.digits or _FIELD_TYPES.get(self.family)

    def inside(self, step: str | int) -> "ColumnType":
        """The type of a member or an element. Raises Invalid if there can be none."""
        if self.family in ("json", "variant", "text", "any"):
            return ANY
        if self.family == ("list" if isinstance(step, int) else "map"):
            return self.element or ANY
        if self.family == "struct" and isinstance(step, str):
            members = dict(self.members)
            if members and step not in members:
                message = f"this struct has no member `{step}`"
                raise Invalid("unknown-column", message, suggest(step, members))
            # A member's text is a JSON string, which is not parsed again.
            return _as_member(members.get(step, ANY))
        wanted = "elements" if isinstance(step, int) else "members"
        help = (
            "take one element first, as in `[0]`" if self.family == "list" else "shorten the path"
        )
        raise Invalid("type-mismatch", f"a value of type {self} has no {wanted}", help)


ANY = ColumnType("any", "any")


def type_at(path: Path, columns: Mapping[str, ColumnType] | None) -> ColumnType:
    """A member is read through its JSON, whatever its type."""
    type = declared_at(path, columns)
    return ANY if path.steps else type


def declared_at(path: Path, columns: Mapping[str, ColumnType] | None) -> ColumnType:
    """Raises Invalid if the source declares its columns, and the path leads to none of them."""
    if columns is None:
        return ANY
    if path.column not in columns:
        meant = nearest(path.column, columns)
        help = f"did you mean `{Path(meant, path.steps)}`?" if meant else None
        message = f"the source has no column `{path.column}`"
        raise Invalid("unknown-column", message, help or f"use one of {listed(columns)}")
    type = columns[path.column]
    for step in path.steps:
        type = type.inside(step)
    return type


def _as_member(type: ColumnType) -> ColumnType:
    return ColumnType("other", type.text) if type.family == "text" else type


def check_typed_chain(
    calls: tuple[Call, ...], given: ColumnType, field_type: Type, zone_in: str | None
) -> Chain:
    """A column that is declared to be a number or a time needs no cast to start its chain."""
    first, held = TRANSFORMS.get(calls[0].name) if calls else None, given.field_type
    casts: tuple[Call, ...] = ()
    if first and held and held.kind in first.accepts and "string" not in first.accepts:
        casts = cast_chain(held).calls
    try:
        return check_chain(casts + calls, field_type, zone_in)
    except Invalid as error:
        if error.at[:1] == ("transform",) and isinstance(position := error.at[1], int):
            error.at = ("transform", position - len(casts))
        raise
