"""Which version of a key is its latest."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.columns import IS_DELETION, IS_MARKED, KEEPS_VERSIONS
from winze_engine.sql.entities.ingestion import has_arbitrary_id
from winze_engine.sql.entities.parents import Parents
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars import casts, times
from winze_engine.sql.sources import ID_SEPARATOR
from winze_engine.sql.text.layout import case, named, window

# A row's place among its key's versions, by the columns that `dedupe` names.
RANK = names.WORKING_PREFIX + "rank"
# The same, but a deletion that lacks those values has the place of the version that it deletes.
_VERSION = names.WORKING_PREFIX + "version"
# It was marked when a row that is still in the table replaced it, so it deletes nothing.
IS_REPLACED = names.WORKING_PREFIX + "is_replaced"


def descending(terms: list[str]) -> list[str]:
    return [f"{term} DESC NULLS LAST" for term in dict.fromkeys(terms)]


def any_row(condition: str, peers: list[str]) -> str:
    return f"COUNT(CASE WHEN {condition} THEN 1 END) OVER {window(peers)} > 0"


class DedupeOrder:
    def __init__(self, pipeline: Pipeline, context: Context) -> None:
        self._pipeline, self._context = pipeline, context
        self._entity = pipeline.entity
        self._sources = [reader.source for reader in pipeline.mappings]
        self.parents = Parents(pipeline, context)
        # One source's row must never hide another's from the collision audit.
        self.peers = [*self.parents.identity, names.SOURCE]
        self._named = [column for column in self._entity.dedupe if column != names.SOURCE]

    def place(self) -> str:
        """Among the versions of its key or its parent, with 1 for the latest."""
        function = "DENSE_RANK" if self._pipeline.per else "ROW_NUMBER"
        return f"{function}() OVER {window(self.peers, self.latest_first())}"

    def latest_first(self) -> list[str]:
        terms = self._by_version() + self._arrival()
        if self._pipeline.has_deletions or self._has_named_ids():
            terms += self._ordered_id()
        if self._pipeline.has_deletions:
            terms.append(IS_DELETION)
        terms.append(self.sortable(names.ROW_ID))
        return descending([*terms, columns.ROW_NO] if self._pipeline.per else terms)

    def _by_version(self) -> list[str]:
        terms = [f"NOT {IS_REPLACED}"] if columns.has_marks(self._pipeline) else []
        if self._entity.dedupe and self._pipeline.has_deletions:
            return [*terms, _VERSION]
        return terms + list(map(self.sortable, self._named))

    def tied_on(self) -> list[str]:
        """What two rows share when only chance is left to choose between them."""
        return list(
            dict.fromkeys([*self.peers, *map(self._context.id, self._named), *self._arrival()])
        )

    @property
    def can_tie(self) -> bool:
        return any(has_arbitrary_id(source) != "FALSE" for source in self._sources)

    def ordered(self, previous: str) -> Stage | None:
        if not (self._entity.dedupe and self._pipeline.has_deletions):
            return None
        order = [f"{self.sortable(column)} NULLS FIRST" for column in self._named]
        rank = named(f"DENSE_RANK() OVER {window(self.peers, order or self.peers)}", RANK)
        return Stage.of("ordered", "The order of each key's versions.", ["*", rank], previous)

    def placed(self, previous: str) -> Stage | None:
        projections = []
        if self._entity.dedupe and self._pipeline.has_deletions:
            projections.append(named(self._version(self.peers), _VERSION))
        if columns.has_marks(self._pipeline):
            projections.append(named(self._is_replaced(), IS_REPLACED))
        comment = "A deletion that holds little but its key follows the versions that came before."
        return Stage.of("placed", comment, ["*", *projections], previous) if projections else None

    def _is_replaced(self) -> str:
        any_version = any_row(f"NOT {IS_DELETION}", self.peers)
        same_version = any_row(f"NOT {IS_DELETION}", [*self.peers, RANK])
        return case([(f"NOT {IS_MARKED}", "FALSE"), (KEEPS_VERSIONS, any_version)], same_version)

    def _delivery(self) -> list[str]:
        """The order in which rows came."""
        return [*self._arrival(), *self._ordered_id()]

    def _version(self, peers: list[str]) -> str:
        if not self._named:
            return RANK
        field, *tie_breaks = map(self._context.id, self._named)
        delivery = [*self._delivery(), *map(self.sortable, self._named[1:])]
        order = []
        for term in delivery:
            # A NULL is early, as everywhere else, but a deletion that does not say comes last.
            order += [f"{IS_DELETION} AND {term} IS NULL", f"{term} NULLS FIRST"]
        lacking = [(f"{field} IS NULL", peers)]
        if tie_breaks:
            lacking.append((" OR ".join(f"{c} IS NULL" for c in tie_breaks), [*peers, field]))
        places = [
            (f"{IS_DELETION} AND ({lacks})", f"MAX({RANK}) OVER {window(among, order)}")
            for lacks, among in lacking
        ]
        return case(places, RANK)

    def _arrival(self) -> list[str]:
        """An undeclared source goes straight from `tie_break` to its row ids."""

        def arrival(source: Source) -> str:
            counts = source.is_declared and source.ingestion.loaded_at
            return names.INGESTED_AT if counts else "NULL"

        sql = columns.per_source(self._pipeline, self._context, arrival)
        return [] if sql == "NULL" else [sql]

    def _id_parts(self) -> int:
        return max(len(source.ingestion.row_id) for source in self._sources)

    def _ordered_id(self) -> list[str]:
        is_arbitrary = columns.per_source(self._pipeline, self._context, has_arbitrary_id)
        if is_arbitrary == "TRUE":
            return []
        parts = [names.ROW_ID]
        if (count := self._id_parts()) > 1:
            split = self._context.dialect.split_part
            parts = [split.format(names.ROW_ID, ID_SEPARATOR, n) for n in range(1, count + 1)]
        terms = [term for part in parts for term in self._sortable_part(part)]
        if is_arbitrary == "FALSE":
            return terms
        return [case([(f"NOT {is_arbitrary}", term)]) for term in terms]

    def _has_named_ids(self) -> bool:
        """Whether a source has a `row_id`, which may be of any type."""
        return any(s.ingestion.ids_are_ordered and not s.may_lack_id for s in self._sources)

    def _sortable_part(self, sql: str) -> list[str]:
        if not self._has_named_ids():
            return [self._sortable_id(sql)]
        dialect = self._context.dialect
        number, time = casts.to_decimal(dialect, sql, 38, 9), times.to_timestamp(dialect, sql)
        return [number, time, dialect.in_code_point_order.format(sql)]

    def sortable(self, column: str) -> str:
        sql = self._context.id(column)
        if column in (names.LOAD_ID, names.ROW_ID):
            return self._sortable_id(sql)
        is_text = self._entity.type_of(column) == STRING
        return self._context.dialect.in_code_point_order.format(sql) if is_text else sql

    def _sortable_id(self, sql: str) -> str:
        # An id is held as text, where load 9 would come after load 10.
        dialect = self._context.dialect
        is_number = dialect.matches_regex(sql, "[0-9]{1,20}")
        padded = f"CASE WHEN {is_number} THEN LPAD({sql}, 20, '0') ELSE {sql} END"
        return dialect.in_code_point_order.format(padded)
