"""A mart's columns as dimensions.

A name must be of one type in all of a project's semantic models, so here the name settles the
type: a date that ends in `_day` is a time, and everything else is a category.
"""

from typing import Any

from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import PRIVATE
from winze_engine.model.metrics.flattening import MartColumn
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.values.types import DATE
from winze_engine.sql.dialects import Dialect
from winze_engine.targets.dbt.host import CATEGORY, DAY, ELEMENTS
from winze_engine.targets.dbt.metricflow.names import check_is_free, check_name
from winze_engine.targets.semantic.readings import HELPER_PREFIX, LeftOut
from winze_engine.targets.yaml_text import without_jinja

Dimension = dict[str, Any]


def dimensions_of(
    index: Index, served: Mart, dialect: Dialect
) -> tuple[dict[str, Dimension], dict[str, LeftOut]]:
    """By column: those that it gets, and why it does not get others."""
    given, lacking = {}, {}
    for column in served.columns.values():
        if column.classification in PRIVATE or _is_a_grain(column):
            continue
        try:
            given[column.name] = _dimension(index, served, column, dialect)
        except LeftOut as why:
            # A date's own role stands for it.
            if not (column.type == DATE and column.name in served.roles.values()):
                lacking[column.name] = why
    return given, lacking


def time_dimension(name: str, expr: str) -> Dimension:
    return {"name": name, "expr": expr, "type": "time", "type_params": {"time_granularity": "day"}}


def _is_a_grain(column: MartColumn) -> bool:
    """MetricFlow works those out from the role's day."""
    return column.unit not in (None, "day") and column.week_start == "monday"


def _dimension(index: Index, served: Mart, column: MartColumn, dialect: Dialect) -> Dimension:
    name, expr = column.name, dialect.identifier(column.name)
    is_time = name.endswith("_day") and column.type == DATE
    if name == names.SOURCE:
        name = f"{HELPER_PREFIX}source"
    else:
        name += "_value" if name.endswith("_day") and not is_time else ""
        check_name(name, dialect, f"{served.table.name}__")
    if name != column.name and name in served.columns:
        raise LeftOut(f"it would be named `{name}`, as another column is", "rename one of them")
    if any(kind == "mart" for kind, _ in index.linked("gold", name)):
        raise LeftOut(f"`{name}` is the name of a mart's entity there", "rename the column")
    check_is_free(index, name, *(k for k in ELEMENTS if k != (DAY if is_time else CATEGORY)))
    if column.type and column.type.kind == "variant":
        expr = dialect.text(expr, column.type)
    category = {"name": name, "expr": expr, "type": "categorical"}
    about = {"description": column.description and without_jinja(column.description)}
    return (time_dimension(name, expr) if is_time else category) | about
