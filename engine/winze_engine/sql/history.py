"""What an incremental entity's staged table takes over from earlier runs.

A row that is still in bronze is judged afresh, just as on a full entity. One that has left is
carried over from the entity or, if it was rejected, judged again from its `raw`. The staged table
therefore holds all that the entity will, and every check sees old and new rows together.
"""

from winze_engine.model import names
from winze_engine.model.entities import Entity
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.types import STRING
from winze_engine.sql import columns
from winze_engine.sql.branches import Branch, branch, cast_markers
from winze_engine.sql.columns import KEPT, ORIGIN, OUTCOME
from winze_engine.sql.layout import case, indent, named, nested, select, union_all, where
from winze_engine.sql.raw_rows import raw_column
from winze_engine.sql.rejects import published_rejects
from winze_engine.sql.tables import Context, TableName

STILL_FAILS = f"({ORIGIN} = {columns.FROM_REJECTS} AND NOT {columns.PASSES})"


def replayed_branches(pipeline: Pipeline, context: Context) -> list[Branch]:
    dialect = context.dialect
    assert pipeline.entity.quarantine
    read = ("source_relation", "raw", *names.INGESTION_COLUMNS, "last_seen", "resolved_at")
    # A blocked run deletes nothing, so the retention has to hold here too.
    retention = f"INTERVAL '{pipeline.entity.quarantine.retention_hours}' HOUR"
    open_rejects = select(
        ["*"],
        f"FROM {published_rejects(pipeline, context, read)} AS published",
        where("resolved_at IS NULL", f"last_seen >= {context.now} - {retention}"),
    )
    ctes = [("open_rejects", indent(open_rejects))]
    branches = []
    for mapping in pipeline.mappings:
        bronze = {path.column for field in mapping.fields.values() for path in field.paths}
        restored = [
            named(raw_column(dialect, "rejected.raw", column), context.id(column))
            for column in sorted(bronze - names.INGESTION_COLUMNS.keys())
        ]
        still_there = select(
            ["1"],
            f"FROM {context.source(mapping.source)} AS src",
            f"WHERE {dialect.cast(f'src.{names.ROW_ID}', STRING)} = rejected.{names.ROW_ID}",
        )
        rows = select(
            [*restored, *names.INGESTION_COLUMNS],
            "FROM open_rejects AS rejected",
            where(
                f"source_relation = {dialect.string(mapping.source)}",
                f"NOT EXISTS {indent(nested(still_there)).lstrip()}",
            ),
        )
        prefix = f"{mapping.source}__replay"
        ctes.append((context.working(prefix), indent(rows)))
        arm = branch(pipeline, mapping, context, ctes[-1][0], prefix, columns.FROM_REJECTS)
        branches.append(Branch(ctes + arm.ctes, arm.select))
        ctes = []
    return branches


def with_departed_rows(pipeline: Pipeline, arrived: str, context: Context) -> str:
    entity, dialect = pipeline.entity, context.dialect
    types = {name: dialect.type_name(type) for name, type in columns.row_columns(pipeline).items()}
    values = {name: context.id(name) for name in types}
    for field in entity.fields.values():
        if field.renamed_from:
            types[field.renamed_from] = types[field.name]
            values[field.name] = f"COALESCE({values[field.name]}, {context.id(field.renamed_from)})"
    if not pipeline.is_merged:
        # An entity that has only now become incremental did not record its one source.
        only = dialect.string(pipeline.mappings[0].source)
        values[names.SOURCE] = f"COALESCE({names.SOURCE}, {only})"
    projections = [named(sql, context.id(name)) for name, sql in values.items()]
    if columns.stopping_casts(pipeline):
        projections.append(named("NULL", columns.FAILED_CAST))
    projections += [named("FALSE", marker) for marker in cast_markers(pipeline, context).values()]
    projections.append(named(columns.FROM_ENTITY, ORIGIN))
    if pipeline.has_rules:
        types[names.FLAGS] = dialect.text_list
        flags = dialect.join_list.format(names.FLAGS)
        projections.append(named(f"COALESCE({flags}, '')", names.FLAGS))
    sources = ", ".join(dialect.string(mapping.source) for mapping in pipeline.mappings)
    conditions = [f"{values[names.SOURCE]} IN ({sources})"]
    if entity.tracks_rows:
        for identity, proviso in (
            (list(names.INGESTION_COLUMNS), []),
            # Rows from before the entity tracked them can be known only by their key.
            (list(entity.key), [f"published.{names.ROW_ID} IS NULL"]),
        ):
            identity += [names.SOURCE] * pipeline.is_merged
            same = [f"{arrived}.{name} = published.{name}" for name in map(context.id, identity)]
            still_there = nested(select(["1"], f"FROM {arrived}", where(*same, *proviso)))
            conditions.append(f"NOT EXISTS {indent(still_there).lstrip()}")
    published = context.published(TableName("silver", entity.name), types, resettable=True)
    departed = select(projections, f"FROM {published} AS published", where(*conditions))
    return union_all([f"SELECT * FROM {arrived}", departed])


def contenders(entity: Entity, context: Context) -> str:
    peers = ", ".join([*map(context.id, entity.key), names.SOURCE])
    is_published, wins = f"{ORIGIN} = {columns.FROM_ENTITY}", f"NOT {columns.IS_DUPLICATE}"
    successor = case([(f"NOT {is_published} AND {wins} AND {columns.PASSES}", "1")])
    stays = f"COUNT({successor}) OVER (PARTITION BY {peers}) = 0"
    routes = [(is_published, stays), (STILL_FAILS, "FALSE")]
    return named(case(routes, wins), columns.IS_CONTENDER)


def with_replacements(pipeline: Pipeline, routed: str, context: Context) -> str:
    """A published row gives way only to a row that is kept, never to one that is rejected."""
    peers = ", ".join([*map(context.id, pipeline.entity.key), names.SOURCE])
    newcomers = (
        f"COUNT(CASE WHEN {ORIGIN} <> {columns.FROM_ENTITY} AND {OUTCOME} = {KEPT} THEN 1 END)"
    )
    is_replaced = (
        f"{ORIGIN} = {columns.FROM_ENTITY}\n  AND {newcomers} OVER (PARTITION BY {peers}) > 0"
    )
    projections = [context.id(name) for name in columns.row_columns(pipeline)]
    projections += [columns.FAILED_CAST] * bool(columns.stopping_casts(pipeline))
    projections += [columns.BRONZE_ROWS] * pipeline.entity.tracks_rows
    projections += [columns.FAILED_RULES] * pipeline.has_rules
    outcome = named(case([(is_replaced, columns.REPLACED)], OUTCOME), OUTCOME)
    return select([*projections, outcome, ORIGIN], f"FROM {routed}")
