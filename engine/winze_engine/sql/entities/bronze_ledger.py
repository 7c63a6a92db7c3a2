"""A full entity's rejects. Its ledger may be the only place that still has their rows."""

from winze_engine.model import names
from winze_engine.model.values.types import STRING
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.ingestion import IS_HASH, raw_row_of
from winze_engine.sql.entities.ledger import Ledger
from winze_engine.sql.entities.parents import Parents
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars.raw_rows import raw_column, raw_own
from winze_engine.sql.sources import SourceRows
from winze_engine.sql.text.layout import call, named, nested, select, union_all, where
from winze_selectors import Relation


class BronzeLedger(Ledger):
    def reads(self) -> tuple[Relation, ...]:
        with_ids = (m.source for m in self.pipeline.mappings if m.source.ingestion.row_id)
        return tuple(Relation.source(source.name) for source in with_ids)

    def rejected(self) -> list[Stage]:
        keeps_raw = columns.keeps_raw(self.pipeline)
        stages = [self.in_staged(*([columns.RAW] if keeps_raw else []))]
        raws, joins = [columns.RAW] if keeps_raw else [], []
        if found_again := self._raw_rows():
            stages.append(Stage("in_bronze", "Those rows as their sources hold them.", found_again))
            raws.append("found")
            joins.append(f"LEFT JOIN in_bronze USING (source_relation, {names.ROW_ID})")
        raw = call("COALESCE", raws) if raws[1:] else raws[0]
        own = raw_own(self.dialect, raw)
        added = [
            named(own, "raw"),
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
                named(raw_row_of(reader, dialect), "found"),
            ]
            wanted = f"WHERE {rows.own_id} IN (SELECT {names.ROW_ID} FROM in_staged)"
            arms.append(Select(projections, f"{rows.sql} AS src", [wanted]))
        return arms

    def settled(self) -> Stage:
        dialect, key_values = self.dialect, self.key_values()
        is_over = f"{columns.OUTCOME} <> {columns.BLOCKED}"
        same_row = Select(
            [named(self.staged_identity(), "identity")],
            self.from_staged,
            [where(is_over, self.shares_an_id())],
        )
        keys = select(
            [
                named(names.SOURCE, "source_relation"),
                named(dialect.cast(key_values, STRING), "key_text"),
                named(names.INGESTED_AT, "arrived"),
            ],
            f"FROM {self.from_staged}",
            where(is_over, *(f"{self.context.id(part)} IS NOT NULL" for part in self.entity.key)),
        )
        same_key = Select(
            ["identity"],
            f"earlier JOIN {nested(keys)} AS later USING (source_relation)",
            [
                where(
                    f"key_text = {dialect.cast('key_values', STRING)}",
                    f"(arrived > {names.INGESTED_AT} OR {IS_HASH})",
                )
            ],
        )
        both = nested(union_all(map(str, [same_row, same_key, *self._same_parent(is_over)])))
        comment = "The earlier rejects that are judged again, or whose key has a later row."
        return Stage.of("settled", comment, ["DISTINCT identity"], f"{both} AS superseded")

    def _same_parent(self, is_over: str) -> list[Select]:
        """An element that a later version of its parent has lost has no later row of its own."""
        dialect, per = self.dialect, self.pipeline.per
        if not (per and set(per) <= set(self.entity.key)):
            return []
        parents = [f"parent_{position}" for position, _ in enumerate(per, 1)]
        texts = [dialect.cast(self.context.id(part), STRING) for part in per]
        heads = select(
            [
                named(names.SOURCE, "source_relation"),
                *map(named, texts, parents),
                named(names.INGESTED_AT, "arrived"),
            ],
            f"FROM {self.from_staged}",
            where(is_over, columns.IS_HEAD, Parents(self.pipeline, self.context).is_element()),
        )
        is_its = (
            f"{parent} = {raw_column(dialect, 'key_values', part)}"
            for parent, part in zip(parents, per, strict=True)
        )
        later = where(*is_its, f"(arrived > {names.INGESTED_AT} OR {IS_HASH})")
        rows = f"earlier JOIN {nested(heads)} AS later USING (source_relation)"
        return [Select(["identity"], rows, [later])]
