"""A check as an audit's query, and several as the query that guards a table."""

from collections.abc import Iterable

from winze_engine.sql.context import Context
from winze_engine.sql.tables import Check
from winze_engine.sql.text.layout import nested, select, union_all
from winze_selectors import Relation


def audit_query(check: Check, context: Context, subject: str | None = None) -> str:
    subject = subject or _subject(check, context)
    if not check.explains:
        return select(check.columns, f"FROM {subject}", *check.clauses)
    # Without the limit, a database may move the error in front of the filters that hold it back.
    first = nested(_problem(check, subject, check.detail) + "\nLIMIT 1")
    # Tools only count an audit's rows, so an error among its columns would never be raised.
    stop = context.dialect.stop.format("problem")
    return select(["problem"], f"FROM {first} AS first_problem", f"WHERE {stop}")


def guard_query(checks: Iterable[Check], context: Context) -> str:
    """No row if all is well, else one that says what is wrong."""
    problems = (_problem(check, _subject(check, context), check.detail) for check in checks)
    return union_all(problems) + "\nLIMIT 1"


def problems_query(check: Check, context: Context) -> str:
    """A sentence for each row that breaks it."""
    return _problem(check, _subject(check, context))


def _subject(check: Check, context: Context) -> str:
    return context.ref(check.subject) if isinstance(check.subject, Relation) else check.subject


def _problem(check: Check, subject: str, detail: str | None = None) -> str:
    message = f"'{check.name}: ' || {check.message}".replace("' || '", "")
    if detail:
        message += f"\n  || {detail}"
    clauses = filter(None, check.clauses)
    return "\n".join([f"SELECT {message} AS problem", f"FROM {subject}", *clauses])
