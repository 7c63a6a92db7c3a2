"""What a mapping's paths start from: `$` is the source's row, and `$line` an element of a list."""

import re
from collections.abc import Mapping
from functools import reduce

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, listed, suggest
from winze_engine.model.resolving import Findings
from winze_engine.model.values.column_types import ANY, ColumnType, declared_at, type_at
from winze_engine.model.values.paths import EVERY, Path, parse_members, parse_path

ELEMENT_NAME = r"[^\W\d]\w*"
MAX_LISTS = 5

_ROOT = re.compile(rf"\$({ELEMENT_NAME})")


class Row(Struct, frozen=True):
    # None unless the source says which it has.
    columns: Mapping[str, ColumnType] | None = None
    # By their names under `each`, the outermost first. None for one with a mistake.
    elements: dict[str, Path | None] = {}

    def parse(self, text: str) -> Path:
        root = _ROOT.match(text)
        if root is None:
            return parse_path(text)
        if root[1] not in self.elements:
            meant = f"write `$.{text[1:]}` for a column, or name a list under `each`"
            help = suggest(root[0], (f"${name}" for name in self.elements), meant)
            raise Invalid("bad-path", f"no list is named `{root[1]}`", help)
        return self.element(root[1]).then(*parse_members("$" + text[root.end() :]))

    def path(self, text: str) -> Path:
        """One that leads somewhere, as far as the source's columns tell."""
        path = self.parse(text)
        declared_at(path, self.columns)
        return path

    def type_of(self, name: str) -> ColumnType:
        """Of an element."""
        element = self.elements[name]
        if not (element and self.columns):
            return ANY
        return reduce(ColumnType.inside, element.steps, self.columns[element.column])

    def element(self, name: str) -> Path:
        if element := self.elements[name]:
            return element
        raise UnknownElement


class UnknownElement(Exception):
    """A path starts from a list that has a mistake, which is reported there."""


def element_named_in(text: str) -> str | None:
    root = _ROOT.match(text)
    return root[1] if root else None


def row_of(
    each: dict[str, str], columns: Mapping[str, ColumnType] | None, place: Place, found: Findings
) -> Row:
    """Each list but the first is within an element of the one before."""
    row, outer = Row(columns, {}), None
    if len(each) > MAX_LISTS:
        found.add("too-large", f"`each` has at most {MAX_LISTS} lists", "take some out", place)
        return Row(columns, dict.fromkeys(each))
    while within := [name for name, text in each.items() if element_named_in(text) == outer]:
        if within[1:]:
            message = f"{listed(within)} are side by side, so each element would be counted twice"
            help = "map each list to an entity of its own"
            found.add("bad-list", message, help, place.key(within[1]))
            return Row(columns, dict.fromkeys(each))
        [outer] = within
        element = found.attempt(place.at(outer), _element, outer, each[outer], row)
        if element is None:
            return Row(columns, dict.fromkeys(each) | row.elements)
        row.elements[outer] = element
    if astray := [name for name in each if name not in row.elements]:
        message = f"`{each[astray[0]]}` is not within the row, or within another of these lists"
        help = "start the first list at `$.`, and each other one at the name of the one before"
        found.add("bad-list", message, help, place.at(astray[0]))
    return Row(columns, row.elements | dict.fromkeys(astray))


def check_element_name(name: str) -> None:
    if not re.fullmatch(ELEMENT_NAME, name):
        help = "use letters, digits and `_`, with no digit first and no `$`"
        raise Invalid("bad-name", f"`{name}` cannot be used as a name", help)


def _element(name: str, text: str, row: Row) -> Path:
    check_element_name(name)
    element = row.parse(text).then(EVERY)
    try:
        type_at(element, row.columns)
    except Invalid as error:
        help = "name a list" if error.code == "type-mismatch" else error.help
        raise Invalid(error.code, error.message, help) from None
    return element
