"""Which of a key's archived rows is the latest, whenever each came."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.columns import (
    IS_DELETION,
    IS_MARKED,
    KEEPS_VERSIONS,
    ROW_NO,
)
from winze_engine.sql.entities.dedupe import RANK, DedupeOrder, any_row, descending
from winze_engine.sql.entities.history.columns import (
    BATCH,
    IS_CORRECTED,
    LEFT_IN,
    OPENING_BATCH,
    STANDS,
    VERSION_ID,
)
from winze_engine.sql.entities.ingestion import IS_HASH, has_arbitrary_id
from winze_engine.sql.text.layout import case

_HAS_NO_TIME = f"{names.INGESTED_AT} IS NULL"
# A row that is still in its source outlasts every other.
_STAYED_UNTIL = f"COALESCE({LEFT_IN}, {2**62})"


class HistoryOrder(DedupeOrder):
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        super().__init__(pipeline, context)
        self.peers.append(IS_CORRECTED)
        whole = [source.name for source in self._sources if source.deletes_absent]
        # None unless a source always holds every live row.
        self.is_whole = f"{names.SOURCE} IN ({context.dialect.strings(whole)})" if whole else None
        self.is_gone = self.is_whole and f"({self.is_whole} AND {LEFT_IN} IS NOT NULL)"
        # None unless there are parents. Such a row is one element, which has no source's row.
        self.is_loose = None
        if pipeline.per:
            self.is_loose = f"({BATCH} = {OPENING_BATCH} AND {self.parents.is_element()})"

    def latest_first(self) -> list[str]:
        terms = [case([(self.is_whole, _STAYED_UNTIL)])] if self.is_whole else []
        terms += [*self._by_version(), names.INGESTED_AT]
        has_deletions = self._pipeline.has_deletions
        if self._entity.dedupe:
            terms += self._ordered_id()
            if has_deletions:
                # A row that is changed in place and has no id shows that only by coming again.
                terms += [case([(f"{IS_HASH} OR {_HAS_NO_TIME}", BATCH)]), IS_DELETION]
            terms += [BATCH, _STAYED_UNTIL]
        else:
            terms += [BATCH, _STAYED_UNTIL, self.sortable(names.LOAD_ID), *self._ordered_id()]
            if has_deletions:
                terms.append(f"NOT {IS_DELETION}")
        return descending([*terms, self.sortable(names.ROW_ID), ROW_NO])

    def tied_on(self) -> list[str]:
        shared = [*super().tied_on(), BATCH, LEFT_IN]
        if self._pipeline.has_deletions:
            shared.append(IS_DELETION)
        if not self._entity.dedupe:
            # Two rows of a key in one load are a mistake. Without loads, ids may still order them.
            shared += [
                names.LOAD_ID,
                case([(f"{_HAS_NO_TIME} AND NOT {self.by_chance}", names.ROW_ID)]),
            ]
        return shared

    @property
    def by_chance(self) -> str:
        return f"({columns.per_source(self._pipeline, self._context, has_arbitrary_id)})"

    def _arrival(self) -> list[str]:
        """For an undeclared source too, since its ids may start again."""
        return [names.INGESTED_AT]

    def _delivery(self) -> list[str]:
        without_a_clock = case([(f"{_HAS_NO_TIME} AND {self.by_chance}", BATCH)], "0")
        return [without_a_clock, *super()._delivery()]

    def _is_replaced(self) -> str:
        """Where a table keeps versions, a row that was marked later gives way as its mark does."""
        any_version = any_row(f"NOT {IS_DELETION} AND {STANDS}", self.peers)
        together = [*self.peers, BATCH, *([RANK] if self._entity.dedupe else [])]
        return case(
            [
                (f"{KEEPS_VERSIONS} AND {IS_MARKED}", any_version),
                (IS_MARKED, any_row(f"NOT {IS_DELETION}", together)),
                (f"NOT {STANDS} AND {VERSION_ID} IS NOT NULL", any_version),
            ],
            "FALSE",
        )
