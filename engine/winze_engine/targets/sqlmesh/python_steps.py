"""The SQLMesh model that wraps one output of a Python step."""

from pprint import pformat
from typing import Any

from winze_engine.diagnostics import Place, Problem, listed
from winze_engine.incremental.index import Index
from winze_engine.model.dependencies import behind_source
from winze_engine.model.entities.entities import PRIVATE, Entity
from winze_engine.model.locations import has_location
from winze_engine.model.names import VERSION_COLUMNS
from winze_engine.model.privacy import MASK, private_columns
from winze_engine.model.resolving import Findings
from winze_engine.model.steps.steps import Step, find_entity, step_files_digest
from winze_engine.model.values.types import VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.dialects.json_numbers import TOO_WIDE
from winze_engine.sql.tables import Table
from winze_engine.targets.artifacts import Artifacts, sealed
from winze_engine.targets.platforms import PLATFORMS
from winze_engine.targets.sqlmesh.schedules import scheduled
from winze_selectors import Relation

# Of a statement, in characters. A longer one only takes longer to plan.
_ENOUGH = 1_000_000
_WRAPPER = '''\
"""The output `{output}` of the step {use}.

{table}.sql publishes it once its checks have passed.
"""

from sqlmesh import model

from macros.winze_steps import read_step_files, run_step

STEP = {step}
FILES = read_step_files(__file__)


@model(
{settings}
)
def execute(context, **kwargs):
    yield from run_step(context, STEP, FILES, {output!r}, kwargs["snapshot"])
'''


def wrapper_file(
    index: Index, step: Step, output: str, staged: Table, context: Context
) -> Artifacts:
    table = step.outputs[output].name
    settings = {
        "name": context.ref(staged.relation),
        "kind": "FULL",
        **scheduled(staged, index),
        "ignored_rules": "ALL",
        "dialect": context.dialect.name,
        "description": staged.description,
        "columns": {context.id(column.name): column.type for column in staged.columns},
        "depends_on": [
            context.ref(read) for read in step.inputs.values() if _is_model(index, read)
        ],
        "audits": [context.id(check.name) for check in staged.audits],
        "stamp": step_files_digest(index),
    }
    lines = [f"    {key}={_literal(value, len(key) + 5)}," for key, value in settings.items()]
    body = _WRAPPER.format(
        output=output,
        use=step.use,
        table=table,
        step=_literal(_contract(index, step, context), len("STEP = ")),
        settings="\n".join(lines),
    )
    return sealed(f"models/{staged.relation.layer}/{table}.py", body)


def exposed_values(index: Index, step: Step, context: Context) -> list[Problem]:
    """Nothing shows what Python does, so a column is private unless it says otherwise."""
    database, found = context.dialect.name, Findings(Place("step", step.name))
    if PLATFORMS[database].takes_rows != "as_constants" or step.query is not None:
        return []
    for name, output in step.outputs.items():
        private = private_columns(index, output.name)
        exposed = [
            field.name
            for field in output.fields.values()
            if field.name in private and field.classification in (None, *PRIVATE)
        ]
        if exposed:
            message = (
                f"{database} takes a Python step's rows only as constants, so its history of "
                f"queries would keep the private values of {listed(exposed)}"
            )
            help = (
                "give a column that holds nothing private `classification: internal`, "
                "and bring the others in by a SQL step"
            )
            found.add("engine-limit", message, help, found.here.at("outputs", name))
    return found.problems


def _is_model(index: Index, read: Relation) -> bool:
    return not (read.is_source and has_location(index, read))


def _contract(index: Index, step: Step, context: Context) -> dict[str, Any]:
    assert step.manifest
    inputs = {}
    for name, table in step.inputs.items():
        requires = list(step.manifest.inputs[name])
        read = behind_source(index, table)
        entity = None if read.is_source else find_entity(index, read.owner)
        inputs[name] = {
            "table": context.ref(table),
            "is_source": not _is_model(index, table),
            "requires": requires,
            "key": list(entity.key) if entity else [],
            # SQLMesh stores names in lower case on a database that ignores it.
            "spellings": [c for c in (entity.fields if entity else requires) if c != c.lower()],
        }
        if entity and entity.keeps_versions:
            inputs[name]["versions"] = list(VERSION_COLUMNS)
    contract: dict[str, Any] = {
        "use": step.use,
        "runtime_lock": step.manifest.runtime_lock,
        "entrypoint": step.manifest.entrypoint,
        "inputs": inputs,
        "arguments": {
            name: ("float" if argument.is_float else argument.type.kind, argument.text)
            for name, argument in step.arguments.items()
        },
        "outputs": {
            name: {
                "key": list(output.key),
                "columns": {column: str(field.type) for column, field in output.fields.items()},
                "required": [field.name for field in output.fields.values() if field.required],
                "masks": {c: MASK for c in output.key if c in private_columns(index, output.name)},
            }
            for name, output in step.outputs.items()
        },
    }
    if (takes_rows := PLATFORMS[context.dialect.name].takes_rows) != "as_a_frame":
        contract["dialect"] = context.dialect.name
        if takes_rows == "as_constants":
            limit = context.dialect.max_statement_length or _ENOUGH
            contract["longest_statement"] = min(limit, _ENOUGH)
        if context.dialect.json_value:
            contract["too_wide"] = TOO_WIDE
        for name, output in step.outputs.items():
            contract["outputs"][name]["casts"] = [_cast(c, output, context) for c in output.fields]
    return contract


def _cast(column: str, output: Entity, context: Context) -> str:
    """From the text of a value that the step returned."""
    dialect, type = context.dialect, output.type_of(column)
    is_parsed = type == VARIANT and dialect.json_value
    value = "PARSE_JSON(_winze_text)" if is_parsed else dialect.cast("_winze_text", type)
    return f"{value} AS {context.id(column)}"


def _literal(value: object, column: int) -> str:
    text = pformat(value, width=100 - column, sort_dicts=False, compact=True)
    return text.replace("\n", "\n" + " " * column)
