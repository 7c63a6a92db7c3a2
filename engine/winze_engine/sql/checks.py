"""A check as an audit's query, and several as the statement that guards a table."""

from collections.abc import Sequence

from winze_engine.sql.layout import nested, select, union_all
from winze_engine.sql.tables import Check, Context, TableName


def _subject(check: Check, context: Context) -> str:
    return context.ref(check.subject) if isinstance(check.subject, TableName) else check.subject


def _problem(check: Check, subject: str) -> str:
    message = f"'{check.name}: ' || {check.message}"
    if check.message.startswith("'"):
        message = f"'{check.name}: {check.message[1:]}"
    return "\n".join(
        filter(None, [f"SELECT {message} AS problem", f"FROM {subject}", *check.clauses])
    )


def _first(problems: str) -> str:
    # Without the limit, an engine may move the error in front of the filters that hold it back.
    return nested(problems + "\nLIMIT 1") + " AS first_problem"


def audit_query(check: Check, context: Context, subject: str | None = None) -> str:
    subject = subject or _subject(check, context)
    if not check.explains:
        return select(check.columns, f"FROM {subject}", *check.clauses)
    # Tools only count an audit's rows, so an error among its columns would never be raised.
    stop = context.idioms.stop.format("problem")
    return select(["problem"], f"FROM {_first(_problem(check, subject))}", f"WHERE {stop}")


def guard_statement(checks: Sequence[Check], context: Context) -> str:
    problems = union_all(_problem(check, _subject(check, context)) for check in checks)
    stop = context.idioms.stop.format("problem")
    return context.idioms.evaluate.format(f"SELECT {stop} AS stopped\nFROM {_first(problems)}")
