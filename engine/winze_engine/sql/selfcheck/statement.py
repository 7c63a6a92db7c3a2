"""The check as one SELECT that needs no table. It gives a row for each case that differs."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from winze_engine.model.values.types import STRING
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Query, Select, Stage
from winze_engine.sql.selfcheck.columns import column_groups
from winze_engine.sql.selfcheck.fields import field_groups
from winze_engine.sql.selfcheck.figures import figure_groups
from winze_engine.sql.selfcheck.formulas import formula_groups
from winze_engine.sql.selfcheck.groups import Group, compared
from winze_engine.sql.selfcheck.rows import row_groups
from winze_engine.sql.text.layout import case, named

COLUMNS = ("case_name", "expected", "got")
# The one case that no group has. Its row comes from no table, so it is there when no other is.
ALL_RAN = "'the number of cases that ran'"
# A NULL on either side counts as a difference.
DIFFERS = "CASE WHEN got = expected THEN FALSE ELSE TRUE END"

_GROUPS = (field_groups, column_groups, formula_groups, row_groups, figure_groups)


class SelfCheck(Struct, frozen=True):
    # The last has `COLUMNS` for every case.
    stages: tuple[Stage, ...]
    cases: int

    @property
    def sql(self) -> str:
        comment = "The cases that differ. With no rows, all is well."
        last = Stage.of("", comment, COLUMNS, self.stages[-1].name, f"WHERE {DIFFERS}")
        return Query([*self.stages, last], reads=()).sql


@lru_cache(maxsize=32)
def selfcheck(dialect: Dialect) -> SelfCheck:
    return check_of(groups_of(dialect), dialect)


def groups_of(dialect: Dialect) -> list[Group]:
    return [group for of_a_kind in _GROUPS for group in of_a_kind(dialect) if group.readings]


def check_of(groups: Sequence[Group], dialect: Dialect) -> SelfCheck:
    parts = [compared(group, dialect) for group in groups]
    count = 1 + sum(len(reading.cases) for group in groups for reading in group.readings)
    results = Stage(
        "results",
        "Every case.",
        [*(Select(COLUMNS, part[-1].name) for part in parts), f"SELECT {ALL_RAN}, '{count}', NULL"],
    )
    got = case([(f"case_name = {ALL_RAN}", dialect.cast("COUNT(*) OVER ()", STRING))], "got")
    comment = "With their number, so that none can pass by being left out."
    counted = Stage.of(
        "counted", comment, ["case_name", "expected", named(got, "got")], results.name
    )
    return SelfCheck((*(stage for part in parts for stage in part), results, counted), count)
