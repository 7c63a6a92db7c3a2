"""An expression over a source's row, written as SQL in which paths stand for its values."""

import re
from collections.abc import Iterator

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import Recipe, check_recipe
from winze_engine.model.sources.rows import ELEMENT_NAME, Row
from winze_engine.model.values.column_types import declared_at, type_at
from winze_engine.model.values.paths import STEP_SYNTAX, Path
from winze_engine.model.values.types import BOOL, STRING, Type

# PostgreSQL takes at most 100 arguments in a call.
MAX_HASHED = 90

# What SQL would pass over as text, a quoted name or a comment; and a path, wherever else it stands.
# A `-` at the end of a name is a minus.
_TEXT_OR_PATH = re.compile(
    rf"""'(?:''|[^'])*' | "[^"]*" | --[^\n]* | /\*.*?\*/
      | (?P<path>\$(?:{ELEMENT_NAME})?(?:{STEP_SYNTAX})*(?<!-))""",
    re.VERBOSE | re.DOTALL,
)
# A name such as `price-1` or `price-.5`, unless it is in quotes.
_MAY_SUBTRACT = re.compile(r"\.([\w@-]+-\.?[0-9][\w@-]*)(?![^\[]*\])")


class Formula(Struct, frozen=True):
    recipe: Recipe
    # By the name that each has in the recipe, which is its own text.
    inputs: dict[str, Path]

    def __str__(self) -> str:
        return with_bare_paths(self.recipe, self.inputs)


def with_bare_paths(recipe: Recipe, inputs: dict[str, Path]) -> str:
    text = recipe.expression.text
    for name, path in inputs.items():
        if name == str(path):
            text = text.replace(_quoted(name), name)
    return text


def paths_in(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _TEXT_OR_PATH.finditer(text) if match["path"])


def read_condition(text: str, row: Row) -> Formula:
    return read_formula(text, row, BOOL, "a condition")


def read_formula(text: str, row: Row, type: Type, taker: str) -> Formula:
    """`taker` is what a message calls that which wants the type."""
    inputs: dict[str, Path] = {}

    def as_name(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        _refuse_hidden_minus(match["path"], row)
        path = row.parse(match["path"])
        inputs[str(path)] = path
        return _quoted(str(path))

    sql = _TEXT_OR_PATH.sub(as_name, text)
    held = {name: type_at(path, row.columns).field_type for name, path in inputs.items()}
    types = {name: type for name, type in held.items() if type}
    try:
        recipe = check_recipe(sql, tuple(sorted(inputs)), types, type)
    except Invalid as error:
        if error.code == "unknown-column":
            help = "write a path such as `$.status` for a column, and text in single quotes"
            raise Invalid(error.code, error.message, help) from None
        message = error.message.replace("the recipe", "this").replace("the field", taker)
        help = error.help.replace(
            "the inputs under `types`", "the source's `columns`, or add a CAST"
        )
        raise Invalid(error.code, message, help) from None
    return Formula(recipe, dict(sorted(inputs.items())))


def hash_of(paths: list[Path], row: Row) -> Formula:
    """Each text has its length before it, so no two lists of values are spelled alike."""
    inputs = {str(path): path for path in sorted(paths, key=str)}
    # An engine has its own way to write a struct's member, and winze has one for each type.
    types = {
        name: (declared_at(path, row.columns).field_type if path.steps else None) or STRING
        for name, path in inputs.items()
    }
    texts = [
        _quoted(name) if types[name] == STRING else f"CAST({_quoted(name)} AS TEXT)"
        for name in map(str, paths)
    ]
    parts = ", ".join(f"COALESCE(LENGTH({text}) || ':' || {text}, '-')" for text in texts)
    return Formula(check_recipe(f"MD5(CONCAT({parts}))", tuple(inputs), types, STRING), inputs)


def _refuse_hidden_minus(text: str, row: Row) -> None:
    """As a member that no row has, it would be NULL."""
    match = _MAY_SUBTRACT.search(text)
    if match and not (match.start() == 1 and match[1] in (row.columns or ())):
        help = f"put spaces around the minus, or write `['{match[1]}']` for the name"
        raise Invalid("bad-path", f"`{match[1]}` could be a name or a subtraction", help)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
