"""A table's SELECT as a list of named stages, each of which reads those before it.

>>> paid = Stage.of("paid", "Leaves out refunds.", ["id"], "orders", "WHERE total > 0")
>>> count = Stage.of("counted", "Counts them.", ["COUNT(*)"], paid.name)
>>> print(Query((paid, count), reads=()).sql)
WITH paid AS (
  -- Leaves out refunds.
  SELECT id
  FROM orders
  WHERE total > 0
)
-- Counts them.
SELECT COUNT(*)
FROM paid
"""

from collections.abc import Sequence

from msgspec import Struct, structs

from winze_engine.sql.context import Context
from winze_engine.sql.text.layout import nested, select, union_all
from winze_selectors import Relation


class Select(Struct, frozen=True):
    columns: Sequence[str]
    source: str
    # What follows FROM. An empty one is left out.
    clauses: Sequence[str] = ()

    def __str__(self) -> str:
        return select(self.columns, f"FROM {self.source}", *self.clauses)


class Stage(Struct, frozen=True):
    # As SQL spells it.
    name: str
    # One line, for whoever is on call.
    comment: str
    # Joined by UNION ALL. Text is a query that winze did not put together, such as a step's.
    selects: Sequence[Select | str]
    # Later stages read it many times. Some databases would compute it anew for each, so there a
    # run stores its rows first. Only for a `Keep` or a `Patch`, and never its first or last stage.
    is_shared: bool = False

    @staticmethod
    def of(name: str, comment: str, columns: Sequence[str], source: str, *clauses: str) -> "Stage":
        return Stage(name, comment, (Select(columns, source, clauses),))

    def shared(self) -> "Stage":
        return structs.replace(self, is_shared=True)

    @property
    def sql(self) -> str:
        return union_all(map(str, self.selects))

    @property
    def commented(self) -> str:
        return f"-- {self.comment}\n{self.sql}"


class Query(Struct, frozen=True):
    # The last gives its rows.
    stages: Sequence[Stage]
    # Every table that it names, and so depends on.
    reads: tuple[Relation, ...]

    @property
    def sql(self) -> str:
        *earlier, last = self.stages
        if not earlier:
            return last.sql
        ctes = ", ".join(f"{stage.name} AS {nested(stage.commented)}" for stage in earlier)
        return f"WITH {ctes}\n{last.commented}"


def copy_of(table: Relation, columns: Sequence[str], context: Context, *clauses: str) -> Query:
    """A query of one stage, which needs no name or comment."""
    return Query([Stage.of("", "", columns, context.ref(table), *clauses)], (table,))
