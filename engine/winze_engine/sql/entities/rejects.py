"""The reject table, which remembers across runs, and the ledger in which its next state is made.

A table cannot be replaced from itself on every database, so the ledger reads the published rejects
and the reject table copies the ledger.
"""

from collections.abc import Iterable

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.sources.mappings import Mapping, Reading
from winze_engine.model.values.types import STRING, TIMESTAMP, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.query import Query, Select, Stage, copy_of
from winze_engine.sql.scalars.extraction import reads_json
from winze_engine.sql.scalars.raw_rows import raw_row, redacted
from winze_engine.sql.tables import Column, Load, Table
from winze_engine.sql.text.layout import case, named, nested, union_all
from winze_selectors import Relation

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
    table = Relation.helper(pipeline.entity.name, "reject")
    return context.published(table, {name: known[name].type for name in read}, resettable=False)


def reject_tables(pipeline: Pipeline, context: Context) -> list[Table]:
    entity = pipeline.entity
    ledger, rejects = Relation.helper(entity.name, "ledger"), Relation.helper(entity.name, "reject")
    return [
        Table(
            ledger,
            f"The next state of {rejects.name}.",
            _ledger(pipeline, context),
        ),
        Table(
            rejects,
            f"The rows that were kept out of {entity.name}.",
            copy_of(ledger, [*map(context.id, _COLUMNS)], context),
            tuple(_columns(context).values()),
            load=Load.HISTORY,
            owner=entity.owner,
        ),
    ]


def oldest_kept(pipeline: Pipeline, context: Context) -> str:
    assert pipeline.entity.quarantine
    hours = pipeline.entity.quarantine.retention_hours
    return f"{context.now} - {context.dialect.interval.format(hours, 'HOUR')}"


def _ledger(pipeline: Pipeline, context: Context) -> Query:
    entity, dialect, now = pipeline.entity, context.dialect, context.now
    assert entity.quarantine
    staged = Relation.helper(entity.name, "staged")
    key_values = ", ".join(
        f"{dialect.string(part)}, {dialect.cast(context.id(part), STRING)}" for part in entity.key
    )
    rejected = Stage.of(
        "rejected",
        "The rows that this run rejects.",
        [
            f"MD5({names.SOURCE} || ':' || {names.ROW_ID}) AS reject_id",
            named(names.SOURCE, "source_relation"),
            named(f"{dialect.string(entity.name + '.')} || {names.SOURCE}", context.id("mapping")),
            named(dialect.split_list.format(columns.FAILED_RULES), "failed_rules"),
            named(dialect.json_object.format(key_values), "key_values"),
            *names.INGESTION_COLUMNS,
        ],
        context.ref(staged),
        f"WHERE {columns.OUTCOME} = {columns.REJECTED}",
    )
    earlier = f"SELECT * FROM {published_rejects(pipeline, context, _COLUMNS)} AS published"
    stages = [
        Stage("earlier", "The reject table as the last run left it.", [earlier]),
        rejected,
        Stage("in_bronze", "Those rows as their sources hold them.", _raw_rows(pipeline, context)),
        Stage(
            "settled",
            "The earlier rejects that are now in the entity, or that a later row supersedes.",
            [_settled(pipeline, context.ref(staged), context)],
        ),
    ]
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
    together = Stage.of(
        "unredacted",
        "Old and new rejects together, less those that are past their retention.",
        [named(sql, context.id(name)) for name, sql in latest.items()],
        "rejected",
        f"LEFT JOIN in_bronze USING (source_relation, {names.ROW_ID})",
        "FULL JOIN earlier ON earlier.reject_id = rejected.reject_id",
        "LEFT JOIN settled ON settled.reject_id = earlier.reject_id",
        "WHERE in_bronze.raw IS NOT NULL",
        f"  OR COALESCE(earlier.last_seen, {now}) >= {oldest_kept(pipeline, context)}",
    )
    stages.append(together)
    if entity.quarantine.redact:
        kept = {name: context.id(name) for name in _COLUMNS}
        kept["raw"] = redacted(dialect, "raw", entity.quarantine.redact)
        projections = [named(sql, context.id(name)) for name, sql in kept.items()]
        comment = "Redacts last of all, so that a new redaction reaches older rejects too."
        stages.append(Stage.of("redacted", comment, projections, together.name))
    return Query(stages, (staged, *pipeline.sources, Relation.entity(entity.name)))


def _raw_rows(pipeline: Pipeline, context: Context) -> list[Select]:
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
        arms.append(Select(projections, f"{context.source(mapping.source)} AS src", [wanted]))
    return arms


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
    source = names.SOURCE
    if not pipeline.shows_source:
        source = context.dialect.string(pipeline.mappings[0].source)
    published = context.ref(Relation.entity(pipeline.entity.name))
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
