"""The rows that an entity is about to publish, as other tables' checks and rules read them."""

from collections.abc import Sequence

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.pipelines import pipeline
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.text.layout import select, where
from winze_selectors import Relation


@query
def _current_only(index: Index, name: str) -> list[str]:
    built = pipeline(index, name)
    return columns.current_only(built) if built else []


def upcoming(name: str, projections: Sequence[str], context: Context, *clauses: str) -> str:
    staged = context.ref(Relation.helper(name, "staged"))
    return select(
        projections, f"FROM {staged}", where(*_current_only(context.index, name)), *clauses
    )
