"""An incremental entity's rejects, which are rows of its archives."""

from winze_engine.model import names
from winze_engine.model.values.types import STRING
from winze_engine.sql.entities.columns import ELEMENT, ROW_NO
from winze_engine.sql.entities.history.columns import NO_SOURCE
from winze_engine.sql.entities.ledger import Ledger
from winze_engine.sql.keeping import slots
from winze_engine.sql.keeping.archive import LEFT, ROW, RUN
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.text.layout import named, where
from winze_selectors import Relation

# A reject that is past its retention, so that it does not come back as a new one.
_EXPIRED = "'expired'"


class ArchiveLedger(Ledger):
    def reads(self) -> tuple[Relation, ...]:
        return (*self._arrivals(), Relation.helper(self.entity.name, "found"))

    def _arrivals(self) -> list[Relation]:
        return [Relation.helper(m.source.name, "arrivals") for m in self.pipeline.mappings]

    def rejected(self) -> list[Stage]:
        dialect = self.dialect
        archived_as = f"{names.SOURCE} || ':' || {dialect.cast(ROW_NO, STRING)}"
        if self.pipeline.has_lists:
            archived_as += f" || COALESCE('#' || {ELEMENT}, '')"
        expired = where(
            f"kind = {_EXPIRED}",
            f"last_seen < {self.oldest_kept}",
            "archived_as IN (SELECT archived_as FROM in_staged)",
        )
        return [
            self.in_staged(ROW_NO, named(archived_as, "archived_as"), named(self.no_text, "notes")),
            Stage.of(
                "expired",
                "Those that are past their retention.",
                ["archived_as", "last_seen"],
                self.kept,
                expired,
            ),
            Stage.of(
                "unexpired",
                "The others.",
                ["*"],
                "in_staged",
                where(_is_not_in("expired", "in_staged")),
            ).shared(),
            Stage.of(
                "newly",
                "Those whose rows the last run did not have.",
                [f"DISTINCT source_relation, {ROW_NO}"],
                "unexpired",
                where(_is_not_in("earlier", "unexpired")),
            ).shared(),
            *self._raws(),
            self._held(),
            self.identified(
                "rejected",
                "unexpired",
                ROW_NO,
                f"LEFT JOIN raws USING (source_relation, {ROW_NO})",
                f"LEFT JOIN held USING (source_relation, {ROW_NO})",
            ),
        ]

    def _raws(self) -> list[Stage]:
        is_ours = [
            f"source_relation = {self.dialect.string(keeper.owner)} AND row_no = {ROW_NO}"
            for keeper in self._arrivals()
        ]
        archives = [
            f"{slots.archive(keeper, self.context)} AS kept JOIN newly ON {on}"
            for keeper, on in zip(self.reads(), [*is_ours, f"row_no = -{ROW_NO}"], strict=True)
        ]
        stages, conditions = [], [f"kind <> {LEFT}"]
        if self.context.skips_blocks:
            numbers = [Select(["DISTINCT batch"], rows, [where(*conditions)]) for rows in archives]
            stages.append(Stage("batches_of_newly", "Where those rows are.", numbers))
            conditions.append(slots.among("batch", stages[-1], self.context))
        projections = ["source_relation", ROW_NO, "raw"]
        arms = [Select(projections, rows, [where(*conditions)]) for rows in archives]
        return [*stages, Stage("raws", "Those rows as they were delivered.", arms)]

    def _held(self) -> Stage:
        arms = []
        for source in (reader.source for reader in self.pipeline.mappings):
            kept = (
                f"{slots.archive(Relation.helper(source.name, 'arrivals'), self.context)} AS kept"
            )
            is_recent = f"MIN(batch) >= (SELECT MAX(held_since) FROM {kept} WHERE kind = {RUN})"
            if source.arrival_lag_hours:
                # No run looks further back than that.
                lag = self.dialect.interval.format(source.arrival_lag_hours, "HOUR")
                is_recent = f"MIN(archived_at) >= {self.context.now} - {lag}"
            name = self.dialect.string(source.name)
            clauses = [
                f"WHERE row_no IN (SELECT {ROW_NO} FROM unexpired WHERE source_relation = {name})",
                "GROUP BY row_no",
                f"HAVING COUNT(*) = 1 AND MIN(kind) = {ROW}\n  AND {is_recent}",
            ]
            arms.append(
                Select(
                    [f"{name} AS source_relation, row_no AS {ROW_NO}, TRUE AS is_held"],
                    kept,
                    clauses,
                )
            )
        return Stage("held", "The rejects that their source still holds.", arms)

    def settled(self) -> Stage:
        comment = "The earlier rejects that are still in an archive."
        return Stage("settled", comment, [self.judged_again()])

    def remains(self) -> list[str]:
        """One that is in no archive any more has been erased."""
        sources = self.dialect.strings(reader.source.name for reader in self.pipeline.mappings)
        is_archived = "rejected.identity IS NOT NULL OR settled.identity IS NOT NULL"
        return [f"{is_archived}\n  OR earlier.source_relation NOT IN ({sources}, {NO_SOURCE})"]

    def reminders(self) -> list[Select]:
        is_expired = f"last_seen < {self.oldest_kept} AND resolved_at IS NULL"
        newly = f"SELECT archived_as, last_seen FROM together WHERE {is_expired}"
        both = f"(SELECT * FROM expired UNION ALL {newly}) AS over_age"
        return [
            Select(self.row(kind=_EXPIRED, archived_as="archived_as", last_seen="last_seen"), both)
        ]


def _is_not_in(stage: str, own: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM {stage} WHERE {stage}.archived_as = {own}.archived_as)"
