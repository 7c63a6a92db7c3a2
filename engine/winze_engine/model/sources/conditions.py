"""A condition over a source's row, written as SQL in which paths stand for its values."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import Recipe, check_recipe
from winze_engine.model.values.column_types import ColumnType, type_at
from winze_engine.model.values.paths import STEP_SYNTAX, Path, parse_path
from winze_engine.model.values.types import BOOL

# What SQL would pass over as text, a quoted name or a comment; and a path, wherever else it stands.
_TEXT_OR_PATH = re.compile(
    rf"""'(?:''|[^'])*' | "[^"]*" | --[^\n]* | /\*.*?\*/ | (?P<path>\$(?:{STEP_SYNTAX})*)""",
    re.VERBOSE | re.DOTALL,
)


class RowCondition(Struct, frozen=True):
    recipe: Recipe
    # By the name that each has in the recipe, which is its own text.
    inputs: dict[str, Path]

    def __str__(self) -> str:
        text = self.recipe.expression.text
        for name in self.inputs:
            text = text.replace(_quoted(name), name)
        return text


def paths_in(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _TEXT_OR_PATH.finditer(text) if match["path"])


def read_condition(text: str, columns: Mapping[str, ColumnType] | None) -> RowCondition:
    inputs: dict[str, Path] = {}

    def as_name(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        path = parse_path(match["path"])
        inputs[str(path)] = path
        return _quoted(str(path))

    sql = _TEXT_OR_PATH.sub(as_name, text)
    held = {name: type_at(path, columns).field_type for name, path in inputs.items()}
    types = {name: type for name, type in held.items() if type}
    try:
        recipe = check_recipe(sql, tuple(sorted(inputs)), types, BOOL)
    except Invalid as error:
        if error.code == "unknown-column":
            raise Invalid(error.code, error.message, "write a path, as in `$.op = 'D'`") from None
        message = error.message.replace("the recipe", "this").replace("the field", "a condition")
        help = error.help.replace("the inputs under `types`", "the source's `columns`")
        raise Invalid(error.code, message, help) from None
    return RowCondition(recipe, dict(sorted(inputs.items())))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
