"""Whether a first run has found rows that its sources now give under other keys.

Nothing records how the old table's keys were made. Such a row and its original would both stand,
and they look just like a row that was purged and a new one with the same fields.
"""

from winze_engine.model.names import WORKING_PREFIX
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.history.columns import BATCH
from winze_engine.sql.entities.history.rows import ArchivedRows
from winze_engine.sql.keeping import slots
from winze_engine.sql.keeping.archive import ROW
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.text.layout import case, named, where
from winze_selectors import Relation

_IS_READ, _FILLED = WORKING_PREFIX + "is_read", WORKING_PREFIX + "filled"


def lookalike_stages(
    pipeline: Pipeline,
    key: dict[str, Value],
    rows: ArchivedRows,
    extraction: Extraction,
    context: Context,
) -> list[Stage]:
    """The last has a row for each set of fields that both sides have, under keys of their own.

    `key` is that of a found row, as `extraction` reads it from `rows`.
    """
    entity, dialect = pipeline.entity, context.dialect
    compared = [f.name for f in entity.fields.values() if f.name not in key and f.type != VARIANT]
    texts = {f"{WORKING_PREFIX}text_{number}": name for number, name in enumerate(compared)}

    def as_text(sql: str, name: str) -> str:
        return dialect.text(sql, entity.type_of(name))

    def side(is_found: str, may_match: str, parts: list[str], fields: list[str]) -> list[str]:
        return [
            named(is_found, "is_found"),
            named(may_match, "may_match"),
            named(dialect.joined("|", parts), "key_text"),
            named(
                dialect.joined("|", ["''", *(f"COALESCE({f}, '')" for f in fields)]), "fields_text"
            ),
        ]

    for alias, name in texts.items():
        extraction.keep(alias, rows.text(Path(name.lower())))
    is_read = extraction.keep(_IS_READ, rows.restore(_IS_READ, f"kind = {ROW}"))
    stages = extraction.stages(WORKING_PREFIX + "found")
    found = stages[-1].name
    counts = [named(f"COUNT({alias})", alias) for alias in texts] or [
        f"COUNT(*) AS {WORKING_PREFIX}rows"
    ]
    filled = Stage.of(_FILLED, "The fields that the table had.", counts, found)
    old = side("1", is_read, [as_text(value.sql, name) for name, value in key.items()], [*texts])
    new = side(
        "0",
        f"{columns.SKIP} IS NULL" if columns.has_skips(pipeline) else "TRUE",
        [as_text(context.id(name), name) for name in key],
        [case([(f"{a} > 0", as_text(context.id(name), name))]) for a, name in texts.items()],
    )
    mapped = (context.before_alias(Relation.helper(m.name, "mapped")) for m in pipeline.mappings)
    is_delivered = where(slots.is_opening(context), f"{BATCH} > 0")
    arms = [
        Select(new, f"{table} AS mapped CROSS JOIN {_FILLED}", [is_delivered]) for table in mapped
    ]
    sides = Stage("sides", "The found rows, and the sources'.", [Select(old, found), *arms])
    of_key = "(is_found) OVER (PARTITION BY key_text)"
    lookalikes = Stage.of(
        "lookalikes",
        "Rows of both that differ only in keys which the other lacks.",
        ["fields_text"],
        f"(SELECT *, MIN{of_key} = MAX{of_key} AS is_alone\n  FROM sides) AS keyed_sides",
        where("is_alone", "may_match"),
        "GROUP BY fields_text",
        "HAVING MIN(is_found) < MAX(is_found)",
    )
    return [*rows.stages("judged"), *stages, filled, sides, lookalikes]


def has_no_lookalikes(entity: str, context: Context) -> str:
    """A clause that stops the run before anything is archived, so that the next judges afresh."""
    dialect = context.dialect
    message = dialect.string(
        f"The table of {entity} has rows that its sources now give under other keys, and both "
        "would stand. Deploy first with the key as it was mapped, and change it afterwards. If "
        "those are other rows, add `opening_keys_match: true`. Rows that look alike: "
    )
    message += f" || {dialect.cast('COUNT(*)', STRING)}"
    stop = dialect.stop.format(dialect.only_if("COUNT(*) > 0", message))
    return f"WHERE (SELECT {case([('COUNT(*) = 0', 'TRUE')], stop)}\n  FROM lookalikes)"
