"""What is worth saying beside an answer that may well be right."""

from winze_engine.checks.amounts import an_amount_has_a_currency
from winze_engine.diagnostics import Place, listed
from winze_engine.incremental.index import Index
from winze_engine.model.asking.asked import Plan, columns_in
from winze_engine.model.resolving import Findings
from winze_engine.model.values.types import TIMESTAMP


def cautions_about(index: Index, plan: Plan) -> list[str]:
    cautions, zones = [], set()
    for figure in plan.figures:
        served, counted = figure.mart, figure.measure.metric
        found = Findings(Place("metric", counted.name))
        an_amount_has_a_currency(index, counted, found)
        cautions += [f"in `{counted.name}`, {p.message}: {p.help}" for p in found.problems]
        for name in (*figure.groups.values(), *columns_in(*figure.conditions)):
            column = served.columns[name]
            if column.unit and served.type_of(served.roles[name.rpartition("_")[0]]) == TIMESTAMP:
                zones.add((served.name, column.zone))
    if len({mart for mart, _ in zones}) > 1 and len(named := {zone for _, zone in zones}) > 1:
        cautions.append(
            f"the days of these marts begin in different zones, {listed(sorted(named))}"
        )
    return list(dict.fromkeys(cautions))
