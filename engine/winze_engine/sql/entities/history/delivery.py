"""The rows that a source holds now, each with a digest of all its columns, and as text."""

from math import ceil

from winze_engine.model.archives import Archive
from winze_engine.model.sources.formulas import Formula
from winze_engine.model.values.chains import EPOCH_SECONDS, Chain
from winze_engine.model.values.column_types import ANY
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import BOOL, DATE, TIMESTAMP, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.keeping import archive, slots
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars import archived_rows
from winze_engine.sql.scalars.chains import Scalar
from winze_engine.sql.scalars.expressions import lower_chain, lower_expression
from winze_engine.sql.scalars.raw_rows import redacted
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.scalars.typed_columns import family_on
from winze_engine.sql.sources import SourceRows
from winze_engine.sql.text.layout import either, named, where
from winze_selectors import Relation

TEXTS = ["raw", "notes", "arrival_day"]
# A day is read roughly, both at the last run and at this one.
_SLACK_DAYS = 2


class Delivery:
    def __init__(self, kept: Archive, context: Context) -> None:
        self._source, self._context, self._dialect = kept.source, context, context.dialect
        self._skipped = {path.column.lower() for path in kept.redact if not path.steps}
        # A digest of what is redacted would give it away, and only its text can lose a member.
        self._within_columns = [path for path in kept.redact if path.steps]
        self.is_bounded = self._source.arrival_lag_hours is not None
        self._loaded_at = self._source.ingestion.loaded_at
        # The row is archived even if the table has lost that column.
        former = [self._loaded_at.column] if self._loaded_at and not self.is_bounded else []
        read = self._source.ingestion.paths + self._source.deletion_paths if self.is_bounded else []
        self._rows = SourceRows(self._source, read, context, former)

    def stages(self) -> list[Stage]:
        """What `select` reads."""
        if not self._within_columns:
            return []
        texts = Stage("texts", "Each row as text.", [self._from_source(self._as_texts())])
        raw = named(redacted(self._dialect, "raw", self._within_columns), "raw")
        return [texts, Stage.of("delivered", "Less what is redacted.", [raw, *TEXTS[1:]], "texts")]

    def digests(self) -> Select:
        projections = [named(self._digest(), "digest")]
        if self._within_columns:
            return Select(projections, "delivered")
        return self._from_source(projections)

    def as_text(self, wanted: str) -> list[Stage]:
        """The last, `candidates`, has the rows with a digest that the query `wanted` gives."""
        digest, comment = self._digest(), "The rows of which it has more, as text."
        is_wanted = f"{digest}\n  IN ({wanted})"
        if self._within_columns:
            projections = [named(digest, "digest"), *TEXTS]
            return [Stage.of("candidates", comment, projections, "delivered", where(is_wanted))]
        projections = [named(digest, "digest"), *self._as_texts()]
        is_recent = None if self.is_bounded else self._is_recent()
        if is_recent is None:
            return [Stage("candidates", comment, [self._from_source(projections, is_wanted)])]
        recent = self._from_source(projections, is_recent, is_wanted)
        is_missing = (
            f"{digest}\n  IN ({wanted} {self._dialect.basics.without} SELECT digest FROM recent)"
        )
        return [
            Stage("recent", f"{comment} They are nearly always among the latest.", [recent]),
            Stage(
                "candidates",
                "With those that are not.",
                [Select(["*"], "recent"), self._from_source(projections, is_missing)],
            ),
        ]

    def _from_source(self, projections: list[str], *conditions: str) -> Select:
        if (hours := self._source.arrival_lag_hours) is not None:
            # A loader may mark a deletion without moving its clock.
            marks = filter(None, (self._source.marker, self._source.deleted_when))
            is_searched = [
                *self._is_within(ceil(hours / 24) + _SLACK_DAYS),
                *map(self._holds, marks),
            ]
            conditions = (f"({either(is_searched)})", *conditions)
        return Select(projections, f"{self._rows.sql} AS src", [where(*conditions)])

    def _each_column(self, template: str) -> str:
        source = Relation.source(self._source.name)
        return slots.each_column(source, self._skipped, template, self._context)

    def _digest(self) -> str:
        digest = self._dialect.digest
        if self._within_columns:
            return digest.format(self._dialect.text("raw", VARIANT))
        # With the names, so that a row whose columns are renamed arrives again.
        names = digest.format(self._each_column(slots.NAME))
        values = self._each_column(archived_rows.digestible(self._dialect, slots.COLUMN))
        return digest.format(f"{values}, {names}")

    def _as_texts(self) -> list[str]:
        context = self._context
        texts = self._each_column(archive.text_template(context))
        values = [
            archive.raw_row(self._each_column(slots.NAME), texts, context),
            archive.joined_notes(self._each_column(archive.note_template(context)), context),
            self._day(self._loaded_at) if self._loaded_at else self._dialect.cast("NULL", DATE),
        ]
        return list(map(named, values, TEXTS))

    def _column(self, path: Path) -> str:
        return f"src.{self._context.id(self._rows.path(path).column)}"

    def _day(self, loaded_at: Path) -> str:
        chain = self._source.ingestion.time_chain
        if loaded_at.steps or chain == EPOCH_SECONDS:
            return self._dialect.cast(self._read(loaded_at, chain), DATE)
        return archived_rows.rough_day(self._dialect, self._column(loaded_at))

    def _is_recent(self) -> str | None:
        """A database skips blocks only for a bare column. A time's text sorts as the time does."""
        path = self._loaded_at
        if path is None or path.steps or self._source.ingestion.time_chain == EPOCH_SECONDS:
            return None
        is_json = self._rows.types.get(path.column, ANY).family == "json"
        if is_json or not self._dialect.basics.compares_times_with_text:
            return None
        return f"{self._column(path)} >= {slots.latest_day(self._context)}"

    def _is_within(self, days: int) -> list[str]:
        """Of the newest day that any run has seen. A row whose day is unknown may be."""
        path = self._loaded_at
        assert path
        dialect, type = self._dialect, self._rows.types.get(path.column, ANY)
        latest_day = dialect.cast(slots.latest_day(self._context), DATE)
        since = dialect.cast(f"{latest_day} - {dialect.interval.format(days, 'DAY')}", DATE)
        is_typed = type.field_type in (DATE, TIMESTAMP) and not path.steps
        if is_typed and family_on(dialect, type) == "zoned_time":
            since = dialect.basics.as_zoned.format(since)
        time = self._column(path) if is_typed else self._day(path)
        return [f"{time} >= {since}", f"{time} IS NULL"]

    def _read(self, path: Path, chain: Chain) -> str:
        return lower_chain(Scope(self._dialect), chain, Scalar(self._rows.text(path)))

    def _holds(self, condition: Formula) -> str:
        recipe = condition.recipe
        inputs = {name: self._read(condition.inputs[name], chain) for name, chain in recipe.inputs}
        return f"({lower_expression(Scope(self._dialect), recipe.expression.tree, inputs, BOOL)})"
