"""A mart's joins, each to one version of a row, and the check that none repeats a row."""

from winze_engine.model import names
from winze_engine.model.metrics.flattening import Join, MartColumn
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.names import VALID_FROM, VALID_TO
from winze_engine.model.values.types import DATE, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.messages import quoted
from winze_engine.sql.serving.periods import first_day
from winze_engine.sql.tables import Check, compound_check_name
from winze_engine.sql.text.layout import named, nested, select, where, window
from winze_selectors import Relation

_IS_FIRST = names.WORKING_PREFIX + "is_first"
_NEXT_START = names.WORKING_PREFIX + "next_start"


def value_of(column: MartColumn, context: Context) -> str:
    sql = f"{context.working(column.alias)}.{context.id(column.field)}"
    if column.field == names.QUALITY_OK:
        return f"NOT {sql}"
    if column.unit is None:
        return sql
    dialect = context.dialect
    if column.zone != "UTC":
        sql = dialect.from_utc.format(sql, dialect.string(column.zone))
    return first_day(dialect, column.unit, dialect.cast(sql, DATE), column.week_start)


def left_join(mart: Mart, join: Join, context: Context) -> str:
    here, there = context.working(join.from_alias), context.working(join.alias)
    on = [f"{there}.{context.id(b)} = {here}.{context.id(a)}" for a, b in join.pairs]
    table = context.before_alias(Relation.entity(join.entity))
    if join.reads_current:
        on.append(f"{there}.{VALID_TO} IS NULL")
    if join.as_of is None:
        return f"LEFT JOIN {table} AS {there} ON {' AND '.join(on)}"
    moment = value_of(join.as_of, context)
    if join.as_of.type == DATE:
        moment = context.dialect.cast(moment, TIMESTAMP)
    if join.as_of.zone != "UTC":
        moment = context.dialect.to_utc.format(moment, context.dialect.string(join.as_of.zone))
    start, end = f"{there}.{VALID_FROM}", f"{there}.{VALID_TO}"
    on += [
        f"({moment} >= {start} OR ({there}.{_IS_FIRST} AND {moment} IS NOT NULL))",
        f"({moment} < {end} OR {end} IS NULL)",
    ]
    marked = ["*", named(_is_first(mart, join, context), _IS_FIRST)]
    versions = nested(select(marked, f"FROM {table} AS all_versions"))
    return f"LEFT JOIN {versions} AS {there}\n  ON " + "\n  AND ".join(on)


def _is_first(mart: Mart, join: Join, context: Context) -> str:
    """Whether this is the version that a fact older than all of them reads."""
    joined = (c for c in mart.columns.values() if c.alias == join.alias and not c.unit)
    values = [context.id(c.field) for c in joined if mart.type_of(c.name).kind != "variant"]
    # Of those that start together, the one that lasts. If none does, their values settle it.
    order = [VALID_FROM, f"{VALID_TO} DESC NULLS FIRST", ", ".join(values)]
    groups = [join.key]
    if not join.is_on_key:
        # Another key may have had the joined values earlier.
        groups.append(tuple(theirs for _, theirs in join.pairs))
    windows = (window([*map(context.id, group)], order) for group in groups)
    return " AND ".join(f"ROW_NUMBER() OVER {over} = 1" for over in windows)


def joins_once(mart: Mart, join: Join, context: Context) -> Check:
    """For a join that is not on the key."""
    on = [theirs for _, theirs in join.pairs]
    listed, joined = ", ".join(map(context.id, on)), Relation.entity(join.entity)
    name = compound_check_name(mart.table.name, join.alias, suffix="__one_to_one")
    description = f"{join.relationship} finds at most one row, as it claims."
    values = quoted(on, context.masked_in(join.entity), context)
    message = f"'(' || {values} || ') is in several rows of {join.entity}'"
    can_match = [f"{context.id(column)} IS NOT NULL" for column in on]
    if join.reads_current:
        can_match.append(f"{VALID_TO} IS NULL")
    if join.as_of is None:
        clauses = "WHERE " + " AND ".join(can_match), f"GROUP BY {listed}", "HAVING COUNT(*) > 1"
        # Or BigQuery would take a field with its entity's name for the whole row.
        rows = f"{context.before_alias(joined)} AS joined_rows"
        shown = (listed, "COUNT(*) AS row_count")
        return Check(name, description, rows, shown, clauses, message, also_reads=(joined,))
    next_start = f"LEAD({VALID_FROM}) OVER (PARTITION BY {listed} ORDER BY {VALID_FROM})"
    lasting = select(
        [listed, VALID_TO, named(next_start, _NEXT_START)],
        f"FROM {context.before_alias(joined)} AS all_versions",
        where(*can_match, f"({VALID_TO} IS NULL OR {VALID_TO} > {VALID_FROM})"),
    )
    overlaps = f"{_NEXT_START} IS NOT NULL", f"({VALID_TO} IS NULL OR {VALID_TO} > {_NEXT_START})"
    return Check(
        name,
        description,
        f"{nested(lasting)} AS lasting",
        (listed, _NEXT_START),
        (where(*overlaps),),
        f"{message} || ' at one time'",
        also_reads=(joined,),
    )
