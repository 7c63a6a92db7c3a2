"""When each version of a key holds, under `scd: type2`."""

from functools import partial

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.values.types import TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.columns import (
    DIGEST,
    IS_CURRENT,
    IS_DELETION,
    IS_HEAD,
    IS_MARKED,
    SKIP,
)
from winze_engine.sql.entities.dedupe import IS_REPLACED
from winze_engine.sql.entities.history.columns import (
    ARCHIVED_AT,
    BATCH,
    ENDED_AT,
    IS_CORRECTED,
    IS_LATEST,
    LEFT_AT,
    LEFT_IN,
    PLACE,
)
from winze_engine.sql.entities.history.order import HistoryOrder
from winze_engine.sql.entities.staged import NextStage
from winze_engine.sql.query import Stage
from winze_engine.sql.text.layout import case, either, named

_REPEATS = names.WORKING_PREFIX + "repeats"
# The next row says the same, and is published in its place with this one's start.
IS_REPEATED = names.WORKING_PREFIX + "is_repeated"
_START = names.WORKING_PREFIX + "start"
_NEXT_START = names.WORKING_PREFIX + "next_start"
FROM, TO = names.WORKING_PREFIX + "from", names.WORKING_PREFIX + "to"
_CAP = names.WORKING_PREFIX + "cap"
_EARLIER = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
_LATER = "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING"


class Versions:
    # The columns that have the outcome, once the stages before `parted` have run.
    start, end, is_repeated = FROM, TO, IS_REPEATED

    def __init__(self, pipeline: Pipeline, order: HistoryOrder, context: Context) -> None:
        self._pipeline, self._order, self._context = pipeline, order, context
        self._earliest = partial(context.dialect.extreme, "LEAST")
        self._latest = partial(context.dialect.extreme, "GREATEST")
        peers = list(order.peers)
        if columns.has_marks(pipeline):
            peers.append(f"{IS_MARKED} AND {IS_REPLACED}")
        if pipeline.per:
            # One element stands for each version of a parent.
            peers.append(IS_HEAD)
        self._oldest_first = f"PARTITION BY {', '.join(peers)} ORDER BY {PLACE} DESC"
        dated_by = context.dialect.cast(context.id(pipeline.entity.versions_dated_by), TIMESTAMP)
        self._time = f"COALESCE({dated_by}, {names.INGESTED_AT}, {ARCHIVED_AT})"

    def steps(self) -> list[NextStage]:
        return [self.dated, self.followed, self.spanned, self.parted]

    def is_no_version(self, is_repeated: str | None = None) -> list[str]:
        is_repeated = is_repeated or self.is_repeated
        causes = [IS_DELETION] if self._pipeline.has_deletions else []
        causes += [IS_CORRECTED, f"{is_repeated} AND {self._order.parents.is_identified}"]
        return [*causes, f"{SKIP} IS NOT NULL"] if columns.has_skips(self._pipeline) else causes

    def _over(self, function: str, frame: str = "") -> str:
        return f"{function} OVER ({self._oldest_first}{frame and ' ' + frame})"

    def dated(self, previous: str) -> Stage:
        """A deletion, or a row that comes after one, may still have the last version's time."""
        gaps = []
        if self._pipeline.has_deletions:
            gaps += [IS_DELETION, self._over(f"LAG({IS_DELETION})")]
        repeats = f"{DIGEST} = {self._over(f'LAG({DIGEST})')}"
        if is_loose := self._order.is_loose:
            repeats += f"\n  AND NOT {is_loose} AND NOT {self._over(f'LAG({is_loose})')}"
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
            start = case([(is_stale, self._latest(arrival, latest))], start)
        projections = ["*", named(f"COALESCE({repeats}, FALSE)", _REPEATS), named(start, _START)]
        return Stage.of(
            "dated",
            "When each row starts, and if it repeats the one before.",
            projections,
            previous,
        )

    def followed(self, previous: str) -> Stage:
        next_start = self._over(f"MIN({case([(f'NOT {_REPEATS}', _START)])})", _LATER)
        if is_loose := self._order.is_loose:
            # An opening row is no later version of its siblings.
            archived = case([(f"NOT {_REPEATS} AND NOT {is_loose}", _START)])
            its_end = case([(f"NOT {IS_LATEST}", self._over(f"MIN({archived})", _LATER))])
            next_start = case([(is_loose, its_end)], next_start)
        projections = [
            "*",
            named(f"COALESCE({self._over(f'LEAD({_REPEATS})')}, FALSE)", IS_REPEATED),
            named(next_start, _NEXT_START),
        ]
        return Stage.of("followed", "When the next change starts.", projections, previous)

    def spanned(self, previous: str) -> Stage:
        own = case([(f"NOT {_REPEATS}", self._earliest(_START, _NEXT_START))])
        start = self._over(f"MAX({own})", "ROWS UNBOUNDED PRECEDING")
        if is_loose := self._order.is_loose:
            start = case([(is_loose, own)], start)
        end = self._earliest(_NEXT_START, case([(f"{ENDED_AT} < {start}", start)], ENDED_AT))
        if is_gone := self._order.is_gone:
            stays = f"COALESCE({LEFT_IN} < {self._over(f'LEAD({BATCH})')}, TRUE)"
            stays_gone = (
                f"{is_gone} AND ({is_loose} OR {stays})" if is_loose else f"{is_gone} AND {stays}"
            )
            end = case([(stays_gone, self._earliest(self._latest(LEFT_AT, start), end))], end)
        comment = (
            "When each version holds. One that came late ends by the time that the next starts."
        )
        return Stage.of("spanned", comment, ["*", named(start, FROM), named(end, TO)], previous)

    @property
    def _may_overlap(self) -> bool:
        return self._pipeline.is_merged or bool(self._pipeline.per)

    def parted(self, previous: str) -> Stage | None:
        if not self._may_overlap:
            return None
        key = ", ".join(map(self._context.id, self._pipeline.entity.key))
        order = f"{IS_CURRENT}, {self.start}, {names.SOURCE}, {self._among_equals()}"
        start = case([(f"NOT ({either(self.is_no_version())})", self.start)])
        cap = f"MIN({start}) OVER (PARTITION BY {key} ORDER BY {order} {_LATER})"
        comment = "A key that has moved to another source or parent has one version at a time too."
        return Stage.of("parted", comment, ["*", named(cap, _CAP)], previous)

    def _among_equals(self) -> str:
        """The order of a key's versions that start together."""
        return f"{PLACE} DESC"

    def projections(self) -> list[str]:
        spans = {names.VALID_FROM: self.start, names.VALID_TO: self.end}
        if self._may_overlap:
            spans = {name: self._earliest(sql, _CAP) for name, sql in spans.items()}
        return [named(sql, name) for name, sql in spans.items()]
