"""When a rule fires. Each condition is true for a violation, and false or NULL otherwise."""

from winze_engine.model import names
from winze_engine.model.entities import ExpressionRule
from winze_engine.model.mappings import Reading
from winze_engine.model.pipelines import OnField, Pipeline, Reference, Rule
from winze_engine.model.rules import FieldRule
from winze_engine.model.types import Type
from winze_engine.sql import columns
from winze_engine.sql.expressions import render_expression
from winze_engine.sql.layout import case
from winze_engine.sql.tables import Context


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


def parent_key(reference: Reference, position: int, context: Context) -> str:
    """The name under which a column of the parent is joined to the rows being judged."""
    return context.working(f"{names.WORKING_PREFIX}parent_{reference.relationship.name}_{position}")


def violation(rule: Rule, pipeline: Pipeline, context: Context) -> str:
    subject = rule.subject
    if isinstance(subject, OnField):
        return _column_violation(subject, pipeline, context)
    if isinstance(subject, ExpressionRule):
        return expression_violation(subject, context)
    if isinstance(subject, Reference):
        given = [f"{context.id(ours)} IS NOT NULL" for ours, _ in subject.relationship.references]
        return " AND ".join([*given, f"{parent_key(subject, 0, context)} IS NULL"])
    return " OR ".join(f"{context.id(part)} IS NULL" for part in pipeline.entity.key)


def _column_violation(subject: OnField, pipeline: Pipeline, context: Context) -> str:
    entity = pipeline.entity
    column, type = context.id(subject.column), entity.type_of(subject.column)
    if subject.rule.test == "unique":
        return f"{column} IS NOT NULL AND {_is_shared(column, pipeline)}"
    if subject.rule.test != "in_enum":
        return field_violation(subject.rule, column, type, context)
    by_source = {
        context.dialect.string(mapping.source): _not_among(column, admitted, type, context)
        for mapping in pipeline.mappings
        if isinstance(field := mapping.fields.get(subject.column), Reading)
        and (admitted := field.chain.enum_values)
    }
    if len(verdicts := set(by_source.values())) == 1:
        return verdicts.pop()
    return case([(f"{names.SOURCE} = {source}", fires) for source, fires in by_source.items()])


def _is_shared(column: str, pipeline: Pipeline) -> str:
    if not pipeline.entity.is_incremental:
        peers = [column, columns.IS_DUPLICATE] if pipeline.entity.dedupe else [column]
        return f"COUNT(*) OVER (PARTITION BY {', '.join(peers)}) > 1"
    # A replayed row gives way to any other, and never turns one away.
    is_replay = f"{columns.ORIGIN} = {columns.FROM_REJECTS}"
    count = f"COUNT(CASE WHEN {columns.IS_CONTENDER}{{}} THEN 1 END) OVER (PARTITION BY {column})"
    others = count.replace("{}", f" AND NOT {is_replay}", 1)
    return case([(is_replay, count.replace("{}", "", 1))], others) + " > 1"


def has_duplicates(pipeline: Pipeline) -> bool:
    """Whether rows are ranked within their key: to dedupe, or against an earlier run's rows."""
    return bool(pipeline.entity.dedupe) or pipeline.entity.is_incremental


def _not_among(column: str, values: tuple[str, ...], type: Type, context: Context) -> str:
    return f"{column} NOT IN ({', '.join(context.dialect.literal(v, type) for v in values)})"
