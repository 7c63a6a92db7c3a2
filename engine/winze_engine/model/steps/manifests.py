"""A step's manifest: the contract of code that the compiler never imports or runs."""

import re
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal

from msgspec import Struct

from winze_engine.diagnostics import Cause, Invalid, Place, Problem, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity, Field, check_key
from winze_engine.model.externals import folder_of, libraries
from winze_engine.model.resolving import Findings, read_type, resolver
from winze_engine.model.settings import settings_of
from winze_engine.model.values.literals import number_type, parse_literal, plain_number
from winze_engine.model.values.types import TIMESTAMP, Type
from winze_engine.syntax.specs.steps import ManifestDocument, OutputSpec, ParameterSpec, StepKind

# A parameter may be any number, which a field may not.
_ANY_NUMBER = ("decimal", "float")
_ENTRYPOINT = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")
# Placeholders, and the things in SQL that can hold a colon without being one.
_PLACEHOLDER = re.compile(
    r"""'(?:''|[^'])*'|"[^"]*"|--[^\n]*|/\*.*?\*/|::|(?<![\w'"]):([^\W\d]\w*)""", re.DOTALL
)
_KEYS_OF_KIND = {
    "python_model": ("entrypoint", "inputs", "outputs"),
    "sql_model": ("body", "inputs", "outputs"),
    "sql_macro": ("body", "accepts", "outputs"),
}


class Argument(Struct, frozen=True):
    """A parameter's value."""

    text: str
    type: Type
    is_float: bool = False

    @property
    def sql(self) -> str:
        """In the SQL that users write."""
        if self.type.is_number or self.type.kind == "bool":
            return f"({self.text})" if self.text.startswith("-") else self.text
        quoted = "'" + self.text.replace("'", "''") + "'"
        return quoted if self.type.kind == "string" else f"CAST({quoted} AS {self.type})"


class StepManifest(Struct, frozen=True):
    name: str
    kind: StepKind
    is_seeded: bool
    runtime_lock: str
    entrypoint: str | None
    body: str | None
    accepts: dict[str, Type]
    # The columns that each input must have.
    inputs: dict[str, tuple[str, ...]]
    outputs: dict[str, Entity]
    # For each output, its columns that hold the key of another.
    references: dict[str, dict[str, str]]
    # Each output and timestamp that it promises to give in UTC.
    in_utc: tuple[tuple[str, str], ...]
    parameters: dict[str, ParameterSpec]
    is_sound: bool


@resolver("manifest")
def manifest(index: Index, name: str, spec: ManifestDocument, found: Findings) -> StepManifest:
    here = found.here
    found.attempt(here.at("ref"), names.check_plain_name, spec.ref)
    _check_keys(spec, found)
    accepts = {
        argument: type
        for argument, text in spec.accepts.items()
        if (type := found.attempt(here.at("accepts", argument), read_type, text))
    }
    outputs = {n: _output(n, out, here.at("outputs", n), found) for n, out in spec.outputs.items()}
    for output, declared in spec.outputs.items():
        for column, parent in declared.references.items():
            place = here.at("outputs", output, "references", column)
            found.attempt(place, _check_reference, outputs[output], column, parent, outputs)
    for parameter, declared_as in spec.parameters.items():
        found.attempt(here.at("parameters", parameter), _check_parameter, parameter, declared_as)
    _check_argument_names(spec, found)
    return StepManifest(
        name,
        spec.kind,
        spec.determinism == "seeded",
        spec.runtime_lock,
        spec.entrypoint,
        spec.body,
        accepts,
        {input: tuple(sorted(set(needs.requires))) for input, needs in spec.inputs.items()},
        outputs,
        {output: declared.references for output, declared in spec.outputs.items()},
        _in_utc(spec),
        spec.parameters,
        is_sound=not found.problems,
    )


def _check_keys(spec: ManifestDocument, found: Findings) -> None:
    here, own = found.here, _KEYS_OF_KIND[spec.kind]
    for key in ("entrypoint", "body", "accepts", "inputs"):
        if getattr(spec, key) and key not in own:
            found.add("misplaced-key", f"a {spec.kind} has no `{key}`", "remove it", here.key(key))
    for key in own[:1] if spec.kind == "sql_macro" else (own[0], "outputs"):
        if not getattr(spec, key):
            found.add(
                "missing-key", f"a {spec.kind} needs `{key}`", f"add `{key}: ...`", here.at(key)
            )
    if spec.entrypoint and not _ENTRYPOINT.fullmatch(spec.entrypoint):
        message = f"`{spec.entrypoint}` does not name a function"
        found.add("bad-value", message, "write `package.module:function`", here.at("entrypoint"))
    if spec.kind != "python_model" and len(spec.outputs) > 1:
        message = f"a {spec.kind} has one output"
        found.add("bad-value", message, "write a step for each", here.at("outputs"))
    if spec.kind == "sql_macro" and spec.determinism == "seeded":
        message = "a macro has no seed"
        found.add("bad-value", message, "write `determinism: pure`", here.at("determinism"))


def _check_argument_names(spec: ManifestDocument, found: Findings) -> None:
    taken = ["seed"] if spec.determinism == "seeded" else []
    for section in ("inputs", "accepts", "parameters"):
        for name in getattr(spec, section):
            place = found.here.key(section, name)
            found.attempt(place, names.check_plain_name, name)
            if name in taken:
                message = f"the step is given two things named `{name}`"
                found.add("duplicate-name", message, "rename this one", place)
            taken.append(name)
    for name in sorted(placeholders(spec.body or "") - set(taken)):
        help = suggest(name, taken, "declare it under `parameters`")
        found.add("unknown-name", f"nothing fills `:{name}`", help, found.here.at("body"))


def _output(name: str, spec: OutputSpec, place: Place, found: Findings) -> Entity:
    names.check_field_names(spec.produces, place.at("produces"), found)
    fields = {}
    for column in dict.fromkeys([*(k for k in spec.key if k in spec.produces), *spec.produces]):
        produced = spec.produces[column]
        type = found.attempt(place.at("produces", column, "type"), read_type, produced.type)
        if produced.zone_in and type not in (None, TIMESTAMP):
            message = f"`zone_in` needs a timestamp, and `{column}` is {type}"
            at = place.at("produces", column, "zone_in")
            found.add("type-mismatch", message, "remove `zone_in`", at)
        required = produced.required or column in spec.key
        fields[column] = Field(
            column, type, required, produced.description, classification=produced.classification
        )
    output = Entity(name, spec.grain or f"one row per {', '.join(spec.key)}", spec.key, fields)
    if fields:
        check_key(output, place.at("key"), found)
    else:
        found.add("bad-value", "this output has no columns", "list them", place.at("produces"))
    return output


def _in_utc(spec: ManifestDocument) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name, column)
        for name, output in spec.outputs.items()
        for column, produced in output.produces.items()
        if produced.zone_in
    )


def _check_reference(child: Entity, column: str, parent: str, outputs: dict[str, Entity]) -> None:
    type = child.field(column).type
    if parent not in outputs:
        raise Invalid("unknown-name", f"there is no output `{parent}`", suggest(parent, outputs))
    key = outputs[parent].key
    if len(key) > 1:
        message = f"`{column}` alone cannot name a row of `{parent}`, whose key is {listed(key)}"
        raise Invalid("bad-key", message, "refer to an output with a key of one column")
    theirs = outputs[parent].fields.get(key[0]) if key else None
    if type and theirs and theirs.type and type.kind != theirs.type.kind:
        message = f"`{column}` is {type}, and the key of `{parent}` is {theirs.type}"
        raise Invalid("type-mismatch", message, "give both the same type")


def _check_parameter(name: str, spec: ParameterSpec) -> None:
    if spec.type not in _ANY_NUMBER and read_type(spec.type).kind == "variant":
        raise Invalid("type-mismatch", "a parameter cannot be a variant", "use a string", ("type",))
    for text in (spec.min, spec.max, spec.default):
        if text is not None:
            _argument(name, spec, text)


def _argument(name: str, spec: ParameterSpec, text: str) -> Argument:
    def read(written: str) -> Argument:
        if spec.type not in _ANY_NUMBER:
            type = read_type(spec.type)
            return Argument(parse_literal(str(written), type), type)
        if (number := plain_number(written.strip())) is None:
            raise Invalid("bad-value", f"`{written}` is not a number", "write one such as `0.9`")
        return Argument(number, number_type(number), spec.type == "float")

    def is_less(a: Argument, b: Argument) -> bool:
        return Decimal(a.text) < Decimal(b.text) if a.type.is_number else a.text < b.text

    value = read(text)
    if spec.min is not None and is_less(value, read(spec.min)):
        message = f"`{name}` is {text}, below the least that the step allows"
        raise Invalid("out-of-bounds", message, f"use {spec.min} or more")
    if spec.max is not None and is_less(read(spec.max), value):
        message = f"`{name}` is {text}, above the most that the step allows"
        raise Invalid("out-of-bounds", message, f"use {spec.max} or less")
    return value


def usable_manifest(
    index: Index, use: str, as_macro: bool, place: Place, found: Findings
) -> StepManifest | None:
    is_local = bool(index.specs("manifest", use))
    used = (
        manifest(index, use)
        if is_local
        else found.attempt(place, _borrowed, index, use, place, found)
    )
    if used and (used.kind == "sql_macro") != as_macro:
        help = "wire it in a steps document" if as_macro else "use it in a mapping, as `step:`"
        found.add("wrong-step-kind", f"`{use}` is a {used.kind}", help, place)
        return None
    return used if used and used.is_sound else None


def _borrowed(index: Index, use: str, place: Place, found: Findings) -> StepManifest | None:
    known = libraries(index)
    holders = _libraries_with(index, use)
    if len(holders) > 1:
        message = f"the libraries {listed(holders)} each declare `{use}`"
        raise Invalid("duplicate-name", message, "keep one of them")
    if not (holders and (library := known[holders[0]])):
        if all(known.values()):
            found.missing("manifest", use, place, _in_libraries(index, known, use))
        return None
    borrowed = manifest(library, use)
    file = library.sites["manifest", use][0].path
    if not (borrowed and borrowed.is_sound) or file in library.faulty_files:
        message = f"`{use}` has errors, in `{file}` of the library `{holders[0]}`"
        help, causes = "run `winze check` on the library", _in_libraries(index, holders, use)
        found.problems.append(Problem("broken-library", message, help, place, causes=causes))
        return None
    return borrowed


def borrowed_body(index: Index, use: str) -> tuple[Cause, ...]:
    """Where a manifest's body is, unless it is this model's own."""
    if index.specs("manifest", use):
        return ()
    return _in_libraries(index, _libraries_with(index, use), use, "body")


def _libraries_with(index: Index, use: str) -> list[str]:
    known = libraries(index).items()
    return [alias for alias, library in known if library and library.specs("manifest", use)]


def _in_libraries(index: Index, aliases: Iterable[str], use: str, *steps: str) -> tuple[Cause, ...]:
    paths = settings_of(index).libraries
    return tuple(
        Cause(folder_of(paths[alias], True), ("manifest", use), steps) for alias in aliases
    )


def arguments_for(
    used: StepManifest, given: dict[str, str], place: Place, found: Findings
) -> dict[str, Argument] | None:
    """Every parameter's value, or None after a mistake."""
    before = len(found.problems)
    check_names(given, used.parameters, "parameter", used, place, found)
    arguments = {}
    for name, spec in used.parameters.items():
        text = given.get(name, spec.default)
        if text is None and len(found.problems) == before:
            message = f"`{used.name}` needs the parameter `{name}`"
            found.add("missing-key", message, "give it under `parameters`", place)
        elif text is not None and (
            value := found.attempt(place.at(name), _argument, name, spec, text)
        ):
            arguments[name] = value
    return arguments if len(found.problems) == before else None


def check_names(
    given: Iterable[str],
    known: Collection[str],
    noun: str,
    of: StepManifest,
    at: Place,
    found: Findings,
) -> None:
    for name in given:
        if name not in known:
            help = suggest(name, known) if known else "remove it"
            found.add("unknown-name", f"`{of.name}` has no {noun} `{name}`", help, at.key(name))


def placeholders(body: str) -> set[str]:
    return {match[1] for match in _PLACEHOLDER.finditer(body) if match[1]}


def filled(body: str, fill: Callable[[str], str]) -> str:
    return _PLACEHOLDER.sub(lambda match: fill(match[1]) if match[1] else match[0], body)
