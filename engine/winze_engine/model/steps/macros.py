"""A `sql_macro` step in a mapping: a whole field, or one link of a chain."""

from collections.abc import Mapping

from winze_engine.diagnostics import Invalid, Place, Problem
from winze_engine.incremental.index import Index
from winze_engine.model.entities.catalog import Derivation
from winze_engine.model.expressions.expressions import macro_call, parse_expression
from winze_engine.model.resolving import Findings
from winze_engine.model.steps.manifests import StepManifest, filled
from winze_engine.model.steps.uses import arguments_for, borrowed_body, usable_manifest
from winze_engine.model.values.chains import Call


def macro_derivation(
    index: Index, use: str, parameters: dict[str, str], place: Place, found: Findings
) -> Derivation | None:
    used = usable_manifest(index, use, True, place.at("step"), found)
    body = used and _body(index, used, parameters, place, found)
    return Derivation(body, tuple(used.accepts), used.accepts) if used and body else None


def macro_link(
    index: Index, written: Mapping[str, object], place: Place, found: Findings
) -> Call | None:
    use, parameters = written["step"], written.get("parameters", {})
    is_link = written.keys() <= {"step", "parameters"}
    if not (is_link and isinstance(use, str) and isinstance(parameters, dict)):
        help = "write `{step: ref@version}`, with `parameters: {name: value}` if it has any"
        found.add("wrong-shape", "this is not a link to a macro", help, place)
        return None
    used = usable_manifest(index, use, True, place.at("step"), found)
    if used and len(used.accepts) != 1:
        message = f"a chain passes on one value, and `{use}` accepts {len(used.accepts)}"
        help = "map the field with `step:` and a path for each"
        found.add("recipe-inputs", message, help, place)
        return None
    body = used and _body(index, used, parameters, place, found)
    if not (used and body):
        return None
    [(argument, accepts)] = used.accepts.items()
    produced = [field.type for output in used.outputs.values() for field in output.fields.values()]
    gives = produced[0] if len(produced) == 1 else None
    return found.attempt(place, macro_call, body, argument, accepts, gives)


def _body(
    index: Index, used: StepManifest, given: dict[str, str], place: Place, found: Findings
) -> str | None:
    arguments = arguments_for(used, given, place.at("parameters"), found)
    if arguments is None:
        return None
    body = filled(used.body or "", lambda n: arguments[n].sql if n in arguments else f'"{n}"')
    if causes := borrowed_body(index, used.name):
        try:
            parse_expression(body, dict.fromkeys(used.accepts))
        except Invalid as invalid:
            problem = Problem(invalid.code, invalid.message, invalid.help, place, causes=causes)
            found.problems.append(problem)
            return None
    return body
