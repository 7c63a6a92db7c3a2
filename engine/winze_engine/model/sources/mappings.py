"""A mapping: how one source spells one entity."""

from typing import ClassVar

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, Problem, listed, nearest, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.catalog import Derivation, canonical_field
from winze_engine.model.entities.entities import Entity, Field, entity
from winze_engine.model.entities.rules import FieldRule, field_rules_of
from winze_engine.model.expressions.expressions import Recipe
from winze_engine.model.resolving import Findings, read_hours, resolver
from winze_engine.model.sources.sources import Source, known_path, source_named
from winze_engine.model.steps.macros import macro_derivation, macro_link
from winze_engine.model.values.column_types import ANY, ColumnType, check_typed_chain, type_at
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.transforms import Call, Chain
from winze_engine.syntax.specs.mappings import (
    FieldMappingSpec,
    FreshnessSpec,
    InEnumSpec,
    KeyMappingSpec,
    MappingDocument,
    TransformSpec,
)

_KEYS_OF_ONE_WAY = {
    "transform": "path",
    "zone_in": "path",
    "direct": "recipe",
    "step": "step",
    "parameters": "step",
}


# A source's columns, if it says which it has.
Columns = dict[str, ColumnType] | None


class Reading(Struct, frozen=True):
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


class Computation(Struct, frozen=True):
    """A field derived by a recipe or a macro step, which the source may also hold at `direct`."""

    # The recipe's id, or the step's `ref@version`.
    way: str
    recipe: Recipe
    inputs: dict[str, Path]
    direct: Path | None

    can_fail: ClassVar[bool] = True

    @property
    def paths(self) -> tuple[Path, ...]:
        return (*self.inputs.values(), *([self.direct] if self.direct else ()))


class Freshness(Struct, frozen=True):
    warn_hours: int
    error_hours: int

    def __str__(self) -> str:
        return f"warn after {self.warn_hours}h, error after {self.error_hours}h"


class Mapping(Struct, frozen=True):
    name: str
    source: Source
    entity: str
    # Only the fields that are free of mistakes.
    fields: dict[str, Reading | Computation]
    rules: dict[str, tuple[FieldRule, ...]]
    unmapped: tuple[Path, ...]
    freshness: Freshness | None
    # No field was left out for a mistake, here or in what it refers to.
    is_whole: bool
    # The columns that are NULL in an archived row that never had them.
    older_rows_lack: tuple[str, ...] = ()


@resolver("mapping")
def mapping(index: Index, name: str, spec: MappingDocument, found: Findings) -> Mapping:
    here = found.here
    found.attempt(here.at("source"), names.check_source_name, spec.source)
    origin = source_named(index, spec.source)
    _check_case(index, origin, found)
    fields: dict[str, Reading | Computation] = {}
    rules: dict[str, tuple[FieldRule, ...]] = {}
    target = entity(index, spec.target)
    if writers := index.linked("output", spec.target):
        message = f"`{spec.target}` is written by the step `{writers[0][1]}`"
        help = "map the source to an entity of its own, and give that to the step"
        found.add("two-writers", message, help, here.at("target"))
    else:
        entity.required(index, spec.target, here.at("target"), found)
    if target and target.fields:
        _check_coverage(spec, target, found)
        for _, field in sorted(target.fields.items()):
            section = "key" if field.name in spec.key else "fields"
            written = spec.key.get(field.name) or spec.fields.get(field.name)
            if written is None or field.type is None:
                continue
            place, before = here.at(section, field.name), len(found.problems)
            value = _field(index, written, field, origin.columns, place, found)
            if isinstance(written, FieldMappingSpec) and written.quality:
                quality = place.at("quality")
                rules[field.name] = field_rules_of(written.quality, field.type, quality, found)
                _check_rules(written, value, quality, found)
            if value and len(found.problems) == before:
                fields[field.name] = value
    unmapped = {
        found.attempt(here.at("unmapped", i), parse_path, text)
        for i, text in enumerate(spec.unmapped)
    }
    is_whole = fields.keys() == spec.key.keys() | spec.fields.keys()
    return Mapping(
        name,
        origin,
        spec.target,
        fields,
        rules,
        tuple(sorted(filter(None, unmapped), key=str)),
        _freshness(spec.freshness, origin, found) if spec.freshness else None,
        is_whole,
        _older_rows_lack(spec, origin, fields, found) if is_whole else (),
    )


def _older_rows_lack(
    spec: MappingDocument, origin: Source, fields: dict[str, Reading | Computation], found: Findings
) -> tuple[str, ...]:
    of_fields = [path for value in fields.values() for path in value.paths]
    read = {path.column for path in (*of_fields, *origin.ingestion.paths, *origin.deletion_paths)}
    of_key = {path.column for name in spec.key for path in fields[name].paths}
    columns = {
        found.attempt(found.here.at("older_rows_lack", i), _lacked_column, text, read, of_key)
        for i, text in enumerate(spec.older_rows_lack)
    }
    return tuple(sorted(filter(None, columns)))


def _lacked_column(text: str, read: set[str], of_key: set[str]) -> str:
    path = parse_path(text)
    if path.steps:
        message = f"`{path}` is no whole column, and a member that is missing is always NULL"
        raise Invalid("bad-path", message, f"write `{Path(path.column)}`, or take it out")
    if path.column in of_key:
        message = f"the key is read from `{path}`, so older rows would have no key"
        help = f'say where they have it, as in `from: ["{path}", "$.old_name"]`'
        raise Invalid("bad-key", message, help)
    if path.column not in read:
        help = suggest(str(path), (str(Path(column)) for column in read - of_key), "take it out")
        raise Invalid("unknown-column", f"this mapping does not read `{path}`", help)
    return path.column


def _check_case(index: Index, origin: Source, found: Findings) -> None:
    """Or it would be taken for a table in the bronze schema."""
    if not origin.is_declared and (twins := index.linked("source", origin.name.casefold())):
        message, help = f"there is no source `{origin.name}`", f"did you mean `{twins[0][1]}`?"
        found.add("unknown-name", message, help, found.here.at("source"))


def _check_coverage(spec: MappingDocument, target: Entity, found: Findings) -> None:
    """Every name is a field in the right section, and nothing that the entity needs is left out."""
    here = found.here
    absent = target.fields.keys() - spec.key.keys() - spec.fields.keys()
    key_is_sound = bool(target.key) and all(part in target.fields for part in target.key)
    for section, written in (("key", spec.key), ("fields", spec.fields)):
        for name in written:
            if name not in target.fields:
                meant = nearest(name, absent)
                absent.discard(meant or "")
                help = suggest(meant or name, target.fields, f"declare it on `{target.name}`")
                message = f"`{target.name}` has no field `{name}`"
                sought = Place("entity", target.name), name
                place = here.key(section, name)
                found.problems.append(Problem("unknown-field", message, help, place, sought=sought))
        known = (name for name in written if name in target.fields and key_is_sound)
        if astray := [name for name in known if (name in target.key) != (section == "key")]:
            right, where = ("fields", "outside") if section == "key" else ("key", "in")
            message = f"the entity has {listed(astray)} {where} its key"
            help = f"move this under `{right}`"
            found.add("wrong-section", message, help, here.key(section, astray[0]))
    for name in sorted(absent):
        if name in target.key or target.fields[name].required:
            section, role = ("key", "key") if name in target.key else ("fields", "required")
            found.add(
                "unmapped-field",
                f"`{spec.source}` does not map the {role} field `{name}` of `{target.name}`",
                f'add `{name}: {{from: "$.{name}"}}` under `{section}`',
                here.at(section),
                [("declared here", Place("entity", target.name).key("fields", name))],
            )


def _field(
    index: Index,
    spec: KeyMappingSpec | FieldMappingSpec,
    field: Field,
    columns: Columns,
    place: Place,
    found: Findings,
) -> Reading | Computation | None:
    if isinstance(spec, FieldMappingSpec):
        way = "recipe" if spec.recipe is not None else "step" if spec.step is not None else "path"
        for key, its_way in _KEYS_OF_ONE_WAY.items():
            if its_way != way and getattr(spec, key):
                message = f"`{key}` goes with a {its_way}, and this field is mapped by a {way}"
                found.add("misplaced-key", message, "remove one of the two", place.key(key))
        if way != "path":
            return _computation(index, spec, field, columns, place, found)
    if spec.path is None or spec.path == ():
        found.add("missing-key", "missing the key `from`", "add `from: ...`", place)
        return None
    if isinstance(spec.path, dict):
        message = "only a recipe or a step takes a map of paths"
        found.add("wrong-shape", message, 'write one path, such as `"$.id"`', place.at("from"))
        return None
    path, *fallbacks = _paths(spec.path, columns, place.at("from"), found)
    given = type_at(path, columns) if path else ANY
    chain = found.attempt(place, _chain, index, spec, field, given, place, found)
    return Reading(path, chain, tuple(filter(None, fallbacks))) if path and chain else None


def _paths(
    written: str | tuple[str, ...], columns: Columns, place: Place, found: Findings
) -> list[Path | None]:
    if isinstance(written, str):
        return [found.attempt(place, known_path, written, columns)]
    paths = [found.attempt(place.at(0), known_path, written[0], columns)]
    for i, text in enumerate(written[1:], 1):
        paths.append(found.attempt(place.at(i), _fallback, text, paths, columns))
    return paths


def _fallback(text: str, earlier: list[Path | None], columns: Columns) -> Path:
    """Its column may be one that only archived rows have."""
    path = parse_path(text)
    if path in earlier:
        raise Invalid("bad-path", f"`{path}` is listed twice", "list it once")
    if columns and path.column in columns:
        type_at(path, columns)
    return path


def _chain(
    index: Index,
    spec: KeyMappingSpec | FieldMappingSpec,
    field: Field,
    given: ColumnType,
    place: Place,
    found: Findings,
) -> Chain | None:
    assert field.type
    calls = []
    for i, written in enumerate(spec.transform):
        if isinstance(written, str) or "step" not in written:
            calls.append(_call(written, i))
        elif link := macro_link(index, written, place.at("transform", i), found):
            calls.append(link)
        else:
            return None
    return check_typed_chain(tuple(calls), given, field.type, spec.zone_in)


def _call(written: TransformSpec, position: int) -> Call:
    if isinstance(written, str):
        return Call(written)
    at = ("transform", position)
    if isinstance(name := written.get("name"), str) and written.keys() <= {"name", "args"}:
        args = written.get("args", ())
    elif len(written) == 1:
        [(name, args)] = written.items()
    else:
        help = "give each its own entry; several arguments go in brackets, and a comma in quotes"
        raise Invalid("wrong-shape", f"expected one transform, found {listed(written)}", help, at)
    if isinstance(args, dict):
        raise Invalid("wrong-shape", "arguments have no names", "list them in brackets", at)
    args = (args,) if isinstance(args, str) else args
    return Call(name, args)


def _computation(
    index: Index,
    spec: FieldMappingSpec,
    field: Field,
    columns: Columns,
    place: Place,
    found: Findings,
) -> Computation | None:
    assert field.type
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
        if (path := found.attempt(place.at("from", alias), known_path, text, columns))
    }
    direct = None
    if spec.direct is not None:
        direct = found.attempt(place.at("direct"), known_path, spec.direct, columns)
    recipe = found.attempt(place.at(way), derivation.fitted_to, field.type)
    return Computation(name, recipe, inputs, direct) if recipe else None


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


def _check_rules(
    spec: FieldMappingSpec,
    value: Reading | Computation | None,
    place: Place,
    found: Findings,
) -> None:
    has_enum = isinstance(value, Reading) and value.chain.enum_values is not None
    for i, rule in enumerate(spec.quality):
        if isinstance(rule, InEnumSpec) and value and not has_enum:
            message = "`in_enum` admits what the chain's `enum_map` gives, and it ends in none"
            found.add("bad-rule", message, "add an `enum_map`, or use `in_set`", place.at(i))


def _freshness(spec: FreshnessSpec, origin: Source, found: Findings) -> Freshness | None:
    place = found.here.at("freshness")
    if origin.ingestion.loaded_at is None:
        message = f"nothing says when a row of `{origin.name}` arrived"
        found.add("missing-key", message, "give the source a `loader` or `loaded_at`", place)
    warn = found.attempt(place.at("warn_after"), read_hours, spec.warn_after)
    error = found.attempt(place.at("error_after"), read_hours, spec.error_after)
    if warn and error and warn > error:
        message = "the warning would come after the error"
        found.add("bad-value", message, "swap the two", place.at("warn_after"))
    return Freshness(warn, error) if warn and error else None
