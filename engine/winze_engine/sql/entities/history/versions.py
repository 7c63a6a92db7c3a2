"""When each version of a key holds, under `scd: type2`."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.values.types import TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.columns import IS_CURRENT, IS_DELETION, IS_MARKED
from winze_engine.sql.entities.dedupe import IS_REPLACED
from winze_engine.sql.entities.history.columns import (
    ARCHIVED_AT,
    BATCH,
    DIGEST,
    ENDED_AT,
    LEFT_AT,
    LEFT_IN,
    PLACE,
)
from winze_engine.sql.entities.history.order import HistoryOrder
from winze_engine.sql.query import Stage
from winze_engine.sql.text.layout import case, either, named

_REPEATS = names.WORKING_PREFIX + "repeats"
# The next row says the same, and is published in its place with this one's start.
IS_REPEATED = names.WORKING_PREFIX + "is_repeated"
_START = names.WORKING_PREFIX + "start"
_NEXT_START = names.WORKING_PREFIX + "next_start"
_FROM, _TO = names.WORKING_PREFIX + "from", names.WORKING_PREFIX + "to"
_CAP = names.WORKING_PREFIX + "cap"
_EARLIER = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
_LATER = "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"


class Versions:
    def __init__(self, pipeline: Pipeline, order: HistoryOrder, context: Context) -> None:
        self._pipeline, self._order, self._context = pipeline, order, context
        peers = list(order.peers)
        if columns.has_marks(pipeline):
            peers.append(f"{IS_MARKED} AND {IS_REPLACED}")
        self._oldest_first = f"PARTITION BY {', '.join(peers)} ORDER BY {PLACE} DESC"
        dated_by = context.dialect.cast(context.id(pipeline.entity.versions_dated_by), TIMESTAMP)
        self._time = f"COALESCE({dated_by}, {names.INGESTED_AT}, {ARCHIVED_AT})"

    def _over(self, function: str, frame: str = "") -> str:
        return f"{function} OVER ({self._oldest_first}{frame and ' ' + frame})"

    def dated(self, previous: str) -> Stage:
        """A deletion, or a row that comes after one, may still have the last version's time."""
        gaps = []
        if self._pipeline.has_deletions:
            gaps += [IS_DELETION, self._over(f"LAG({IS_DELETION})")]
        repeats = f"{DIGEST} = {self._over(f'LAG({DIGEST})')}"
        if self._order.is_whole:
            # Of a row that was never archived, nothing says when it left.
            left_in = self._over(f"LAG(NULLIF({LEFT_IN}, 0))")
            was_gone = f"{self._order.is_whole} AND {left_in} < {BATCH}"
            gaps.append(was_gone)
            repeats += f"\n  AND NOT COALESCE({was_gone}, FALSE)"
        start = self._time
        if gaps:
            latest = self._over(f"MAX({self._time})", _EARLIER)
            has_moved = f"{names.INGESTED_AT} > {self._over(f'MAX({names.INGESTED_AT})', _EARLIER)}"
            arrival = case([(has_moved, names.INGESTED_AT)], ARCHIVED_AT)
            is_stale = f"({either(gaps)})\n  AND {self._time} <= {latest}"
            start = case([(is_stale, f"GREATEST({arrival}, {latest})")], start)
        projections = ["*", named(f"COALESCE({repeats}, FALSE)", _REPEATS), named(start, _START)]
        return Stage.of(
            "dated",
            "When each row starts, and if it repeats the one before.",
            projections,
            previous,
        )

    def followed(self, previous: str) -> Stage:
        next_start = self._over(f"MIN({case([(f'NOT {_REPEATS}', _START)])})", _LATER)
        projections = [
            "*",
            named(f"COALESCE({self._over(f'LEAD({_REPEATS})')}, FALSE)", IS_REPEATED),
            named(next_start, _NEXT_START),
        ]
        return Stage.of("followed", "When the next change starts.", projections, previous)

    def spanned(self, previous: str) -> Stage:
        own = case([(f"NOT {_REPEATS}", f"LEAST({_START}, {_NEXT_START})")])
        start = self._over(f"MAX({own})", "ROWS UNBOUNDED PRECEDING")
        end = f"LEAST({_NEXT_START}, {case([(f'{ENDED_AT} < {start}', start)], ENDED_AT)})"
        if is_gone := self._order.is_gone:
            stays_gone = f"{is_gone} AND COALESCE({LEFT_IN} < {self._over(f'LEAD({BATCH})')}, TRUE)"
            end = case([(stays_gone, f"LEAST(GREATEST({LEFT_AT}, {start}), {end})")], end)
        comment = (
            "When each version holds. One that came late ends by the time that the next starts."
        )
        return Stage.of("spanned", comment, ["*", named(start, _FROM), named(end, _TO)], previous)

    def parted(self, previous: str, is_version: str) -> Stage | None:
        if not self._pipeline.is_merged:
            return None
        key = ", ".join(map(self._context.id, self._pipeline.entity.key))
        order = f"{IS_CURRENT}, {_FROM}, {names.SOURCE}, {PLACE} DESC"
        start = case([(is_version, _FROM)])
        cap = f"MIN({start}) OVER (PARTITION BY {key} ORDER BY {order} {_LATER})"
        comment = "A key that has moved to another source has one version at a time there too."
        return Stage.of("parted", comment, ["*", named(cap, _CAP)], previous)

    def projections(self) -> list[str]:
        spans = {names.VALID_FROM: _FROM, names.VALID_TO: _TO}
        if self._pipeline.is_merged:
            spans = {name: f"LEAST({sql}, {_CAP})" for name, sql in spans.items()}
        return [named(sql, name) for name, sql in spans.items()]
