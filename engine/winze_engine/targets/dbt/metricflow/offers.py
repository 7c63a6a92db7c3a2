"""Which metrics MetricFlow gets, and why it does not get the others."""

from contextlib import suppress

from winze_engine.diagnostics import Place, Problem, listed
from winze_engine.incremental.index import Index, Key
from winze_engine.model.entities.entities import PRIVATE
from winze_engine.model.metrics.amounts import open_currency_columns
from winze_engine.model.metrics.marts import Mart, mart
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.text.quoting import is_plain
from winze_engine.targets.dbt.host import ELEMENTS
from winze_engine.targets.dbt.metricflow.dimensions import dimensions_of
from winze_engine.targets.dbt.metricflow.names import check_is_free, check_name
from winze_engine.targets.semantic.readings import (
    Figure,
    LeftOut,
    Reading,
    Unserved,
    check_follows_first_role,
    figures_of,
    home_of,
    reading_of,
)
from winze_engine.targets.semantic.spellings import spellings_of
from winze_engine.targets.semantic.timelines import role_day
from winze_engine.targets.semantic.warnings import left_out, other_weeks

_TOOL = "MetricFlow"


def offered(index: Index, name: str, home: Mart | None, dialect: Dialect) -> Reading | None:
    """If the metric is that mart's to write, or with None if it is made of several marts'."""
    with suppress(LeftOut, Unserved):
        found = home_of(index, name)
        if (found and found.name) == (home and home.name):
            return _checked(index, name, home, dialect)
    return None


def has_a_semantic_model(index: Index, served: Mart, dialect: Dialect) -> bool:
    if not (served.measures and served.first_role):
        return False
    try:
        _check_mart(index, served, dialect)
    except LeftOut:
        return False
    return True


def is_offered(figure: Figure, dialect: Dialect) -> bool:
    try:
        _check_figure(figure, dialect)
    except LeftOut:
        return False
    return True


def warnings_of(index: Index, key: Key, dialect: Dialect) -> list[Problem]:
    kind, name = key
    here = Place(kind, name)
    if kind == "metric":
        try:
            with suppress(Unserved):
                _checked(index, name, home_of(index, name), dialect)
        except LeftOut as why:
            return [left_out(_TOOL, f"`{name}`", why, here)]
    served = mart(index, name) if kind == "mart" else None
    if not (served and has_a_semantic_model(index, served, dialect)):
        return []
    lacking = dimensions_of(index, served, dialect)[1]
    return [
        *(left_out(_TOOL, f"the dimension `{c}`", why, here) for c, why in lacking.items()),
        *other_weeks(_TOOL, served, f"group by `{served.table.name}__{{}}`"),
    ]


def _checked(index: Index, name: str, home: Mart | None, dialect: Dialect) -> Reading:
    reading = reading_of(index, name, home)
    figures = figures_of(reading)
    for figure in figures:
        _check_mart(index, figure.mart, dialect)
        _check_figure(figure, dialect)
    _check_ends_with_its_mart(figures)
    check_name(name, dialect)
    if not is_plain(name):
        raise LeftOut(f"`{name}` is a word of SQL, and MetricFlow does not quote it", "rename it")
    check_is_free(index, name, "metric", "custom grain")
    return reading


def _check_ends_with_its_mart(figures: list[Figure]) -> None:
    if len({figure.mart.name for figure in figures}) == 1:
        return
    for measure in (figure.measure for figure in figures):
        if measure.metric.cumulative or measure.holds_on_every_day:
            raise LeftOut(
                f"it cannot take `{measure.metric.name}` on to the latest date of another mart"
            )


def _check_mart(index: Index, served: Mart, dialect: Dialect) -> None:
    check_name(served.table.name, dialect)
    check_is_free(index, served.table.name, "semantic model", *ELEMENTS)
    if served.columns[role_day(served)].classification in PRIVATE:
        reason = f"the first date role of `{served.name}` is on a private column"
        raise LeftOut(reason, "put another date role first")
    if served.storage.config.get("dbt", {}).get("access") == "private":
        raise LeftOut(f"the mart `{served.name}` has `access: private`")


def _check_figure(figure: Figure, dialect: Dialect) -> None:
    counted = figure.measure.metric
    if figure.is_private:
        raise LeftOut(f"`{counted.name}` shows a private column, and no metric there is private")
    if currencies := open_currency_columns(figure.measure):
        raise LeftOut(
            f"a question could add up `{counted.name}` across the currencies in "
            f"{listed(currencies)}",
            "`convert` the amounts, or filter the metric to one currency",
        )
    if counted.share and float(counted.share) % 1 and not spellings_of(dialect).has_percentiles:
        raise LeftOut(f"on {dialect.name} it could only estimate `{counted.name}`")
    if figure.rule in ("min", "max"):
        raise LeftOut(f"it cannot take the {figure.rule} of the daily totals of `{counted.name}`")
    if figure.rule == "avg" and counted.agg not in ("sum", "count"):
        raise LeftOut(f"it cannot average the daily figures of `{counted.name}`")
    check_follows_first_role(figure)
