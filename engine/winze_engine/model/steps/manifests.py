"""A step's manifest: the contract of code that the compiler never imports or runs."""

import re
from collections.abc import Callable

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity, Field, check_key
from winze_engine.model.resolving import Findings, read_type, resolver
from winze_engine.model.steps.parameters import check_parameter
from winze_engine.model.values.types import TIMESTAMP, Type
from winze_engine.syntax.specs.steps import ManifestDocument, OutputSpec, ParameterSpec, StepKind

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
        found.attempt(here.at("parameters", parameter), check_parameter, parameter, declared_as)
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


def placeholders(body: str) -> set[str]:
    return {match[1] for match in _PLACEHOLDER.finditer(body) if match[1]}


def filled(body: str, fill: Callable[[str], str]) -> str:
    return _PLACEHOLDER.sub(lambda match: fill(match[1]) if match[1] else match[0], body)
