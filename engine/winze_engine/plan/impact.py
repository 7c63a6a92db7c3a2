"""From what changed to all that it moves, and the plan that says so."""

from collections.abc import Callable, Iterable
from typing import Any

from winze_engine.lineage.graph import Graph
from winze_engine.model.exposures import exposure
from winze_engine.model.pipelines import Reference, pipeline
from winze_engine.model.steps import find_entity
from winze_engine.model.tables import exists
from winze_engine.plan.changes import Change
from winze_engine.plan.differences import Difference
from winze_engine.plan.entities import rows_of
from winze_engine.syntax.selectors import WAREHOUSE, parse_selector, table_of

Plain = dict[str, Any]

_MOST_DETAILS = 8
_SILVER = f"table:{WAREHOUSE}.silver."


class Impact:
    def __init__(self, old: Callable[[], Graph], new: Callable[[], Graph]) -> None:
        """The graphs are built only if something moves."""
        self._old, self._new = old, new

    def plan(self, changes: list[Change], anchor: Callable[[Change], Plain]) -> Plain:
        found = [(change, one) for change in changes for one in change.differences]
        moved = self._moved(found)
        restated = self._moved(
            [(c, one) for c, one in found if one.severity in ("restating", "breaking")]
        )
        tables = {table_of(selector) for selector in restated}
        plan = {
            "changes": [self._described(change) | anchor(change) for change in changes],
            "backfill_scope": sorted(table for table in tables if table.startswith("table:")),
            "replay_scope": self._replays([one for _, one in found], moved),
            "downstream_impact": [{"object": o, "reason": why} for o, why in sorted(moved.items())],
            "version": 1,
        }
        readers = [self._reader(name[9:]) for name in sorted(moved) if name.startswith("exposure:")]
        return plan | {"exposures": readers} if readers else plan

    def _moved(self, found: list[tuple[Change, Difference]]) -> dict[str, str]:
        """Each object of the new model whose values can move, and why."""
        own: dict[str, str] = {}
        for change, difference in found:
            for selector in difference.moves:
                own.setdefault(selector, f"{change.kind} {change.name}")
        if not own:
            return {}
        # Only the old graph knows what read the things that are gone.
        is_lossy = any(one.severity == "breaking" or change.is_removal for change, one in found)
        moved: dict[str, str] = {}
        for graph in [self._new(), *([self._old()] if is_lossy else [])]:
            starts = {c: why for table, why in own.items() for c in graph.columns_of(table)} | own
            reached = graph.reach(starts, "downstream", with_indirect=True)
            moved = {o: f"mapping {name}" for o, name in reached.items()} | starts | moved
        return {selector: why for selector, why in moved.items() if self._exists(selector)}

    def _exists(self, selector: str) -> bool:
        index = self._new().index
        kind, _, name = selector.partition(":")
        if kind in ("metric", "exposure"):
            return bool(index.specs(kind, name))
        return exists(index, parse_selector(selector))

    def _described(self, change: Change) -> Plain:
        details = list(dict.fromkeys(self._detail(change, one) for one in change.differences))
        if len(details) > _MOST_DETAILS:
            details[_MOST_DETAILS:] = [f"and {len(details) - _MOST_DETAILS} more"]
        subject = (
            f"{change.kind}:{change.name}"
            if change.kind == "table"
            else f"{change.kind}/{change.name}"
        )
        return {
            "id": f"logical:{change.kind}:{change.name}",
            "subject": subject,
            "class": change.severity,
            "detail": "; ".join(details),
        }

    def _detail(self, change: Change, difference: Difference) -> str:
        moved = self._moved([(change, difference)]) if difference.names_metrics else {}
        metrics = [f"`{name[7:]}`" for name in sorted(moved) if name.startswith("metric:")]
        return difference.detail + f"; it moves {', '.join(metrics)}" * bool(metrics)

    def _replays(self, differences: list[Difference], moved: Iterable[str]) -> list[str]:
        names = {difference.replays for difference in differences if difference.replays}
        silver = {t.removeprefix(_SILVER) for t in map(table_of, moved) if t.startswith(_SILVER)}
        if not (names or silver):
            return []
        index = self._new().index
        # An orphan may find its parent among the rows that changed.
        for name in silver:
            built = pipeline(index, name)
            for rule in built.rules if built else ():
                is_reference = isinstance(rule.subject, Reference) and rule.on_fail == "quarantine"
                if is_reference and built and silver.intersection(built.parents):
                    names.add(name)
        entities = (find_entity(index, name) for name in sorted(names))
        return [rows_of(entity.name)[0] for entity in entities if entity and entity.quarantine]

    def _reader(self, name: str) -> Plain:
        reader = exposure(self._new().index, name)
        assert reader
        url = {"url": reader.url} if reader.url else {}
        return {"name": name, "kind": reader.kind, "owner": reader.owner} | url
