"""A question's SQL for the tables that a run has built, with no tool in between."""

from winze_engine.diagnostics import BadRequest
from winze_engine.model.asking.asked import Plan
from winze_engine.model.metrics.marts import Mart
from winze_engine.model.metrics.rollups import Rollup
from winze_engine.sql.asking.answers import answer_sql
from winze_engine.sql.context import Context, Sql
from winze_selectors import Relation


class Warehouse(Context):
    run_time = "CURRENT_TIMESTAMP"

    def name_overhead(self, schema: str) -> int:
        return 0

    def spell(self, relation: Relation) -> str:
        return self.location(relation).spelled(self.id)

    def slot(self, kind: str, default: str, *args: str | Sql | Relation) -> str:
        return default

    def answer(self, plan: Plan) -> str:
        limit = self.dialect.max_name_bytes
        for name in (*plan.dimensions, *plan.metrics):
            if limit and len(name.encode()) > limit:
                raise BadRequest(f"{self.dialect.name} would cut the column `{name}` short")
        return answer_sql(plan, self, self._rows)

    def _rows(self, table: Mart | Rollup) -> str:
        if isinstance(table, Mart) and table.is_stand_in:
            message = f"no mart serves `{table.name}`, so the warehouse has no table for it"
            raise BadRequest(f"{message}: add it to a mart's `measures`")
        return self.ref(table.table)
