"""The staged table: every row of every source, typed, with what is to become of it.

Rows are extracted and transformed in each source, united, deduplicated, judged and routed. A rule
that looks at one row alone is computed before the dedupe, but counts only for the survivors.
"""

from winze_engine.index import Index
from winze_engine.model import names
from winze_engine.model.entities import Entity
from winze_engine.model.pipelines import Pipeline, Reference, Rule
from winze_engine.model.types import STRING
from winze_engine.sql import columns, history
from winze_engine.sql.branches import Branch, branch, bronze_rows, cast_markers
from winze_engine.sql.columns import IS_DUPLICATE, ORIGIN, OUTCOME
from winze_engine.sql.layout import (
    call,
    case,
    either,
    indent,
    named,
    nested,
    select,
    union_all,
    with_ctes,
)
from winze_engine.sql.rules import has_duplicates, parent_key, violation
from winze_engine.sql.staging import upcoming
from winze_engine.sql.tables import Context

# PostgreSQL takes at most 100 arguments in a call.
_MOST_ARGUMENTS = 90


def staged_select(index: Index, pipeline: Pipeline, context: Context) -> str:
    entity = pipeline.entity
    branches: list[Branch] = [
        branch(pipeline, m, context, context.source(m.source), m.source, columns.FROM_BRONZE)
        for m in pipeline.mappings
    ]
    if entity.is_incremental and entity.quarantine:
        branches += history.replayed_branches(pipeline, context)
    ctes = [cte for arm in branches for cte in arm.ctes]
    rows = union_all(arm.select for arm in branches)
    if not columns.has_outcome(pipeline):
        return with_ctes(ctes, rows)

    def step(name: str) -> str:
        ctes.append((name, indent(rows)))
        return name

    def add(previous: str, *added: str) -> str:
        return select(["*", *added], f"FROM {step(previous)}")

    latest = "merged"
    if entity.is_incremental:
        rows = history.with_departed_rows(pipeline, step("arrived"), context)
    if verdicts := _verdicts(pipeline, context, are_unique=False):
        rows, latest = _judged(index, pipeline, step(latest), verdicts, context), "judged"
    if entity.is_incremental and pipeline.has_rules:
        rows, latest = add(latest, named(_passes(pipeline, context), columns.PASSES)), "tried"
    if has_duplicates(pipeline):
        rows, latest = add(latest, named(_is_duplicate(entity, context), IS_DUPLICATE)), "ranked"
    if counts := _verdicts(pipeline, context, are_unique=True):
        if entity.is_incremental:
            rows, latest = add(latest, history.contenders(entity, context)), "contested"
        rows, latest = add(latest, *counts), "counted"
    rows = _routed(pipeline, step(latest), context)
    if entity.is_incremental:
        rows = history.with_replacements(pipeline, step("routed"), context)
    return with_ctes(ctes, rows)


def _is_duplicate(entity: Entity, context: Context) -> str:
    key = [context.id(part) for part in entity.key]
    conditions = [f"{part} IS NOT NULL" for part in key]
    if entity.dedupe:
        first, order = [], [*entity.dedupe, names.SOURCE, names.ROW_ID]
    else:
        # The latest delivery stands. Two rows in bronze are left for `key_unique` to refuse.
        order = [names.INGESTED_AT, names.ROW_ID] if entity.tracks_rows else []
        first = [f"CASE WHEN {ORIGIN} = {columns.FROM_BRONZE} THEN 0 ELSE 1 END"]
        conditions.append(f"{ORIGIN} <> {columns.FROM_BRONZE}")
    terms = [f"{_sort_key(entity, c, context)} DESC NULLS LAST" for c in dict.fromkeys(order)]
    # Across runs, one source's row must never hide another's from the collision audit.
    peers = [*key, names.SOURCE] if entity.is_incremental else key
    if entity.is_incremental and entity.quarantine:
        # An old reject that still fails neither outranks a good row nor is superseded by one.
        peers.append(history.STILL_FAILS)
        conditions.append(f"NOT {history.STILL_FAILS}")
    ordering = indent(",\n".join(first + terms))
    window = nested(f"PARTITION BY {', '.join(peers)}\nORDER BY\n{ordering}")
    return " AND ".join([f"ROW_NUMBER() OVER {window} > 1", *conditions])


def _sort_key(entity: Entity, column: str, context: Context) -> str:
    dialect, sql = context.dialect, context.id(column)
    if column in (names.LOAD_ID, names.ROW_ID):
        # These are held as text, where load 9 would come after load 10.
        is_number = dialect.matches_regex(sql, "[0-9]{1,20}")
        sql = f"CASE WHEN {is_number} THEN LPAD({sql}, 20, '0') ELSE {sql} END"
    is_text = column == names.SOURCE or entity.type_of(column) == STRING
    return dialect.in_code_point_order.format(sql) if is_text else sql


def _fired(rule: Rule, context: Context) -> str:
    return context.working(names.WORKING_PREFIX + "fired_" + rule.name)


def _verdicts(pipeline: Pipeline, context: Context, are_unique: bool) -> list[str]:
    markers = set(cast_markers(pipeline, context).values())
    return [
        named(violation(rule, pipeline, context), fired)
        for rule in pipeline.rules
        if rule.is_unique == are_unique and (fired := _fired(rule, context)) not in markers
    ]


def _passes(pipeline: Pipeline, context: Context) -> str:
    barring = [rule for rule in pipeline.rules if rule.on_fail != "flag" and not rule.is_unique]
    failures = [_fired(rule, context) for rule in barring]
    failures += [f"{columns.FAILED_CAST} IS NOT NULL"] * bool(columns.stopping_casts(pipeline))
    return f"NOT COALESCE({either(failures)}, FALSE)" if failures else "TRUE"


def _judged(
    index: Index, pipeline: Pipeline, previous: str, verdicts: list[str], context: Context
) -> str:
    references = [rule.subject for rule in pipeline.rules if isinstance(rule.subject, Reference)]
    joins = [_parent_join(index, reference, context) for reference in references]
    return select([f"{previous}.*" if joins else "*", *verdicts], f"FROM {previous}", *joins)


def _parent_join(index: Index, reference: Reference, context: Context) -> str:
    pairs = [
        (context.id(ours), context.id(theirs), parent_key(reference, position, context))
        for position, (ours, theirs) in enumerate(reference.relationship.references)
    ]
    keys = upcoming(
        index,
        reference.relationship.parent,
        [named(theirs, alias) for _, theirs, alias in pairs],
        context,
        "GROUP BY " + ", ".join(theirs for _, theirs, _ in pairs),
    )
    name = context.working(f"{reference.relationship.name}__parents")
    on = " AND ".join(f"{ours} = {alias}" for ours, _, alias in pairs)
    return f"LEFT JOIN {nested(keys)} AS {name} ON {on}"


def _routed(pipeline: Pipeline, previous: str, context: Context) -> str:
    is_incremental = pipeline.entity.is_incremental
    was_published = f"{ORIGIN} = {columns.FROM_ENTITY}"
    values = {name: context.id(name) for name in columns.row_columns(pipeline)}
    for rule in pipeline.rules:
        if isinstance(rule.subject, Reference) and rule.subject.unknown_member:
            orphan = _fired(rule, context) + f" AND NOT {was_published}" * is_incremental
            for ours, _ in rule.subject.relationship.references:
                values[ours] = case([(orphan, "'__unknown__'")], values[ours])
    projections = [named(sql, context.id(name)) for name, sql in values.items()]
    # Nobody can correct a reject that has left bronze, so it must never stop a run.
    replays = is_incremental and pipeline.entity.quarantine is not None
    is_replay = f"{ORIGIN} = {columns.FROM_REJECTS}"
    if columns.stopping_casts(pipeline):
        failed_cast = case([(f"NOT {is_replay}", columns.FAILED_CAST)]) if replays else None
        projections.append(named(failed_cast or columns.FAILED_CAST, columns.FAILED_CAST))
    if pipeline.entity.tracks_rows:
        projections.append(named(bronze_rows(pipeline, context), columns.BRONZE_ROWS))
    if pipeline.has_rules:
        failed = _failed_rules(pipeline.rules, context)
        if is_incremental:
            failed = case([(was_published, names.FLAGS)], failed)
        projections.append(named(failed, columns.FAILED_RULES))
    routes = [(was_published, columns.KEPT)] * is_incremental
    routes += [(IS_DUPLICATE, columns.DEDUPLICATED)] * has_duplicates(pipeline)
    routes += [(history.STILL_FAILS, columns.REJECTED)] * replays
    blocked = case([(is_replay, columns.REJECTED)], columns.BLOCKED) if replays else columns.BLOCKED
    for on_fail, outcome in (("fail", blocked), ("quarantine", columns.REJECTED)):
        if fired := [_fired(rule, context) for rule in pipeline.rules if rule.on_fail == on_fail]:
            routes.append((either(fired), outcome))
    projections.append(named(case(routes, columns.KEPT) if routes else columns.KEPT, OUTCOME))
    return select(projections + [ORIGIN] * is_incremental, f"FROM {previous}")


def _failed_rules(rules: tuple[Rule, ...], context: Context) -> str:
    items = [case([(_fired(r, context), context.dialect.string(r.name))]) for r in rules]
    while len(items) > _MOST_ARGUMENTS:
        groups = [items[i : i + _MOST_ARGUMENTS] for i in range(0, len(items), _MOST_ARGUMENTS)]
        items = [f"NULLIF({_joined(group)}, '')" for group in groups]
    return _joined(items) if items else "''"


def _joined(items: list[str]) -> str:
    return call("CONCAT_WS", ["','", *items])
