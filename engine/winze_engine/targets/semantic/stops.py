"""A tool lets people ask what it cannot answer. There the figure's own SQL stops the query."""

from winze_engine.sql.dialects import Dialect


def unless(dialect: Dialect, is_wrong: str, message: str, figure: str) -> str:
    # A constant message would be raised while the query is planned.
    stop = dialect.stop.format(f"CASE WHEN {is_wrong} THEN {dialect.string(message)} END")
    return f"CASE WHEN {stop} IS NULL THEN {figure} END"
