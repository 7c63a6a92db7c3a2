"""The cases of what marts, metrics and lists are made of: periods, aggregates and order."""

from collections.abc import Iterator
from hashlib import md5

from winze_engine.model.metrics.periods import Window
from winze_engine.model.values.chains import cast_chain
from winze_engine.model.values.column_types import ColumnType
from winze_engine.model.values.paths import EVERY, Path
from winze_engine.model.values.types import BOOL, DATE, INT, STRING, TIMESTAMP, Type, decimal
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.selfcheck.cases.case import FAILS
from winze_engine.sql.selfcheck.cases.text import AWKWARD
from winze_engine.sql.selfcheck.groups import ROW_NO, Group, Reading, fact, given_texts, quoted
from winze_engine.sql.serving import measures, periods
from winze_engine.sql.text.layout import named, nested, select

_FIRST_ROW = f"0 AS {ROW_NO}"
# In the order of their code points, which no collation has.
_IN_ORDER = ["", "B", "Z", "a", "a ", "a-b", "ab", "é", None]
_LISTS = ['{"all": [{"n": 7}, null, {"n": 1.50}]}', '{"all": []}', '{"all": 5}']


def figure_groups(dialect: Dialect) -> Iterator[Group]:
    yield from (make(dialect) for make in (_constants, _periods, _days, _totals, _order, _lists))


def _constants(dialect: Dialect) -> Group:
    """Every other case is written with constants, on both sides of its comparison."""
    given = given_texts("constants", {"v": AWKWARD}, dialect)
    cases = [
        (f"the MD5 of the constant {quoted(text)}", md5(text.encode(), usedforsecurity=False))
        for text in AWKWARD
    ]
    hashes = [(name, digest.hexdigest()) for name, digest in cases]
    hashed = Reading(Value(dialect.basics.md5.format("v")), STRING, hashes)
    return Group("constants", [given], [hashed])


def _periods(dialect: Dialect) -> Group:
    given = given_texts("periods", {"dated": ["2024-03-31"], "rules": ["a,b"]}, dialect)
    columns = [ROW_NO, "rules", named(dialect.cast("dated", DATE), "dated")]
    row = Stage.of("periods__row", "A Sunday.", columns, given.name, dialect.fence)
    starts = {
        ("week", "monday"): "2024-03-25",
        ("week", "sunday"): "2024-03-31",
        ("week", "saturday"): "2024-03-30",
        ("month", "monday"): "2024-03-01",
        ("quarter", "monday"): "2024-01-01",
        ("year", "monday"): "2024-01-01",
    }
    facts = [
        fact(f"the start of a {unit}, with weeks from {weekday}", sql, DATE, first)
        for (unit, weekday), first in starts.items()
        for sql in [periods.first_day(dialect, unit, "dated", weekday)]
    ]
    month_before = periods.earlier(dialect, "dated", Window(months=1))
    facts.append(fact("a month before the 31st", month_before, DATE, "2024-02-29"))
    facts.append(fact("a month's end", periods.month_end(dialect, "dated"), DATE, "2024-03-31"))
    midnight = dialect.cast("dated", TIMESTAMP)
    for zone, clock in {
        "America/New_York": "2024-03-30 20:00:00",
        "Asia/Kathmandu": "2024-03-31 05:45:00",
    }.items():
        sql = dialect.from_utc.format(midnight, dialect.string(zone))
        facts.append(fact(f"midnight in UTC, in {zone}", sql, TIMESTAMP, clock))
    again = dialect.join_list.format(dialect.split_list.format("rules"))
    facts.append(fact("a list of flags", again, STRING, "a,b"))
    return Group("periods", [given, row], facts)


def _days(dialect: Dialect) -> Group:
    days = nested(periods.days_between(dialect, "one_day", "2021-01-01", "2024-12-31"))
    totals = {
        "days": ("COUNT(*)", INT, 1461),
        "distinct_days": ("COUNT(DISTINCT one_day)", INT, 1461),
        "first_day": ("MIN(one_day)", DATE, "2021-01-01"),
        "last_day": ("MAX(one_day)", DATE, "2024-12-31"),
    }
    return _aggregated("calendar", [], f"{days} AS listed_days", totals)


def _totals(dialect: Dialect) -> Group:
    texts = {"paid": ["0.10", "0.20", None, "0.20"], "shop": ["a", "A", None, "A"]}
    given, cents = given_texts("totals", texts, dialect), decimal(8, 2)
    columns = [
        "shop",
        named(dialect.cast("paid", cents), "paid"),
        named(dialect.row_number, "place"),
    ]
    rows = Stage.of("totals__rows", "Facts.", columns, given.name, dialect.fence)

    def lies(figure: str, low: str, high: str) -> str:
        ends = (dialect.literal(end, decimal(16, 15)) for end in (low, high))
        return f"({figure} BETWEEN {' AND '.join(ends)})"

    average = measures.aggregate(dialect, "avg", "paid")
    small = dialect.literal("0.0000001", decimal(8, 7))
    square = dialect.multiplied.format(f"(MIN(paid) + {small})", f"(MIN(paid) + {small})")
    unmatched = f"SELECT shop FROM {given.name} {dialect.basics.without} SELECT 'a'"
    totals: dict[str, tuple[str, Type, object]] = {
        "sum_of_decimals": (dialect.cast("SUM(paid)", cents), cents, "0.50"),
        "average": (lies(average, "0.166666666666666", "0.166666666666667"), BOOL, True),
        "small_product": (lies(square, "0.010000020000009", "0.010000020000011"), BOOL, True),
        "distinct_texts": (measures.aggregate(dialect, "count_distinct", "shop"), INT, 2),
        "distinct_rows": (f"COUNT(DISTINCT {dialect.row.format('shop, paid')})", INT, 3),
        "distinct_row_numbers": ("COUNT(DISTINCT place)", INT, 4),
    }
    left = Stage.of(
        "totals__left",
        "Those that are not `a`.",
        ["COUNT(*) AS others"],
        f"({unmatched}) AS unmatched",
    )
    totals["rows_not_in_another_query"] = ("MAX(others)", INT, 2)
    return _aggregated("totals", [given, rows, left], f"{rows.name} CROSS JOIN {left.name}", totals)


def _aggregated(
    name: str, stages: list[Stage], rows: str, totals: dict[str, tuple[str, Type, object]]
) -> Group:
    columns = [_FIRST_ROW, *(named(sql, column) for column, (sql, _, _) in totals.items())]
    last = Stage.of(f"{name}__aggregated", "Over all of the rows.", columns, rows)
    facts = [
        fact(f"{name}: {column.replace('_', ' ')}", column, type, right)
        for column, (_, type, right) in totals.items()
    ]
    return Group(name, [*stages, last], facts)


def _order(dialect: Dialect) -> Group:
    """Which version of a key wins a dedupe depends on these."""
    given, text = given_texts("ordering", {"v": _IN_ORDER}, dialect), dialect.in_code_point_order
    *texts, _ = range(1, len(_IN_ORDER) + 1)
    orders = {
        "NULLS LAST": [*texts, len(_IN_ORDER)],
        "NULLS FIRST": [*(place + 1 for place in texts), 1],
        "DESC NULLS LAST": [*reversed(texts), len(_IN_ORDER)],
        "DESC NULLS FIRST": [*(place + 1 for place in reversed(texts)), 1],
    }
    columns, readings = [ROW_NO], []
    for number, (order, places) in enumerate(orders.items()):
        columns.append(f"ROW_NUMBER() OVER (ORDER BY {text.format('v')} {order}) AS place{number}")
        names = [f"the place of {quoted(text)} in {order}" for text in _IN_ORDER]
        readings.append(
            Reading(Value(f"place{number}"), INT, list(zip(names, places, strict=True)))
        )
    placed = Stage.of("ordering__placed", "In each order.", columns, given.name)
    return Group("ordering", [given, placed], readings)


def _lists(dialect: Dialect) -> Group:
    given = given_texts("lists", {"v": _LISTS}, dialect)
    extraction = Extraction(dialect, given.name, {"v": ColumnType.of_field(STRING)})
    listed = extraction.unnest(Path("v", ("all", EVERY)))
    value = extraction.read("n", Path("v", ("all", EVERY, "n")), cast_chain(STRING))
    parent = extraction.keep("parent", f"src.{ROW_NO}")
    stages = extraction.stages("lists")
    # The first list has three elements, and each of the others gives one row.
    row_no = f"CASE WHEN {parent} = 0 THEN {listed.position} - 1 ELSE {parent} + 2 END"
    numbered = select(["*", named(row_no, ROW_NO)], f"FROM {stages[-1].name}")
    rights = {
        "the first element of a list": "7",
        "a null in a list": None,
        "the last element of a list": "1.50",
        "an empty list": None,
        "a number in place of a list": FAILS,
    }
    reading = Reading(Value(value.sql, listed.failed), STRING, list(rights.items()))
    last = Stage("lists__numbered", "A number for each element.", [numbered])
    return Group("lists", [given, *stages, last], [reading])
