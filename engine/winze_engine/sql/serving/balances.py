"""When a balance holds: at its own point in time or, if it is carried, until its next row."""

from collections.abc import Sequence

from winze_engine.model import names
from winze_engine.sql.text.layout import named

POINT, SINCE, UNTIL = (names.WORKING_PREFIX + name for name in ("point", "since", "until"))


def span_of(since: str, time: str, carried_by: Sequence[str] | None) -> tuple[list[str], str]:
    """Columns for the rows `held`, and the condition that one of them counts at one of `points`."""
    if carried_by is None:
        return [named(since, SINCE)], f"held.{SINCE} = points.{POINT}"
    peers = f"PARTITION BY {', '.join(carried_by)} " if carried_by else ""
    until = f"LEAD({since}) OVER ({peers}ORDER BY {time})"
    lasts = f"points.{POINT} < held.{UNTIL} OR held.{UNTIL} IS NULL"
    holds = f"held.{SINCE} <= points.{POINT}\n  AND ({lasts})"
    return [named(since, SINCE), named(until, UNTIL)], holds
