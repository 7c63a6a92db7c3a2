"""The time spine. No metric of winze's reads it, but dbt takes no semantic model without one."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.serving.periods import days_between
from winze_engine.targets.dbt.host import LEGACY_SPINE, has_a_time_spine
from winze_engine.targets.yaml_text import dump

SPINE = "winze_time_spine"

_SPAN = "1970-01-01", "2069-12-31"


@query
def needs_a_spine(index: Index) -> bool:
    """Beside another, MetricFlow might take ours for the team's own metrics."""
    has_one = has_a_time_spine(index) or index.linked("gold", LEGACY_SPINE)
    return bool(index.link_names("measure")) and not has_one


def spine_sql(dialect: Dialect) -> str:
    return days_between(dialect, "date_day", *_SPAN)


def spine_docs() -> str:
    model = {
        "name": SPINE,
        "description": "One row per day from {} to {}.".format(*_SPAN),
        "time_spine": {"standard_granularity_column": "date_day"},
        "columns": [{"name": "date_day", "granularity": "day"}],
    }
    return dump({"version": 2, "models": [model]})
