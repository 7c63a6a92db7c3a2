"""What each rule asks of a row, in words. Names are in backticks, as in a diagnostic."""

from typing import assert_never

from winze_engine.diagnostics import listed
from winze_engine.model.entities.entities import ExpressionRule
from winze_engine.model.entities.rules import FieldRule
from winze_engine.model.pipelines import NullKey, OnField, Reference, Rule, Unreadable
from winze_engine.views.plain import Plain, present


def describe_rule(rule: FieldRule) -> Plain:
    return present(
        rule=rule.test,
        on_fail=rule.on_fail,
        values=list(rule.values),
        regex=rule.pattern and str(rule.pattern),
        meaning=_demand(rule),
    )


def meaning_of(rule: Rule) -> str:
    match subject := rule.subject:
        case OnField():
            return f"`{subject.column}` {_demand(subject.rule)}"
        case ExpressionRule():
            return f"`{subject.expression.text}` must hold"
        case Reference(relationship=via):
            columns = listed(column for column, _ in via.references)
            return f"{columns} must name a row of `{via.parent}`"
        case NullKey():
            return "every part of the key must have a value"
        case Unreadable(key="each"):
            return "what `each` names must be a list, or be missing"
        case Unreadable():
            return "the values in `where` must be readable"
    assert_never(subject)


def _demand(rule: FieldRule) -> str:
    """It follows the name of a field."""
    match rule.test:
        case "coercible":
            return "must be readable as its type"
        case "not_null":
            return "must have a value"
        case "range_min":
            return f"must be at least {rule.values[0]}"
        case "range_max":
            return f"must be at most {rule.values[0]}"
        case "length_min":
            return f"must have a length of at least {rule.values[0]}"
        case "length_max":
            return f"must have a length of at most {rule.values[0]}"
        case "pattern":
            return f"must match `{rule.pattern}`"
        case "in_enum":
            return "must be a value that its `enum_map` gives"
        case "in_set":
            return f"must be one of {listed(rule.values)}"
        case "unique":
            return "must be in no other row"
        case "normalize":
            return "must be in Unicode's composed form, NFC"
        case "charset":
            return f"must have only the characters `{str(rule.pattern).removesuffix('*')}`"
    assert_never(rule.test)
