"""`gold.mart_data_quality`: what the last run made of each entity's rows, rule by rule."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import portable_query
from winze_engine.model.accounting import QUALITY_COLUMNS, QUALITY_MART, counted_entities
from winze_engine.model.pipelines import pipeline
from winze_engine.model.values.types import INT
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.tables import Column, Table
from winze_engine.sql.text.layout import named
from winze_selectors import Relation

_WHOLE_ENTITY = "'(entity)'"
_IS_TOTAL = f"rules.rule_name = {_WHOLE_ENTITY}"
# In a condition below, stands for the test that a row fired the rule.
_FIRED = "{fired}"
_IS_JUDGED = (
    f"outcome NOT IN ({', '.join([columns.DEDUPLICATED, columns.DELETED, *columns.SKIPS])})"
)
_VERDICT = ("entity", "outcome", "failed_rules", "row_count")
_COUNTS = {
    "rows_evaluated": (
        _IS_JUDGED,
        "The bronze rows that were left after dedupe, other than deletions and those left out.",
    ),
    "rows_failed": (f"{_IS_JUDGED} AND {_FIRED}", "Those that fired it."),
    "rows_quarantined": (
        f"outcome = {columns.REJECTED} AND rules.on_fail <> 'flag' AND {_FIRED}",
        "Those that it sent to the reject table.",
    ),
    "rows_deduplicated": (
        f"outcome = {columns.DEDUPLICATED} AND {_IS_TOTAL}",
        "The bronze rows that lost to a later one. Only on the `(entity)` row.",
    ),
    "rows_deleted": (
        f"outcome = {columns.DELETED} AND {_IS_TOTAL}",
        "The bronze rows that are deletions. Only on the `(entity)` row.",
    ),
    "rows_filtered": (
        f"outcome IN ({columns.FILTERED}, {columns.FILTERED_NULL}) AND {_IS_TOTAL}",
        "The rows for which `where` was not true. Only on the `(entity)` row.",
    ),
    "rows_filtered_null": (
        f"outcome = {columns.FILTERED_NULL} AND {_IS_TOTAL}",
        "Those of them for which it was NULL.",
    ),
    "rows_empty": (
        f"outcome = {columns.EMPTY} AND {_IS_TOTAL}",
        "The lists under `each` that had no elements. Only on the `(entity)` row.",
    ),
}


@portable_query
def _summary(index: Index, name: str) -> list[tuple[str, str]]:
    """All that the mart needs of an entity, so that other edits to it leave the mart alone."""
    built = pipeline(index, name)
    return [(rule.name, rule.on_fail) for rule in built.rules] if built else []


def quality_mart(context: Context) -> Table | None:
    index, text = context.index, context.dialect.string
    rules, verdicts, reads = [], [], []
    for entity in counted_entities(index):
        summary = _summary(index, entity)
        rules.append([text(entity), _WHOLE_ENTITY, "''"])
        rules += [[text(entity), text(rule), text(on_fail)] for rule, on_fail in summary]
        reads.append(Relation.helper(entity, "staged"))
        fired = columns.FAILED_RULES if summary else "''"
        own = [text(entity), columns.OUTCOME, fired, "COUNT(*)"]
        groups = (
            f"GROUP BY {columns.OUTCOME}, {fired}" if summary else f"GROUP BY {columns.OUTCOME}"
        )
        verdicts.append(Select([*map(named, own, _VERDICT)], context.ref(reads[-1]), [groups]))
    if not rules:
        return None
    labels: dict[str, tuple[str, str | None]] = {
        "entity": ("rules.entity", None),
        "rule": ("rules.rule_name", "The rule, or `(entity)` for all of them together."),
        "on_fail": ("NULLIF(rules.on_fail, '')", "What becomes of a row that fires it."),
    }
    place = context.dialect.position("',' || rules.rule_name || ','", "',' || failed_rules || ','")
    has_fired = f"({place} > 0 OR ({_IS_TOTAL} AND failed_rules <> ''))"
    counts = []
    for name, (test, _) in _COUNTS.items():
        count = f"SUM(CASE WHEN {test.format(fired=has_fired)} THEN row_count ELSE 0 END)"
        counts.append(named(context.dialect.cast(count, INT), name))
    final = Stage.of(
        "counted",
        "For each rule, the rows that it saw and what it did with them.",
        [named(sql, context.id(name)) for name, (sql, _) in labels.items()] + counts,
        "rules",
        "LEFT JOIN verdicts ON verdicts.entity = rules.entity",
        "GROUP BY rules.entity, rules.rule_name, rules.on_fail",
    )
    stages = [
        Stage(
            "rules",
            "Every rule, also those that no row fires.",
            [context.dialect.basics.rows(("entity", "rule_name", "on_fail"), rules)],
        ),
        Stage(
            "verdicts",
            "How many rows had each outcome, with each set of rules.",
            verdicts,
        ),
        final,
    ]
    described = [
        Column(name, context.dialect.type_name(QUALITY_COLUMNS[name]), description)
        for name, (_, description) in (labels | _COUNTS).items()
    ]
    description = "Rows evaluated, failed, quarantined, deduplicated, deleted and left out."
    return Table(QUALITY_MART, description, Query(stages, tuple(reads)), tuple(described))
