"""An incremental entity's staged table: every archived row, with what is to become of it."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline, Rule
from winze_engine.model.values.types import INT
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.columns import (
    DIGEST,
    IS_CURRENT,
    IS_DELETION,
    IS_MARKED,
    OUTCOME,
    ROW_NO,
    SKIP,
    UNORDERED,
)
from winze_engine.sql.entities.dedupe import any_row
from winze_engine.sql.entities.history.columns import (
    ARCHIVED_AT,
    BATCH,
    BUILD,
    CAME_FROM,
    COLLIDES,
    DIFFERS,
    ENDED_AT,
    FIRST_IN,
    HAS_MOVED,
    IS_CORRECTED,
    IS_LATEST,
    IS_TIED,
    IS_TOP,
    IS_TWICE,
    IS_UNPLACED,
    KEY,
    LACKS,
    LACKS_INGESTION,
    LEFT_AT,
    LEFT_IN,
    OPENING_BATCH,
    PATCH,
    PLACE,
    RESOLVED_BATCH,
    SEEN,
    STANDS,
    VERSION_ID,
    WOULD_STOP,
)
from winze_engine.sql.entities.history.element_versions import ElementVersions
from winze_engine.sql.entities.history.mapped import sampled_stages
from winze_engine.sql.entities.history.order import HistoryOrder
from winze_engine.sql.entities.history.scope import Scope
from winze_engine.sql.entities.history.versions import Versions
from winze_engine.sql.entities.ingestion import IS_HASH
from winze_engine.sql.entities.parents import SIBLINGS
from winze_engine.sql.entities.staged import NextStage, Route, Staging
from winze_engine.sql.keeping import slots
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.text.layout import case, either, named, window

_COPY, _CAME_IN = names.WORKING_PREFIX + "copy", names.WORKING_PREFIX + "came_in"
_EARLIER_BATCHES = "RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"


class HistoryStaging(Staging):
    order: HistoryOrder

    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        super().__init__(pipeline, context)
        self.order = HistoryOrder(pipeline, context)
        self.scope = Scope(pipeline, context)
        versions = ElementVersions if pipeline.per else Versions
        self.versions = versions(pipeline, self.order, context)
        self.is_gone = [self.order.is_gone] if self.order.is_gone else []

    def steps(self) -> list[NextStage]:
        steps: list[NextStage] = [
            self.judged,
            self.digested,
            self.summed,
            self.traced,
            self.corrected,
            self.order.ordered,
            self.order.placed,
            self.ranked,
            self.compared,
            self.settled,
        ]
        if self.entity.keeps_versions:
            steps += self.versions.steps()
        return [*steps, self.counted, self.routed, self.checked]

    def query(self) -> Query:
        if self.context.keeps_history:
            reads = (*self.scope.inputs, *self.scope.archives.values())
            return self.followed_by_steps(self.scope.stages(), reads)
        arms = [sampled_stages(self.pipeline, m, self.context) for m in self.pipeline.mappings]
        stayed = [
            named(CAME_FROM, names.SOURCE),
            named(self.dialect.cast("NULL", INT), LEFT_IN),
            named(ARCHIVED_AT, LEFT_AT),
        ]
        merged = self.merged([Select(["*", *stayed], arm[-1].name) for arm in arms])
        stages = [stage for arm in arms for stage in arm]
        return self.followed_by_steps([*stages, merged], self.pipeline.reads)

    def of_all_elements(self) -> list[str]:
        would_stop = any_row(self.would_stop(), SIBLINGS)
        return [*super().of_all_elements(), named(would_stop, WOULD_STOP)]

    def traced(self, previous: str) -> Stage:
        """When its columns change, all that a source holds arrives again, in one batch."""
        alike = [
            *self.order.parents.identity,
            names.SOURCE,
            DIGEST,
            case([(f"NOT {IS_HASH}", names.ROW_ID)]),
        ]
        if self.is_deletion or self.is_skipped:
            # Such rows share one digest, whichever version each is.
            alike += [self.context.id(n) for n in self.entity.dedupe if n in self.entity.fields]
        number = "DENSE_RANK" if self.pipeline.per else "ROW_NUMBER"
        copy = f"{number}() OVER (PARTITION BY {', '.join(alike)}, {BATCH} ORDER BY {ROW_NO})"
        # Copies that now come together may have come one by one, the last of them in that batch.
        before = f"(PARTITION BY {', '.join(alike)} ORDER BY {BATCH}\n  {_EARLIER_BATCHES})"
        seen = f"COUNT({case([(columns.IS_HEAD, '1')]) if self.pipeline.per else '*'})"
        is_known = f"{_COPY} BETWEEN 2 AND {seen} OVER {before}"
        came_in = case([(is_known, f"MAX({BATCH}) OVER {before}")], BATCH)
        numbered = f"(SELECT *, {copy} AS {_COPY}\n  FROM {previous}) AS numbered"
        rows = f"(SELECT *, {came_in} AS {_CAME_IN}\n  FROM {numbered}) AS dated_rows"
        first = f"MIN({_CAME_IN}) OVER {window([*alike, _COPY])}"
        return Stage.of(
            "traced", "When each row was first seen.", ["*", named(first, FIRST_IN)], rows
        )

    def corrected(self, previous: str) -> Stage:
        of_key = [*self.order.parents.identity, names.SOURCE]
        would_stop = WOULD_STOP if self.pipeline.per else self.would_stop()

        def is_followed(peers: list[str], by: str | None = None) -> str:
            return f"{BATCH} < MAX({case([(by, BATCH)]) if by else BATCH}) OVER {window(peers)}"

        # Where nothing tells rows apart but their values, only a reject is the same row again.
        is_known = case(
            [(IS_HASH, f"NOT ({self.is_identified})")], f"{names.INGESTED_AT} IS NOT NULL"
        )
        is_live = f"NOT {IS_DELETION}" if self.is_deletion else None
        causes = [f"{is_known}\n  AND {is_followed([*of_key, *names.INGESTION_COLUMNS], is_live)}"]
        # Nobody could mend such a row in the archive, so mending it in the source has to do.
        in_place = [m.source.name for m in self.pipeline.mappings if m.source.is_changed_in_place]
        any_later = [f"{names.INGESTED_AT} IS NULL"]
        if in_place:
            any_later.append(f"{names.SOURCE} IN ({self.dialect.strings(in_place)})")
        is_mended = case(
            [(either(any_later), is_followed(of_key))], is_followed([*of_key, names.INGESTED_AT])
        )
        causes.append(f"({would_stop}) AND {self.is_identified}\n  AND {is_mended}")
        causes += [
            f"{gone} AND ({would_stop} OR NOT ({self.is_identified}))" for gone in self.is_gone
        ]
        # With no clock, only the batch that it first came in says that it is an old row.
        newest = f"MAX({FIRST_IN}) OVER {window([*of_key, BATCH])}"
        is_echo = [
            f"{names.INGESTED_AT} IS NULL",
            self.is_identified,
            f"{FIRST_IN} BETWEEN 1 AND {newest} - 1",
        ]
        if self.order.is_whole:
            is_echo.append(f"NOT {self.order.is_whole}")
        causes += [" AND ".join(is_echo), f"{BATCH} = {RESOLVED_BATCH}"]
        projections = ["*", named(f"COALESCE({either(causes)}, FALSE)", IS_CORRECTED)]
        if columns.has_marks(self.pipeline):
            is_marked_later = is_followed([*of_key, VERSION_ID], IS_MARKED)
            projections.append(named(f"NOT COALESCE({is_marked_later}, FALSE)", STANDS))
        return Stage.of(
            "corrected", "Which rows their source has corrected in place.", projections, previous
        )

    def would_stop(self) -> str:
        """Whether a row stops the run even if it is not the latest."""
        causes = [IS_UNPLACED, LACKS_INGESTION]
        if self.is_skipped and self.entity.dedupe:
            causes.append(f"{UNORDERED} IS NOT NULL")
        if self.entity.keeps_versions:
            blocking = (r for r in self.pipeline.rules if r.on_fail == "fail" and not r.is_unique)
            judged = " OR ".join([f"{LACKS} IS NOT NULL", *map(self.fired, blocking)])
            causes.append(f"{columns.FAILED_CAST} IS NOT NULL")
            causes.append(f"{SKIP} IS NULL AND ({judged})" if self.is_skipped else judged)
        return " OR ".join(causes)

    def ranked(self, previous: str) -> Stage:
        comment = "Each row's place among its key's versions."
        return Stage.of("ranked", comment, ["*", named(self.order.place(), PLACE)], previous)

    def compared(self, previous: str) -> Stage | None:
        if self.entity.dedupe and not self.order.can_tie:
            return None
        together = self.order.tied_on()
        projections = ["*", named(f"MIN({PLACE}) OVER {window(together)} = 1", IS_TOP)]
        if self.entity.dedupe:
            first = (
                f"FIRST_VALUE({DIGEST}) OVER (PARTITION BY {', '.join(together)} ORDER BY {PLACE})"
            )
            projections.append(named(f"{DIGEST} <> {first}", DIFFERS))
        return Stage.of(
            "compared", "Which rows nothing sets apart from the latest.", projections, previous
        )

    def settled(self, previous: str) -> Stage:
        is_first = f"{PLACE} = 1" if self.entity.dedupe else IS_TOP
        if is_loose := self.order.is_loose:
            # A parent's opening rows stand or fall together.
            is_first += (
                f" OR {is_loose} AND {any_row(f'{is_loose} AND {is_first}', self.order.peers)}"
            )
        is_latest = f"NOT {IS_CORRECTED} AND ({is_first} OR NOT ({self.is_identified}))"
        is_current = " AND ".join(
            [is_latest, *(f"NOT {c}" for c in self.is_deletion + self.is_gone + self.is_skipped)]
        )
        if self.entity.keeps_versions:
            is_current += f" AND {ENDED_AT} IS NULL"
        projections = ["*", named(is_latest, IS_LATEST), named(is_current, IS_CURRENT)]
        return Stage.of("settled", "Which row stands for its key.", projections, previous)

    def joins_for_unique(self) -> list[str]:
        rules = self.scope.unique if self.context.keeps_history else ()
        return [self.scope.claimed_elsewhere(rule)[0] for rule in rules]

    def is_shared(self, rule: Rule, column: str) -> str:
        shared = [f"COUNT(*) OVER {window([column, IS_CURRENT])} > 1"]
        if self.context.keeps_history:
            shared.append(self.scope.claimed_elsewhere(rule.name)[1])
        return f"{IS_CURRENT} AND ({either(shared)})"

    def routes_before_rules(self) -> list[Route]:
        routes = self.routes_of_any_version()
        if self.entity.keeps_versions:
            return [*routes, (either(self.versions.is_no_version()), columns.DEDUPLICATED)]
        routes.append((f"NOT {IS_LATEST}", columns.DEDUPLICATED))
        return routes + [(is_gone, columns.DELETED) for is_gone in self.is_gone]

    def routed_columns(self) -> list[str]:
        is_judged = (
            f"NOT ({either(self.versions.is_no_version())})"
            if self.entity.keeps_versions
            else IS_CURRENT
        )
        matters = f"NOT {IS_CORRECTED} AND {IS_UNPLACED} OR {is_judged}"
        failed_cast = self.or_unordered(
            case([(matters, columns.FAILED_CAST)]), f"NOT {IS_CORRECTED}"
        )
        seen = case([(f"{BATCH} = {OPENING_BATCH}", "0")], PATCH)
        if self.order.is_whole:
            seen = self.dialect.extreme("GREATEST", seen, case([(self.order.is_whole, LEFT_IN)]))
        projections = self.versions.projections() if self.entity.keeps_versions else []
        projections += [
            named(failed_cast, columns.FAILED_CAST),
            named(case([(matters, LACKS)]), LACKS),
            named(f"{LACKS_INGESTION} AND NOT {IS_CORRECTED}", LACKS_INGESTION),
            *(named(sql, name) for name, (sql, _) in self.scope.remembered().items()),
            named(seen, SEEN),
            KEY,
            BATCH,
            ROW_NO,
            IS_CURRENT,
        ]
        return [*projections, named(self.is_tied(), IS_TIED)]

    def is_tied(self) -> str:
        excuses = [
            IS_CORRECTED,
            *self.is_deletion,
            *self.is_gone,
            *filter(None, [self.order.is_loose]),
        ]
        competes = " AND ".join([self.is_identified, *(f"NOT {excuse}" for excuse in excuses)])
        if self.entity.dedupe and self.order.can_tie:
            is_tied = " AND ".join([IS_TOP, DIFFERS, self.order.by_chance, competes])
            return f"COALESCE({is_tied}, FALSE)"
        if self.entity.dedupe or not self.is_skipped:
            return "FALSE"
        # Two rows of one load, whose conflict no repeated key would show.
        rival, peers = f"{IS_TOP} AND {competes}", self.order.peers
        is_hidden = [any_row(f"{rival} AND {SKIP} IS NOT NULL", peers)]
        if self.pipeline.per:
            is_hidden.append(self.order.parents.is_element())
        are_several = _varies(case([(rival, ROW_NO)]), peers)
        matters = any_row(f"{rival} AND {SKIP} IS NULL", peers)
        return f"({rival}\n  AND {are_several}\n  AND {matters}\n  AND ({either(is_hidden)}))"

    def checked(self, previous: str) -> Stage:
        """A check then costs a look at one column, and not a search of all the keys."""
        claims, projections = f"{IS_CURRENT} AND {self.has_key}", ["*"]
        if columns.may_repeat_a_key(self.pipeline):
            counts = (
                f"<> {columns.DEDUPLICATED}" if self.entity.keeps_versions else f"= {columns.KEPT}"
            )
            rivals = case([(f"{claims} AND {OUTCOME} {counts}", "1")])
            is_tied = f"COUNT({rivals}) OVER {window([*self.key, names.SOURCE])} > 1"
            projections.append(named(f"{IS_CURRENT} AND {is_tied}", IS_TWICE))
        if self.pipeline.keys_may_move:
            projections.append(named(f"{self.has_key} AND {_varies(KEY, self.key)}", HAS_MOVED))
        if self.pipeline.is_merged:
            claimant = case([(claims, names.SOURCE)])
            projections.append(named(f"{claims} AND {_varies(claimant, self.key)}", COLLIDES))
        patch = self.dialect.cast(f"{slots.since(self.context)} + 1", INT)
        projections += [named(patch, PATCH), named(slots.build(self.context), BUILD)]
        return Stage.of("checked", "Which keys more than one row claims.", projections, previous)


def _varies(value: str, peers: list[str]) -> str:
    """Whether it is not the same in all of the peers that have one."""
    return f"MIN({value}) OVER {window(peers)} <> MAX({value}) OVER {window(peers)}"
