"""The rows of a source in which a run looks for new ones: all, or those within `arrival_lag`."""

from math import ceil

from winze_engine.model.sources.conditions import RowCondition
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.column_types import ANY
from winze_engine.model.values.paths import Path
from winze_engine.model.values.transforms import EPOCH_SECONDS, Chain
from winze_engine.model.values.types import BOOL, DATE, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.scalars import archived_rows
from winze_engine.sql.scalars.chains import Scalar
from winze_engine.sql.scalars.expressions import lower_chain, lower_expression
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.sources import SourceRows
from winze_engine.sql.text.layout import either

# A day is read roughly, both at the last run and at this one.
_SLACK_DAYS = 2


class Window:
    def __init__(self, source: Source, context: Context) -> None:
        loaded_at, hours = source.ingestion.loaded_at, source.arrival_lag_hours
        self.is_bounded = hours is not None
        read = source.ingestion.paths + source.deletion_paths if self.is_bounded else []
        self._rows, self._dialect = SourceRows(source, read, context), context.dialect
        self.rows = f"{self._rows.sql} AS src"
        self.conditions: list[str] = []
        # On which a row arrived.
        self.day: str | None = None
        if loaded_at is None or hours is None:
            return
        path = self._rows.path(loaded_at)
        compared = column = f"src.{context.id(path.column)}"
        if path.steps or source.ingestion.time_chain == EPOCH_SECONDS:
            self.day = context.dialect.cast(
                self._read(loaded_at, source.ingestion.time_chain), DATE
            )
        else:
            self.day = archived_rows.rough_day(context.dialect, column)
        # A column that is compared as it is lets the database skip whole blocks.
        if path.steps or self._rows.types.get(path.column, ANY).field_type not in (DATE, TIMESTAMP):
            compared = self.day
        first_day = f"(SELECT latest_day - {ceil(hours / 24) + _SLACK_DAYS} FROM last_run)"
        # A loader may mark a deletion without moving its clock.
        marked = map(self._holds, filter(None, (source.marker, source.deleted_when)))
        is_recent = [f"{compared} >= {first_day}", f"{compared} IS NULL", f"{first_day} IS NULL"]
        self.conditions = [f"({either([*is_recent, *marked])})"]

    def _read(self, path: Path, chain: Chain) -> str:
        return lower_chain(Scope(self._dialect), chain, Scalar(self._rows.text(path)))

    def _holds(self, condition: RowCondition) -> str:
        recipe = condition.recipe
        inputs = {name: self._read(condition.inputs[name], chain) for name, chain in recipe.inputs}
        return f"({lower_expression(Scope(self._dialect), recipe.expression.tree, inputs, BOOL)})"
