"""The reject table, which remembers across runs, and the ledger in which its next state is made.

A table cannot be replaced from itself on every database, so the ledger reads the published rejects
and the reject table copies the ledger.
"""

from collections.abc import Iterable

from winze_engine.model import names
from winze_engine.model.entities.entities import Entity
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.values.types import STRING, TIMESTAMP, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.entities.columns import arrivals_only
from winze_engine.sql.entities.ingestion import IS_HASH, raw_row_of
from winze_engine.sql.query import Query, Select, Stage, copy_of
from winze_engine.sql.scalars.raw_rows import raw_own, redacted, row_hash
from winze_engine.sql.sources import SourceRows
from winze_engine.sql.tables import Column, Load, Table
from winze_engine.sql.text.layout import case, named, nested, select, union_all, where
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


def earlier_rejects(pipeline: Pipeline, context: Context, read: Iterable[str]) -> list[Stage]:
    """The reject table as the last run left it. The last stage is named `earlier`."""
    entity, dialect, known = pipeline.entity, context.dialect, _columns(context)
    assert entity.quarantine
    is_rehashed = bool(entity.quarantine.redact) and columns.keeps_raw(pipeline)
    wanted = list(_COLUMNS if is_rehashed else read)
    types = {name: known[name].type for name in wanted}
    table = context.published(Relation.helper(entity.name, "reject"), types, resettable=False)
    rows, comment = [f"SELECT * FROM {table} AS published"], "The rejects that the last run left."
    if not is_rehashed:
        return [Stage("earlier", comment, rows)]
    hidden = redacted(dialect, "raw", entity.quarantine.redact)
    row_id = case([(IS_HASH, row_hash(dialect, "raw"))], names.ROW_ID)
    reject_id = _reject_id("source_relation", "first_seen, reject_id", context)
    return [
        Stage("stored", comment, rows),
        Stage.of(
            "hidden", "Less what is redacted today.", _replacing("raw", hidden, context), "stored"
        ),
        Stage.of(
            "rehashed",
            "An old hash would give that away.",
            _replacing(names.ROW_ID, row_id, context),
            "hidden",
        ),
        Stage.of(
            "earlier",
            "So would an id made from it.",
            _replacing("reject_id", reject_id, context),
            "rehashed",
        ),
    ]


def _replacing(column: str, sql: str, context: Context) -> list[str]:
    """A reject's columns, with `sql` in place of one."""
    return [named(sql, context.id(c)) if c == column else context.id(c) for c in _COLUMNS]


def _reject_id(source: str, order: str | None, context: Context) -> str:
    """Equal rows have one hash, and each is a reject: with an `order`, those are numbered."""
    identity = f"{source} || ':' || {names.ROW_ID}"
    if order:
        copy = f"ROW_NUMBER() OVER (PARTITION BY {source}, {names.ROW_ID} ORDER BY {order})"
        identity += (
            f"\n  || COALESCE(':' || {context.dialect.cast(f'NULLIF({copy}, 1)', STRING)}, '')"
        )
    return f"MD5({identity})"


def reject_tables(pipeline: Pipeline, context: Context) -> list[Table]:
    entity = pipeline.entity
    ledger, rejects = Relation.helper(entity.name, "ledger"), Relation.helper(entity.name, "reject")
    return [
        Table(
            ledger,
            f"The next state of {rejects.name}.",
            _ledger(pipeline, context),
            storage=entity.storage,
        ),
        Table(
            rejects,
            f"The rows that were kept out of {entity.name}.",
            copy_of(ledger, [*map(context.id, _COLUMNS)], context),
            tuple(_columns(context).values()),
            load=Load.HISTORY,
            owner=entity.owner,
            storage=entity.storage,
        ),
    ]


def oldest_kept(pipeline: Pipeline, context: Context) -> str:
    assert pipeline.entity.quarantine
    hours = pipeline.entity.quarantine.retention_hours
    return f"{context.now} - {context.dialect.interval.format(hours, 'HOUR')}"


def _ledger(pipeline: Pipeline, context: Context) -> Query:
    entity = pipeline.entity
    staged = Relation.helper(entity.name, "staged")
    stages = earlier_rejects(pipeline, context, _COLUMNS)
    stages.append(_rejected(pipeline, context.ref(staged), context))
    if found_again := _raw_rows(pipeline, context):
        stages.append(Stage("in_bronze", "Those rows as their sources hold them.", found_again))
    stages.append(_settled(pipeline, context.ref(staged), context))
    stages.append(_together(pipeline, bool(found_again), context))
    if redacting := _redacted(pipeline, stages[-1].name, context):
        stages.append(redacting)
    sources = [
        Relation.source(m.source.name) for m in pipeline.mappings if m.source.ingestion.row_id
    ]
    return Query(stages, (staged, *sources, Relation.entity(entity.name)))


def _key_values(entity: Entity, context: Context) -> str:
    dialect = context.dialect
    pairs = (f"{dialect.string(p)}, {dialect.cast(context.id(p), STRING)}" for p in entity.key)
    return dialect.json_object.format(", ".join(pairs))


def _rejected(pipeline: Pipeline, staged: str, context: Context) -> Stage:
    entity, dialect = pipeline.entity, context.dialect
    keeps_raw = columns.keeps_raw(pipeline)
    reject_id = _reject_id(names.SOURCE, names.ROW_ID if keeps_raw else None, context)
    raw = [named(columns.RAW, "raw")] if keeps_raw else []
    return Stage.of(
        "rejected",
        "The rows that this run rejects.",
        [
            named(reject_id, "reject_id"),
            named(names.SOURCE, "source_relation"),
            named(f"{dialect.string(entity.name + '.')} || {names.SOURCE}", context.id("mapping")),
            named(dialect.split_list.format(columns.FAILED_RULES), "failed_rules"),
            named(_key_values(entity, context), "key_values"),
            *raw,
            *names.INGESTION_COLUMNS,
        ],
        staged,
        f"WHERE {columns.OUTCOME} = {columns.REJECTED}",
    )


def _together(pipeline: Pipeline, has_in_bronze: bool, context: Context) -> Stage:
    now = context.now
    raws = ["in_bronze.raw"] if has_in_bronze else []
    if columns.keeps_raw(pipeline):
        raws.append("rejected.raw")
    has_left = " AND ".join(f"{raw} IS NULL" for raw in raws)
    latest = {
        name: f"COALESCE(rejected.{context.id(name)}, earlier.{context.id(name)})"
        for name in _COLUMNS
    }
    latest["raw"] = f"COALESCE({', '.join(raws)}, earlier.raw)"
    if any(reader.source.optional for reader in pipeline.mappings):
        latest["raw"] = raw_own(context.dialect, latest["raw"])
    latest["first_seen"] = f"COALESCE(earlier.first_seen, {now})"
    latest["last_seen"] = case([(has_left, f"COALESCE(earlier.last_seen, {now})")], now)
    may_be_settled = "rejected.reject_id IS NULL"
    in_place = [m.source.name for m in pipeline.mappings if m.source.is_changed_in_place]
    if in_place and pipeline.entity.is_incremental:
        # Its row was changed in place, so what a replay makes of the old one no longer matters.
        sources = context.dialect.strings(in_place)
        may_be_settled += f"\n  OR {has_left} AND earlier.source_relation IN ({sources})"
    settled_at = "COALESCE(earlier.resolved_at, settled.settled_at)"
    latest["resolved_at"] = case([(may_be_settled, settled_at)])
    return Stage.of(
        "unredacted",
        "Old and new rejects together, less those that are past their retention.",
        [named(sql, context.id(name)) for name, sql in latest.items()],
        "rejected",
        f"LEFT JOIN in_bronze USING (source_relation, {names.ROW_ID})" if has_in_bronze else "",
        "FULL JOIN earlier ON earlier.reject_id = rejected.reject_id",
        "LEFT JOIN settled ON settled.reject_id = earlier.reject_id",
        f"WHERE NOT ({has_left})",
        f"  OR COALESCE(earlier.last_seen, {now}) >= {oldest_kept(pipeline, context)}",
    )


def _redacted(pipeline: Pipeline, previous: str, context: Context) -> Stage | None:
    entity = pipeline.entity
    assert entity.quarantine
    if not entity.quarantine.redact:
        return None
    hidden = redacted(context.dialect, "raw", entity.quarantine.redact)
    comment = "Redacts last of all, so that a new redaction reaches older rejects too."
    return Stage.of("redacted", comment, _replacing("raw", hidden, context), previous)


def _raw_rows(pipeline: Pipeline, context: Context) -> list[Select]:
    """A row without an id of its own cannot be found again, so the staged table has kept it."""
    dialect, arms = context.dialect, []
    for reader in pipeline.mappings:
        rows = SourceRows(reader.source, reader.source.ingestion.row_id, context)
        if rows.own_id is None:
            continue
        projections = [
            named(dialect.string(reader.source.name), "source_relation"),
            named(rows.own_id, names.ROW_ID),
            named(raw_row_of(reader, dialect), "raw"),
        ]
        wanted = f"WHERE {rows.own_id} IN (SELECT {names.ROW_ID} FROM rejected)"
        arms.append(Select(projections, f"{rows.sql} AS src", [wanted]))
    return arms


def _settled(pipeline: Pipeline, staged: str, context: Context) -> Stage:
    entity, dialect = pipeline.entity, context.dialect
    source = names.SOURCE
    if not pipeline.shows_source:
        source = dialect.string(pipeline.mappings[0].source.name)
    published = context.ref(Relation.entity(entity.name))
    gone = f"{columns.OUTCOME} IN ({columns.DEDUPLICATED}, {columns.DELETED})"
    passed = union_all(
        [
            f"SELECT {source} AS source_relation, {names.ROW_ID} FROM {published}",
            f"SELECT {names.SOURCE}, {names.ROW_ID} FROM {staged} WHERE {gone}",
        ]
    )
    by_id = f"JOIN {nested(passed)} AS passed USING (source_relation, {names.ROW_ID})"
    arms = [f"SELECT reject_id FROM earlier {by_id}"]
    if columns.keeps_raw(pipeline):
        # A row that is changed in place has another hash, so only its key leads to it.
        key = dialect.cast(_key_values(entity, context), STRING)
        keys = select(
            [f"{names.SOURCE} AS source_relation, {key} AS key_text"],
            f"FROM {staged}",
            where(
                IS_HASH,
                *(f"{context.id(part)} IS NOT NULL" for part in entity.key),
                *arrivals_only(pipeline),
            ),
        )
        same_key = f"WHERE key_text = {dialect.cast('key_values', STRING)}"
        by_key = f"JOIN {nested(keys)} AS passed USING (source_relation)"
        arms.append(f"SELECT reject_id FROM earlier {by_key}\n{same_key}")
    return Stage.of(
        "settled",
        "The earlier rejects that are now in the entity, or that a later row supersedes.",
        [f"DISTINCT reject_id, {context.now} AS settled_at"],
        f"{nested(union_all(arms))} AS superseded",
    )
