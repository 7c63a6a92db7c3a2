"""The tables that say what became of an entity's rows: its rejects, and the quality mart."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model import names
from winze_engine.model.pipelines import pipeline
from winze_engine.model.values.types import INT, STRING, TIMESTAMP, VARIANT
from winze_selectors import Relation

QUALITY_MART = Relation.mart("data_quality")
QUALITY_COLUMNS = {
    **dict.fromkeys(("entity", "rule", "on_fail"), STRING),
    **dict.fromkeys(("rows_evaluated", "rows_failed", "rows_quarantined"), INT),
    **dict.fromkeys(("rows_deduplicated", "rows_deleted"), INT),
    **dict.fromkeys(("rows_filtered", "rows_filtered_null", "rows_empty"), INT),
}
# No type stands for a list of text.
REJECT_COLUMNS = {
    "reject_id": (STRING, None),
    "source_relation": (STRING, None),
    "mapping": (STRING, None),
    "failed_rules": (None, "Every rule that fired when the row was last rejected."),
    "key_values": (VARIANT, None),
    "raw": (VARIANT, "The bronze row, less what is redacted, and with what is private masked."),
    **{name: (type, None) for name, type in names.INGESTION_COLUMNS.items()},
    "first_seen": (TIMESTAMP, "The run that first rejected the row."),
    "last_seen": (TIMESTAMP, "The last run that rejected it from bronze."),
    "resolved_at": (TIMESTAMP, "The run in which it passed or was superseded."),
    "element": (STRING, "Under `each`, its position in each list, as in `2` or `2.1`."),
}


@query
def _is_counted(index: Index, name: str) -> bool:
    built = pipeline(index, name)
    return built is not None and (built.has_rules or built.has_filters)


def counted_entities(index: Index) -> list[str]:
    """Those that the quality mart has. Without any, there is no such mart."""
    named = sorted({name.partition(".")[0] for _, name in index.linked("rules", "")})
    return [name for name in named if _is_counted(index, name)]
