"""When a rule fires. Each condition is true for a violation, and false or NULL otherwise."""

from typing import assert_never

from winze_engine.model import names
from winze_engine.model.entities.entities import ExpressionRule
from winze_engine.model.entities.rules import FieldRule
from winze_engine.model.pipelines import NullKey, OnField, Pipeline, Reference, Rule, Unreadable
from winze_engine.model.values.types import Type
from winze_engine.sql.context import Context
from winze_engine.sql.entities.parents import Parents
from winze_engine.sql.entities.upcoming import upcoming
from winze_engine.sql.scalars.expressions import render_expression
from winze_engine.sql.text.layout import case, named, nested


def field_violation(rule: FieldRule, column: str, type: Type, context: Context) -> str:
    """For the rules that look at one value alone."""
    dialect = context.dialect
    match rule.test:
        case "not_null":
            return f"{column} IS NULL"
        case "range_min":
            return f"{column} < {dialect.literal(rule.values[0], type)}"
        case "range_max":
            return f"{column} > {dialect.literal(rule.values[0], type)}"
        case "length_min":
            return f"LENGTH({column}) < {rule.values[0]}"
        case "length_max":
            return f"LENGTH({column}) > {rule.values[0]}"
        case "in_set":
            return _not_among(column, rule.values, type, context)
        case "pattern" | "charset":
            assert rule.pattern
            return f"NOT {dialect.matches(column, rule.pattern)}"
        case "normalize":
            assert dialect.is_not_nfc
            return dialect.is_not_nfc.format(column)
    raise AssertionError(rule.test)


def expression_violation(rule: ExpressionRule, context: Context) -> str:
    read = {column: context.id(column) for column in rule.expression.columns}
    holds = render_expression(rule.expression, context.dialect, read)
    return f"NOT ({holds.sql})" + (f" OR {holds.failed}" if holds.failed else "")


def _parent_key(reference: Reference, position: int, context: Context) -> str:
    """The name under which a column of the parent is joined to the rows being judged."""
    return context.working(f"{names.WORKING_PREFIX}parent_{reference.relationship.name}_{position}")


def referring_columns(reference: Reference, context: Context) -> list[str]:
    return [context.id(ours) for ours, _ in reference.relationship.references]


def parent_join(reference: Reference, ours: list[str], context: Context) -> str:
    via = reference.relationship
    theirs = [context.id(column) for _, column in via.references]
    aliases = [_parent_key(reference, position, context) for position in range(len(theirs))]
    keys = upcoming(
        via.parent, list(map(named, theirs, aliases)), context, f"GROUP BY {', '.join(theirs)}"
    )
    on = " AND ".join(f"{column} = {alias}" for column, alias in zip(ours, aliases, strict=True))
    return f"LEFT JOIN {nested(keys)} AS {context.working(f'{via.name}__parents')} ON {on}"


def is_orphan(reference: Reference, ours: list[str], context: Context) -> str:
    """After `parent_join`."""
    given = [f"{column} IS NOT NULL" for column in ours]
    return " AND ".join([*given, f"{_parent_key(reference, 0, context)} IS NULL"])


def violation(rule: Rule, pipeline: Pipeline, context: Context) -> str:
    """For every rule but `unique`, which the staged table counts in a stage of its own."""
    subject = rule.subject
    if isinstance(subject, OnField):
        return _column_violation(subject, pipeline, context)
    if isinstance(subject, ExpressionRule):
        return expression_violation(subject, context)
    if isinstance(subject, Reference):
        return is_orphan(subject, referring_columns(subject, context), context)
    if isinstance(subject, NullKey):
        return Parents(pipeline, context).lacks_key
    if isinstance(subject, Unreadable):
        raise AssertionError("each mapping gives this verdict itself")
    assert_never(subject)


def _column_violation(subject: OnField, pipeline: Pipeline, context: Context) -> str:
    entity = pipeline.entity
    column, type = context.id(subject.column), entity.type_of(subject.column)
    if subject.rule.test != "in_enum":
        return field_violation(subject.rule, column, type, context)
    by_source = {
        context.dialect.string(mapping.source.name): _not_among(column, admitted, type, context)
        for mapping in pipeline.mappings
        if (field := mapping.fields.get(subject.column)) and (admitted := field.enum_values)
    }
    if len(verdicts := set(by_source.values())) == 1:
        return verdicts.pop()
    return case([(f"{names.SOURCE} = {source}", fires) for source, fires in by_source.items()])


def _not_among(column: str, values: tuple[str, ...], type: Type, context: Context) -> str:
    return f"{column} NOT IN ({', '.join(context.dialect.literal(v, type) for v in values)})"
