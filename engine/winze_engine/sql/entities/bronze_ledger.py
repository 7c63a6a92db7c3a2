"""A full entity's rejects. Its ledger may be the only place that still has their rows."""

from collections.abc import Sequence

from winze_engine.model import names
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.ingestion import IS_HASH, raw_notes_of, raw_row_of
from winze_engine.sql.entities.ledger import Ledger
from winze_engine.sql.entities.parents import Parents
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars.raw_rows import raw_own
from winze_engine.sql.sources import SourceRows
from winze_engine.sql.text.layout import call, named, nested, select, union_all, where
from winze_selectors import Relation


class BronzeLedger(Ledger):
    def reads(self) -> tuple[Relation, ...]:
        with_ids = (m.source for m in self.pipeline.mappings if m.source.ingestion.row_id)
        return tuple(Relation.source(source.name) for source in with_ids)

    def rejected(self) -> list[Stage]:
        keeps_raw = columns.keeps_raw(self.pipeline)
        raws, joins = [columns.RAW] if keeps_raw else [], []
        notes = [columns.RAW_NOTES] if keeps_raw else []
        if keeps_raw and self.pipeline.has_lists:
            stages = [self.in_staged(columns.ROW_NO), self._parents()]
            joins.append(f"LEFT JOIN parents USING (source_relation, {columns.ROW_NO})")
        else:
            stages = [self.in_staged(*raws, *notes)]
        if found_again := self._raw_rows():
            stages.append(Stage("in_bronze", "Those rows as their sources hold them.", found_again))
            raws.append("found")
            notes.append("found_notes")
            joins.append(f"LEFT JOIN in_bronze USING (source_relation, {names.ROW_ID})")
        raw = call("COALESCE", raws) if raws[1:] else raws[0]
        own = raw_own(self.dialect, raw)
        added = [
            named(own, "raw"),
            named(call("COALESCE", notes) if notes[1:] else notes[0], "notes"),
            named(f"{raw} IS NOT NULL", "is_held"),
            named(self.no_text, "archived_as"),
        ]
        stages.append(
            Stage.of(
                "with_raw", "Less winze's working columns.", ["*", *added], "in_staged", *joins
            )
        )
        return [
            *stages,
            self.identified("rejected", "with_raw", names.ROW_ID),
        ]

    def _parents(self) -> Stage:
        projections = [
            named(names.SOURCE, "source_relation"),
            columns.ROW_NO,
            columns.RAW,
            columns.RAW_NOTES,
        ]
        comment, has_raw = "The rows that those are elements of.", f"{columns.RAW} IS NOT NULL"
        return Stage.of("parents", comment, projections, self.from_staged, where(has_raw))

    def _raw_rows(self) -> list[Select]:
        """A row without an id of its own cannot be found again, so the staged table has kept it."""
        dialect, arms = self.dialect, []
        for reader in self.pipeline.mappings:
            rows = SourceRows(reader.source, reader.source.ingestion.row_id, self.context)
            if rows.own_id is None:
                continue
            projections = [
                named(dialect.string(reader.source.name), "source_relation"),
                named(rows.own_id, names.ROW_ID),
                named(raw_row_of(reader, self.context), "found"),
                named(raw_notes_of(reader, self.context), "found_notes"),
            ]
            wanted = f"WHERE {rows.own_id} IN (SELECT {names.ROW_ID} FROM in_staged)"
            arms.append(Select(projections, f"{rows.sql} AS src", [wanted]))
        return arms

    def settled(self) -> Stage:
        is_over = f"{columns.OUTCOME} <> {columns.BLOCKED}"
        arms = [self.judged_again(is_over), self._superseded(self.entity.key, is_over)]
        if per := self.pipeline.per:
            # An element that a later version of its parent has lost has no later row of its own.
            is_element = Parents(self.pipeline, self.context).is_element()
            arms.append(self._superseded(per, is_over, columns.IS_HEAD, is_element))
        comment = "The earlier rejects that are judged again, or whose key has a later row."
        rows = f"{nested(union_all(map(str, arms)))} AS superseded"
        return Stage.of("settled", comment, ["DISTINCT identity"], rows)

    def _superseded(self, fields: Sequence[str], *conditions: str) -> Select:
        """The earlier rejects that share those fields with a later row of their source."""
        parts = {f"part_{position}": field for position, field in enumerate(fields, 1)}
        later = select(
            [
                named(names.SOURCE, "source_relation"),
                *(named(self.in_row(field), part) for part, field in parts.items()),
                named(names.INGESTED_AT, "arrived"),
            ],
            f"FROM {self.from_staged}",
            where(*conditions),
        )
        is_its = (f"{part} = {self.in_reject(field)}" for part, field in parts.items())
        is_later = f"(arrived > {names.INGESTED_AT} OR {IS_HASH})"
        rows = f"earlier JOIN {nested(later)} AS later USING (source_relation)"
        return Select(["identity"], rows, [where(*is_its, is_later)])
