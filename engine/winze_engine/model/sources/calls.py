"""The ways in which a mapping may write one transform."""

from contextlib import suppress

from winze_engine.diagnostics import Invalid, listed
from winze_engine.model.values.chains import Call
from winze_engine.syntax.specs.mappings import KeyMappingSpec, TransformSpec


def calls_of(name: str, spec: KeyMappingSpec) -> dict[int, Call]:
    """As they are written, by their places. One of the wrong shape is left out."""
    calls = {}
    for i, written in enumerate(spec.transform):
        if isinstance(written, str):
            is_meant = written == name
        else:
            is_meant = name in written or written.get("name") == name
        if is_meant:
            with suppress(Invalid):
                calls[i] = call_of(written, i)
    return calls


def call_of(written: TransformSpec, position: int) -> Call:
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
