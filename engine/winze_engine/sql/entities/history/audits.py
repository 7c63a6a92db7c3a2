"""The checks on an incremental entity, each of which reads a verdict that its staged rows have."""

from msgspec import structs

from winze_engine.model import names
from winze_engine.model.erasures import erasers_of
from winze_engine.sql.entities.audits import Audits
from winze_engine.sql.entities.dedupe import DedupeOrder
from winze_engine.sql.entities.history.columns import (
    BATCH,
    COLLIDES,
    INEXACT_MARK,
    IS_TIED,
    IS_TWICE,
    LACKS,
    LACKS_INGESTION,
    OPENING_BATCH,
)
from winze_engine.sql.entities.history.scope import Scope
from winze_engine.sql.tables import Check, check_name
from winze_engine.sql.text.layout import case, where

_IS_ARCHIVED = "'. It is archived, so mend the model, deliver the row again or `erase` it'"


class HistoryAudits(Audits):
    def checks(self) -> list[Check]:
        return [self.archived_columns(), *super().checks()]

    def archived_columns(self) -> Check:
        remedies = (
            f"' never had ' || {LACKS} || '. If it had another name, write `from: [' || {LACKS}\n"
            f"  || ', $.<that name>]`;'\n"
            f"  || ' if it is new, add `older_rows_lack: [' || {LACKS} || ']` to the mapping'"
        )
        problems = [
            (
                f"{self.context.dialect.left(LACKS, 1)} = '{INEXACT_MARK}'",
                f"': ' || SUBSTRING({LACKS}, 2) || ' is a float too large to hold a key exactly'",
            ),
            (
                f"{BATCH} = {OPENING_BATCH}",
                f"' was in the table without ' || {LACKS} || '; give that a `renamed_from`'",
            ),
        ]
        return Check(
            check_name(self.entity.name, "_archived_columns"),
            "Every archived row that counts has the columns that its mapping reads.",
            self.staged,
            (),
            (f"WHERE {LACKS} IS NOT NULL",),
            f"'an archived row' || {self.row} || {case(problems, remedies)}",
            explains=True,
            detail=self.detail(),
        )

    def casts(self) -> Check:
        check = super().casts()
        return structs.replace(check, detail=f"{check.detail}\n  || {_IS_ARCHIVED}")

    def _flagged(self, check: Check, flag: str, *others: str) -> Check:
        return structs.replace(
            check,
            columns=(*self.key, names.SOURCE),
            clauses=(f"WHERE {' OR '.join([flag, *others])}",),
            detail=_IS_ARCHIVED,
        )

    def source_collision(self) -> Check:
        return self._flagged(super().source_collision(), COLLIDES)

    def key_unique(self) -> Check:
        ties = [] if self.entity.dedupe else [IS_TIED]
        check = self._flagged(super().key_unique(), IS_TWICE, *ties, self._is_incomplete())
        return structs.replace(check, detail=f"{check.detail}\n  || {self._for_a_null_key()}")

    def key_not_null(self) -> Check:
        return structs.replace(
            self._flagged(super().key_not_null(), self._is_incomplete()),
            detail=self._for_a_null_key(),
        )

    def _is_incomplete(self) -> str:
        return " AND ".join([f"({self.lacks_key})", *self.kept])

    def _for_a_null_key(self) -> str:
        erase = f'erase: ["{self.entity.key[0]} IS NULL"]'
        return self.context.dialect.string(f". For a NULL key, add `quarantine` or `{erase}`")

    def dedupe_tie(self, order: DedupeOrder) -> Check:
        return self._flagged(self._tie(self.row, ()), IS_TIED)

    def ingestion_columns(self) -> Check:
        """An id may be repeated, since a loader may start them again."""
        check = self._flagged(super().ingestion_columns(), LACKS_INGESTION)
        return structs.replace(
            check,
            description="Every row has its load, its time and its id.",
            message=f"'a row lacks an ingestion column' || {self.row}",
        )

    def conservation(self) -> Check:
        context = self.context
        inputs = (
            Scope(self.pipeline, context).inputs if context.keeps_history else self.pipeline.sources
        )
        counts = [f"(SELECT COUNT(*) FROM {context.ref(table)})" for table in inputs]
        total = "\n  + ".join(counts)
        # With no archive to count, the erased rows are among the sources'.
        erases = any(erasers_of(context.index, m.source.name) for m in self.pipeline.mappings)
        differs = ">" if erases and not context.keeps_history else "<>"
        return structs.replace(
            super().conservation(),
            description="Every archived row is kept, rejected, deduplicated, deleted or left out.",
            clauses=(
                "" if context.keeps_history else where(*self.heads),
                f"HAVING COUNT(*) {differs} {total}",
            ),
            message=(
                f"'the archives do not hold the ' || {self.row_count} "
                "|| ' rows that are accounted for'"
            ),
            also_reads=inputs,
        )
