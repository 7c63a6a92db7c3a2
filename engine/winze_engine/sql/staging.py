"""The rows that an entity is about to publish, as other tables' checks and rules read them."""

from collections.abc import Sequence

from winze_engine.index import Index
from winze_engine.memo import query
from winze_engine.model import names
from winze_engine.model.pipelines import pipeline
from winze_engine.sql import columns
from winze_engine.sql.layout import select, where
from winze_engine.sql.tables import Context


@query
def _kept_only(index: Index, name: str) -> list[str]:
    built = pipeline(index, name)
    return columns.kept_only(built) if built else []


def upcoming(
    index: Index, name: str, projections: Sequence[str], context: Context, *clauses: str
) -> str:
    staged = context.ref(context.helper(name, names.STAGED))
    return select(projections, f"FROM {staged}", where(*_kept_only(index, name)), *clauses)
