"""The values that a check's message quotes. It reaches logs, so private ones are masked."""

from collections.abc import Collection, Iterable

from winze_engine.model.privacy import MASK
from winze_engine.model.values.types import STRING
from winze_engine.sql.context import Context


def quoted(columns: Iterable[str], masked: Collection[str], context: Context) -> str:
    """SQL for the columns' values, with commas between them."""
    dialect = context.dialect
    texts = (
        dialect.string(MASK) if column in masked else dialect.cast(context.id(column), STRING)
        for column in columns
    )
    return dialect.joined(", ", texts)
