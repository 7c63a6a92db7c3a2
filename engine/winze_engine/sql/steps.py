"""The tables of a step: each output is staged, checked beside its siblings, and then published."""

from winze_engine.model.entities.entities import Entity, ExpressionRule
from winze_engine.model.steps.steps import Step
from winze_engine.model.values.chains import cast_chain
from winze_engine.model.values.paths import Path
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.rules import expression_violation
from winze_engine.sql.messages import quoted
from winze_engine.sql.query import Query, Stage, copy_of
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.sources import type_guards
from winze_engine.sql.tables import Check, Column, Load, Table, check_name
from winze_engine.sql.text.layout import case, indent, named, nested, select, where
from winze_selectors import Relation

STRICTNESS = "winze_ansi_mode"


def step_tables(step: Step, context: Context) -> list[Table]:
    staged = {name: staged_output(step, output, context) for name, output in step.outputs.items()}
    references = {name: _references(step, name, context) for name in step.outputs}
    # Outputs name each other's rows, so all are published or none is.
    guards = [check for table in staged.values() for check in table.audits]
    guards += [check for checks in references.values() for check in checks]
    guards += type_guards(step.inputs.values(), context)
    tables = list(staged.values())
    for name, output in step.outputs.items():
        published = Table(
            Relation.entity(output.name),
            output.grain,
            copy_of(staged[name].relation, [*map(context.id, output.fields)], context),
            _columns(output, context),
            tuple(references[name]),
            tuple(guards),
            tuple(table.relation for other, table in staged.items() if other != name),
        )
        tables.append(published)
    return tables


def query_of(step: Step, context: Context) -> str:
    from winze_engine.sql.step_bodies import respell

    tables = {name: context.before_alias(table) for name, table in step.inputs.items()}
    return respell(step.query or "", context.dialect, tables)


def _columns(output: Entity, context: Context) -> tuple[Column, ...]:
    return tuple(
        Column(name, context.dialect.type_name(output.type_of(name)), field.description)
        for name, field in output.fields.items()
    )


def staged_output(step: Step, output: Entity, context: Context) -> Table:
    name = Relation.helper(output.name, "staged")
    description = f"What the step {step.name} gave for {output.name}, before it is published."
    rules = tuple(_rule(rule, output, name, context) for rule in output.expression_rules)
    if step.query is None:
        return Table(name, description, None, _columns(output, context), rules, load=Load.PYTHON)
    assert step.manifest
    # The body's values are read as a mapping reads bronze's: strictly, and in any session zone.
    extraction, text = Extraction(context.dialect, "body"), context.dialect.string
    projections, breaches = [], []
    for field in output.fields.values():
        type = output.type_of(field.name)
        value = extraction.read(field.name, Path(field.name), cast_chain(type))
        projections.append(named(value.sql, context.id(field.name)))
        if value.failed:
            breaches.append((value.failed, text(f"{field.name} is not {type}")))
        if field.required:
            breaches.append((f"({value.sql}) IS NULL", text(f"{field.name} is NULL")))
    projections.append(named(case(breaches), columns.FAILED_CAST))
    stages = [Stage("body", "The step's own query.", [query_of(step, context)])]
    stages += extraction.stages("body")
    comment = "The output's columns, and the first promise of the manifest that each row breaks."
    stages.append(Stage.of("checked", comment, projections, stages[-1].name))
    audits = (*_contract(output, name, context), *rules)
    stamp = step.manifest.runtime_lock
    query, guards = Query(stages, tuple(step.inputs.values())), _strictness(context)
    return Table(name, description, query, audits=audits, guards=guards, stamp=stamp)


def _strictness(context: Context) -> tuple[Check, ...]:
    """winze's own SQL tests for an overflow. A body counts on the database to raise it."""
    hides_errors = context.dialect.hides_errors
    if hides_errors is None:
        return ()
    message = context.dialect.string(
        "a SQL step needs ANSI mode, or an overflow or a failed cast would pass unseen"
    )
    description = "The session raises errors."
    once = "(SELECT 1 AS one) AS once"
    return (Check(STRICTNESS, description, once, (), (f"WHERE {hides_errors}",), message),)


def _key_text(output: Entity, context: Context) -> str:
    return quoted(output.key, context.masked_in(output.name), context)


def _contract(output: Entity, staged: Relation, context: Context) -> list[Check]:
    key, key_text = [*map(context.id, output.key)], _key_text(output, context)
    return [
        Check(
            check_name(output.name, "_contract"),
            "Every value is as the step's manifest promises.",
            staged,
            (),
            (f"WHERE {columns.FAILED_CAST} IS NOT NULL",),
            f"{columns.FAILED_CAST} || ', key (' || {key_text} || ')'",
            explains=True,
        ),
        Check(
            check_name(output.name, "_key_unique"),
            "Every row has a key of its own.",
            staged,
            (*key, "COUNT(*) AS row_count"),
            (f"GROUP BY {', '.join(key)}", "HAVING COUNT(*) > 1"),
            f"'key (' || {key_text} || ') is repeated'",
        ),
    ]


def _rule(rule: ExpressionRule, output: Entity, staged: Relation, context: Context) -> Check:
    return Check(
        check_name(f"step_{output.name}_{rule.name}", ""),
        f"The rule {rule.name} holds.",
        staged,
        tuple(map(context.id, dict.fromkeys((*output.key, *rule.expression.columns)))),
        (f"WHERE {expression_violation(rule, context)}",),
        f"'broken at key (' || {_key_text(output, context)} || ')'",
    )


def _references(step: Step, name: str, context: Context) -> list[Check]:
    """Each output runs the step for itself, so only this shows one that is not really pure."""
    assert step.manifest
    child, checks = step.outputs[name], []
    for column, other in step.manifest.references[name].items():
        parent = step.outputs[other]
        ours, theirs = context.id(column), context.id(parent.key[0])
        parents = select(
            ["1"],
            f"FROM {context.before_alias(Relation.helper(parent.name, 'staged'))} AS parent",
            f"WHERE parent.{theirs} = referring_row.{ours}",
        )
        checks.append(
            Check(
                check_name(f"step_{child.name}_{column}_references_{parent.name}", ""),
                f"Every {column} that is not NULL names a row of {parent.name}.",
                f"{context.before_alias(Relation.helper(child.name, 'staged'))} AS referring_row",
                tuple(map(context.id, dict.fromkeys((*child.key, column)))),
                (where(f"{ours} IS NOT NULL", f"NOT EXISTS {indent(nested(parents)).lstrip()}"),),
                f"'key (' || {_key_text(child, context)} || ') names no row of {parent.name}'",
                also_reads=tuple(Relation.helper(o.name, "staged") for o in (child, parent)),
            )
        )
    return checks
