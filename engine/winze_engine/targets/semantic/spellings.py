"""The SQL that only MetricFlow's and Cube's files need, for each database."""

from typing import Literal

from msgspec import Struct

from winze_engine.sql.dialects import Dialect


class Spellings(Struct, frozen=True, kw_only=True):
    """A text field is a template for `str.format`."""

    float_type: str
    # Whether the AVG of decimals is cut to a few more decimals than they have.
    cuts_averages: bool
    # Whether an exact percentile is an aggregate function.
    has_percentiles: bool
    # A date or a wall clock, and its zone, as the time that Cube moves into a query's zone.
    instant: str
    # How one expression can aggregate twice: see `cube/gathering.py`. None if it cannot.
    gathers: Literal["subquery", "with", "lambdas"] | None
    # For lambdas: three values as one, and from that and a place the one that is there.
    triple: tuple[str, str] = ("ROW({0}, {1}, {2})", "{0}[{1}]")


_POSTGRES = Spellings(
    float_type="DOUBLE PRECISION",
    cuts_averages=False,
    has_percentiles=True,
    instant="(CAST({0} AS TIMESTAMP) AT TIME ZONE {1})",
    gathers="subquery",
)
_SPARK = Spellings(
    float_type="DOUBLE",
    cuts_averages=True,
    has_percentiles=True,
    # Cube takes the session's wall clock to be UTC.
    instant="TO_UTC_TIMESTAMP(CAST({0} AS TIMESTAMP), {1})",
    gathers="lambdas",
    triple=("NAMED_STRUCT('f1', {0}, 'f2', {1}, 'f3', {2})", "{0}.f{1}"),
)
_PARTS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "NANOSECOND")

SPELLINGS = {
    "duckdb": _POSTGRES,
    "postgres": _POSTGRES,
    "spark": _SPARK,
    "databricks": _SPARK,
    "trino": Spellings(
        float_type="DOUBLE",
        cuts_averages=True,
        has_percentiles=False,
        instant="WITH_TIMEZONE(CAST({0} AS TIMESTAMP(6)), {1})",
        gathers="lambdas",
    ),
    "bigquery": Spellings(
        float_type="FLOAT64",
        cuts_averages=True,
        has_percentiles=False,
        instant="TIMESTAMP(CAST({0} AS DATETIME), {1})",
        gathers="with",
    ),
    "snowflake": Spellings(
        float_type="DOUBLE",
        cuts_averages=True,
        has_percentiles=True,
        instant="TIMESTAMP_TZ_FROM_PARTS({}, {{1}})".format(
            ", ".join(f"DATE_PART({part}, CAST({{0}} AS TIMESTAMP_NTZ))" for part in _PARTS)
        ),
        gathers=None,
    ),
}


def spellings_of(dialect: Dialect) -> Spellings:
    return SPELLINGS[dialect.name]


def as_float(dialect: Dialect, sql: str) -> str:
    return f"CAST({sql} AS {spellings_of(dialect).float_type})"


def for_own_aggregate(dialect: Dialect, agg: str | None, value: str) -> str:
    """A value, as the tool's own aggregate of that name has to be given it."""
    is_cut = agg == "avg" and spellings_of(dialect).cuts_averages
    return as_float(dialect, value) if is_cut else value
