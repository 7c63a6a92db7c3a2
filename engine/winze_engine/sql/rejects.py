"""The reject table, which remembers across runs, and the ledger in which its next state is made.

A table cannot be replaced from itself on every engine, so the ledger reads the published rejects
and the reject table copies the ledger.
"""

from collections.abc import Iterable

from winze_engine.model import names
from winze_engine.model.mappings import Mapping, Reading
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.types import STRING, TIMESTAMP, VARIANT
from winze_engine.sql import columns
from winze_engine.sql.layout import case, indent, named, nested, select, union_all, with_ctes
from winze_engine.sql.raw_rows import raw_row, redacted
from winze_engine.sql.tables import Column, Context, Table, TableName
from winze_engine.sql.values import reads_json

# No type stands for a list of text.
_COLUMNS = {
    "reject_id": (STRING, None),
    "source_relation": (STRING, None),
    "mapping": (STRING, None),
    "failed_rules": (None, "Every rule that fired when the row was last rejected."),
    "key_values": (VARIANT, None),
    "raw": (VARIANT, "The bronze row, less what is redacted."),
    **{name: (type, None) for name, type in names.INGESTION_COLUMNS.items()},
    "first_seen": (TIMESTAMP, "The run that first rejected the row."),
    "last_seen": (TIMESTAMP, "The last run that rejected it from bronze."),
    "resolved_at": (TIMESTAMP, "The run in which it passed or was superseded."),
}


def _columns(context: Context) -> dict[str, Column]:
    return {
        name: Column(
            name, context.dialect.type_name(type) if type else context.dialect.text_list, doc
        )
        for name, (type, doc) in _COLUMNS.items()
    }


def published_rejects(pipeline: Pipeline, context: Context, read: Iterable[str]) -> str:
    known = _columns(context)
    table = context.helper(pipeline.entity.name, names.REJECT)
    return context.published(table, {name: known[name].type for name in read}, resettable=False)


def reject_tables(pipeline: Pipeline, context: Context) -> list[Table]:
    entity = pipeline.entity
    ledger = context.helper(entity.name, names.LEDGER)
    return [
        Table(
            ledger,
            f"The next state of {entity.name}{names.REJECT}.",
            _ledger_select(pipeline, context),
        ),
        Table(
            context.helper(entity.name, names.REJECT),
            f"The rows that were kept out of {entity.name}.",
            select([*map(context.id, _COLUMNS)], f"FROM {context.ref(ledger)}"),
            tuple(_columns(context).values()),
            owner=entity.owner,
        ),
    ]


def _ledger_select(pipeline: Pipeline, context: Context) -> str:
    entity, dialect, now = pipeline.entity, context.dialect, context.now
    assert entity.quarantine
    staged = context.ref(context.helper(entity.name, names.STAGED))
    key_values = ", ".join(
        f"{dialect.string(part)}, {dialect.cast(context.id(part), STRING)}" for part in entity.key
    )
    rejected = select(
        [
            f"MD5({names.SOURCE} || ':' || {names.ROW_ID}) AS reject_id",
            named(names.SOURCE, "source_relation"),
            named(f"{dialect.string(entity.name + '.')} || {names.SOURCE}", context.id("mapping")),
            named(dialect.split_list.format(columns.FAILED_RULES), "failed_rules"),
            named(dialect.json_object.format(key_values), "key_values"),
            *names.INGESTION_COLUMNS,
        ],
        f"FROM {staged}",
        f"WHERE {columns.OUTCOME} = {columns.REJECTED}",
    )
    ctes = {
        "earlier": f"SELECT * FROM {published_rejects(pipeline, context, _COLUMNS)} AS published",
        "rejected": rejected,
        "in_bronze": _raw_rows(pipeline, context),
        "settled": _settled(pipeline, staged, context),
    }
    latest = {
        name: f"COALESCE(rejected.{context.id(name)}, earlier.{context.id(name)})"
        for name in _COLUMNS
    }
    latest["raw"] = "COALESCE(in_bronze.raw, earlier.raw)"
    latest["first_seen"] = f"COALESCE(earlier.first_seen, {now})"
    latest["last_seen"] = case(
        [("in_bronze.raw IS NULL", f"COALESCE(earlier.last_seen, {now})")], now
    )
    latest["resolved_at"] = case(
        [("rejected.reject_id IS NULL", "COALESCE(earlier.resolved_at, settled.settled_at)")]
    )
    retention = f"INTERVAL '{entity.quarantine.retention_hours}' HOUR"
    final = select(
        [named(sql, context.id(name)) for name, sql in latest.items()],
        "FROM rejected",
        f"LEFT JOIN in_bronze USING (source_relation, {names.ROW_ID})",
        "FULL JOIN earlier ON earlier.reject_id = rejected.reject_id",
        "LEFT JOIN settled ON settled.reject_id = earlier.reject_id",
        "WHERE in_bronze.raw IS NOT NULL",
        f"  OR COALESCE(earlier.last_seen, {now}) >= {now} - {retention}",
    )
    if entity.quarantine.redact:
        # Last of all, so that a new redaction reaches the rows that were stored before it.
        ctes["unredacted"] = final
        kept = {name: context.id(name) for name in _COLUMNS}
        kept["raw"] = redacted(dialect, "raw", entity.quarantine.redact)
        final = select(
            [named(sql, context.id(name)) for name, sql in kept.items()], "FROM unredacted"
        )
    return with_ctes([(name, indent(body)) for name, body in ctes.items()], final)


def _raw_rows(pipeline: Pipeline, context: Context) -> str:
    dialect = context.dialect
    row_id = dialect.cast(f"src.{names.ROW_ID}", STRING)
    arms = []
    for mapping in pipeline.mappings:
        projections = [
            named(dialect.string(mapping.source), "source_relation"),
            named(row_id, names.ROW_ID),
            named(raw_row(dialect, "src", *_columns_read(mapping)), "raw"),
        ]
        wanted = f"WHERE {row_id} IN (SELECT {names.ROW_ID} FROM rejected)"
        arms.append(select(projections, f"FROM {context.source(mapping.source)} AS src", wanted))
    return union_all(arms)


def _columns_read(mapping: Mapping) -> tuple[set[str], set[str]]:
    """Those read as text, and those read as JSON."""
    as_text: set[str] = set()
    as_json: set[str] = set()
    for field in mapping.fields.values():
        for path in field.paths:
            is_json = reads_json(path, field.chain) if isinstance(field, Reading) else path.steps
            (as_json if is_json else as_text).add(path.column)
    return as_text, as_json


def _settled(pipeline: Pipeline, staged: str, context: Context) -> str:
    """A reject is resolved only once the entity really holds it, or a later row supersedes it."""
    source = names.SOURCE
    if not pipeline.shows_source:
        source = context.dialect.string(pipeline.mappings[0].source)
    published = context.ref(TableName("silver", pipeline.entity.name))
    passed = union_all(
        [
            f"SELECT {source} AS source_relation, {names.ROW_ID} FROM {published}",
            f"SELECT {names.SOURCE}, {names.ROW_ID} FROM {staged} "
            f"WHERE {columns.OUTCOME} = {columns.DEDUPLICATED}",
        ]
    )
    return "\n".join(
        [
            f"SELECT DISTINCT reject_id, {context.now} AS settled_at",
            "FROM earlier",
            f"JOIN {nested(passed)} AS passed USING (source_relation, {names.ROW_ID})",
        ]
    )
