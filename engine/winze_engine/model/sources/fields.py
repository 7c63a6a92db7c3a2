"""How a mapping gets the value of one field."""

from typing import Literal

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.entities.catalog import Derivation, canonical_field
from winze_engine.model.entities.entities import Field
from winze_engine.model.expressions.expressions import Recipe, check_recipe, constant_recipe
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.calls import call_of
from winze_engine.model.sources.formulas import MAX_HASHED, hash_of, read_formula
from winze_engine.model.sources.rows import Row
from winze_engine.model.steps.macros import macro_derivation, macro_link
from winze_engine.model.values.chains import Chain
from winze_engine.model.values.column_types import (
    ANY,
    ColumnType,
    check_typed_chain,
    declared_at,
    type_at,
)
from winze_engine.model.values.paths import POSITION, Path
from winze_engine.model.values.time_formats import parse_zone
from winze_engine.model.values.types import INT, STRING, TIMESTAMP, Type
from winze_engine.syntax.specs.mappings import KeyMappingSpec

# The keys that each say where a value comes from. With none of them, `from` does.
Way = Literal["recipe", "step", "value", "expr", "hash", "position_of"]
WAYS: tuple[Way, ...] = ("recipe", "step", "value", "expr", "hash", "position_of")
# The ways that each other key goes with.
_GOES_WITH = {
    "from": ("from", "recipe", "step"),
    "transform": ("from", "expr"),
    "zone_in": ("from", "expr", "recipe", "step"),
    "direct": ("recipe",),
    "parameters": ("step",),
}
# For each way, the keys that do not go with it, and their attributes in the spec.
_AT_ODDS_WITH = {
    way: [
        (key, "path" if key == "from" else key)
        for key in (*WAYS, *_GOES_WITH)
        if way not in _GOES_WITH.get(key, (key,))
    ]
    for way in (*WAYS, "from")
}
_NOT_GIVEN: tuple[object, ...] = (None, (), {})


class Reading(Struct, frozen=True, gc=False):
    """A field read from a path through a chain of transforms."""

    path: Path
    chain: Chain
    # Where `path` has no value, the first of these that has one.
    fallbacks: tuple[Path, ...] = ()

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self.path, *self.fallbacks)

    @property
    def can_fail(self) -> bool:
        return self.chain.can_fail or any(path.steps for path in self.paths)

    @property
    def enum_values(self) -> tuple[str, ...] | None:
        return self.chain.enum_values


class Computation(Struct, frozen=True):
    """A field that is an expression over some paths, or over none."""

    way: Way
    recipe: Recipe
    inputs: dict[str, Path]
    # The recipe's id, or the step's `ref@version`.
    name: str = ""
    # Where the source also holds the value.
    direct: Path | None = None
    # What the text from an `expr` goes through.
    chain: Chain | None = None
    # The zone of the wall clock that it gives, where no chain has that.
    zone_in: str | None = None

    @property
    def paths(self) -> tuple[Path, ...]:
        return (*self.inputs.values(), *([self.direct] if self.direct else ()))

    @property
    def can_fail(self) -> bool:
        if self.way == "hash":
            return any(path.steps for path in self.paths)
        if self.way == "position_of":
            return self.recipe.type.kind == "decimal"
        return self.way != "value"

    @property
    def enum_values(self) -> tuple[str, ...] | None:
        if self.way == "value":
            return (self.recipe.expression.tree.text,)
        return self.chain.enum_values if self.chain else None

    @property
    def local_zone(self) -> str | None:
        """The zone from which its result has to be moved."""
        return None if self.zone_in == "UTC" else self.zone_in


FieldValue = Reading | Computation


def field_value(
    index: Index, spec: KeyMappingSpec, field: Field, row: Row, place: Place, found: Findings
) -> FieldValue | None:
    assert field.type
    ways = [way for way in WAYS if getattr(spec, way) is not None]
    _check_one_way(spec, ways[0] if ways else "from", place, found)
    if not ways:
        return _reading(index, spec, field.type, row, place, found)
    at = place.at(ways[0])
    if ways[0] in ("recipe", "step"):
        return _derived(index, spec, field, row, place, found)
    if spec.value is not None:
        recipe = found.attempt(at, constant_recipe, spec.value, field.type)
        return Computation("value", recipe, {}) if recipe else None
    if spec.expr is not None:
        return _expression(index, spec, field.type, row, place, found)
    if spec.hash is not None:
        return _hash(spec.hash, field.type, row, at, found)
    return found.attempt(at, _position, spec.position_of, field.type, row)


def _check_one_way(spec: KeyMappingSpec, way: str, place: Place, found: Findings) -> None:
    for key, attribute in _AT_ODDS_WITH[way]:
        if getattr(spec, attribute) not in _NOT_GIVEN:
            message = f"a field that is mapped by `{way}` cannot have `{key}`"
            found.add("misplaced-key", message, "remove one of the two", place.key(key))


def _reading(
    index: Index, spec: KeyMappingSpec, type: Type, row: Row, place: Place, found: Findings
) -> Reading | None:
    if spec.path is None or spec.path == ():
        help = "add `from`, `value`, `expr` or `hash`; a field that is left out is NULL"
        found.add("missing-key", "missing the key `from`", help, place)
        return None
    if isinstance(spec.path, dict):
        message = "only a recipe or a step takes a map of paths"
        found.add("wrong-shape", message, 'write one path, such as `"$.id"`', place.at("from"))
        return None
    path, *fallbacks = _paths(spec.path, row, place.at("from"), found)
    given = type_at(path, row.columns) if path and row.columns else ANY
    chain = found.attempt(place, _chain, index, spec, type, given, place, found)
    return Reading(path, chain, tuple(filter(None, fallbacks))) if path and chain else None


def _paths(
    written: str | tuple[str, ...], row: Row, place: Place, found: Findings
) -> list[Path | None]:
    if isinstance(written, str):
        return [found.attempt(place, row.path, written)]
    paths = [found.attempt(place.at(0), row.path, written[0])]
    for i, text in enumerate(written[1:], 1):
        paths.append(found.attempt(place.at(i), _fallback, text, paths, row))
    return paths


def _fallback(text: str, earlier: list[Path | None], row: Row) -> Path:
    """Its column may be one that only archived rows have."""
    path = row.parse(text)
    if path in earlier:
        raise Invalid("bad-path", f"`{text}` is listed twice", "list it once")
    if row.columns and path.column in row.columns:
        type_at(path, row.columns)
    return path


def _chain(
    index: Index,
    spec: KeyMappingSpec,
    type: Type,
    given: ColumnType,
    place: Place,
    found: Findings,
) -> Chain | None:
    calls = []
    for i, written in enumerate(spec.transform):
        if isinstance(written, str) or "step" not in written:
            calls.append(call_of(written, i))
        elif link := macro_link(index, written, place.at("transform", i), found):
            calls.append(link)
        else:
            return None
    return check_typed_chain(tuple(calls), given, type, spec.zone_in)


def _expression(
    index: Index, spec: KeyMappingSpec, type: Type, row: Row, place: Place, found: Findings
) -> Computation | None:
    if spec.zone_in and not spec.transform and not _gives_text(spec.expr or "", row):
        formula = found.attempt(place.at("expr"), read_formula, spec.expr, row, type, "the field")
        zone = found.attempt(place.at("zone_in"), _zone_of_result, spec.zone_in, type)
        if formula is None:
            return None
        return Computation("expr", formula.recipe, formula.inputs, zone_in=zone)
    chain, wanted, taker = None, type, "the field"
    if spec.transform or spec.zone_in:
        chain = found.attempt(place, _chain, index, spec, type, ANY, place, found)
        wanted, taker = STRING, "what a `transform` starts from"
    if chain and chain.expects_decimal_comma:
        message = "an expression's text does not say if `1.234` was a number or has thousands"
        help = "read it with `from`, which may list several paths"
        found.add("misplaced-key", message, help, place.at("transform"))
        return None
    formula = found.attempt(place.at("expr"), read_formula, spec.expr, row, wanted, taker)
    if formula is None or (chain is None and (spec.transform or spec.zone_in)):
        return None
    return Computation("expr", formula.recipe, formula.inputs, chain=chain)


def _gives_text(expr: str, row: Row) -> bool:
    try:
        read_formula(expr, row, STRING, "the field")
    except Invalid:
        return False
    return True


def _zone_of_result(zone: str | None, type: Type) -> str | None:
    if zone is not None and type != TIMESTAMP:
        message = f"`zone_in` needs a timestamp, and the field is {type}"
        raise Invalid("type-mismatch", message, "remove `zone_in`")
    return zone if zone is None else parse_zone(zone)


def _hash(
    written: tuple[str, ...], type: Type, row: Row, place: Place, found: Findings
) -> Computation | None:
    if type != STRING:
        message = f"a hash is text, but the field is {type}"
        found.add("type-mismatch", message, "declare the field as string", place)
        return None
    if not 0 < len(written) <= MAX_HASHED:
        message = f"a hash takes from 1 to {MAX_HASHED} paths"
        found.add("bad-value", message, "list them, as in `[$.day, $.campaign]`", place)
        return None
    paths = [found.attempt(place.at(i), _hashed, text, row) for i, text in enumerate(written)]
    if not all(paths):
        return None
    formula = hash_of(list(filter(None, paths)), row)
    return Computation("hash", formula.recipe, formula.inputs)


def _hashed(text: str, row: Row) -> Path:
    path = row.path(text)
    if (type := declared_at(path, row.columns)).family in ("struct", "list", "map"):
        message = f"`{text}` is {type}, which engines spell differently"
        raise Invalid("type-mismatch", message, "list the members that tell rows apart")
    if path.steps and type.family == "float":
        message = f"`{text}` is a float inside a column, which engines spell differently"
        raise Invalid("type-mismatch", message, "hash the members that are exact")
    return path


def _position(name: str, type: Type, row: Row) -> Computation:
    if name not in row.elements:
        help = suggest(name, row.elements, f"add `each: {{{name}: $.<the list>}}` to the mapping")
        raise Invalid("bad-list", f"no list is named `{name}`", help)
    if not (type.is_number or type == STRING):
        message = f"a position is an int, but the field is {type}"
        raise Invalid("type-mismatch", message, "declare the field as int")
    element = row.element(name)
    expr = "CAST(place AS TEXT)" if type == STRING else "place"
    recipe = check_recipe(expr, ("place",), {"place": INT}, type)
    path = Path(element.column, (*element.steps[:-1], POSITION))
    return Computation("position_of", recipe, {"place": path})


def _derived(
    index: Index,
    spec: KeyMappingSpec,
    field: Field,
    row: Row,
    place: Place,
    found: Findings,
) -> Computation | None:
    assert field.type
    way: Way
    if spec.recipe is not None:
        way, name = "recipe", spec.recipe
        derivation = _recipe(index, name, field, place.at(way), found)
    else:
        way, name = "step", spec.step or ""
        derivation = macro_derivation(index, name, spec.parameters, place, found)
    if derivation is None:
        return None
    paths = spec.path or {}
    if not isinstance(paths, dict) or tuple(paths) != derivation.requires:
        message = f"`{name}` needs a path for each of {listed(derivation.requires)}"
        example = ", ".join(f'{alias}: "$.{alias}"' for alias in derivation.requires)
        found.add("recipe-inputs", message, f"write `from: {{{example}}}`", place.at("from"))
        return None
    inputs = {
        alias: path
        for alias, text in paths.items()
        if (path := found.attempt(place.at("from", alias), row.path, text))
    }
    direct = None
    if spec.direct is not None:
        direct = found.attempt(place.at("direct"), row.path, spec.direct)
    recipe = found.attempt(place.at(way), derivation.fitted_to, field.type)
    zone = found.attempt(place.at("zone_in"), _zone_of_result, spec.zone_in, field.type)
    return Computation(way, recipe, inputs, name, direct, zone_in=zone) if recipe else None


def _recipe(index: Index, id: str, field: Field, at: Place, found: Findings) -> Derivation | None:
    if field.canonical is None:
        message = f"`{field.name}` has no recipes, because it is not linked to the catalog"
        found.add("unknown-recipe", message, "add `canonical:` to the entity's field", at)
        return None
    canonical = canonical_field(index, field.canonical)
    # A field whose type is not its canonical field's has that error already.
    if not (canonical and canonical.type and field.type and canonical.type.kind == field.type.kind):
        return None
    if id not in canonical.recipes and "" not in canonical.recipes:
        help = suggest(id, canonical.recipes, "add it to the catalog")
        found.add("unknown-recipe", f"`{canonical.name}` has no recipe `{id}`", help, at)
    return canonical.recipes.get(id)
