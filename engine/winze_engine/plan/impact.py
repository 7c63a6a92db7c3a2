"""From what changed to all that it moves, and the plan that says so."""

from collections.abc import Callable, Iterable

from winze_engine.lineage.graph import Graph
from winze_engine.model.built_tables import built_table, is_source
from winze_engine.model.metrics.exposures import exposure
from winze_engine.model.pipelines import Reference, pipeline
from winze_engine.model.steps.steps import find_entity
from winze_engine.model.tables import exists
from winze_engine.plan.changes import Change
from winze_engine.plan.differences import Difference
from winze_engine.plan.entities import rows_of
from winze_engine.syntax.projects.nodes import Node
from winze_engine.views.plain import Plain, present
from winze_selectors import TOOLS, Named, Ref, Relation, parse, table_of

_MOST_DETAILS = 8
# A source that stands for an entity is no table, and a team's own are listed apart.
_LOAD_NOTHING = ("source/", *(f"{tool}/" for tool in TOOLS))


class Impact:
    def __init__(self, old: Callable[[], Graph], new: Callable[[], Graph]) -> None:
        """The graphs are built only if something moves."""
        self._old, self._new = old, new

    def plan(self, changes: list[Change], anchor: Callable[[Change], Plain]) -> Plain:
        found = [(change, one) for change in changes for one in change.differences]
        moved = self._moved(found)
        plan = {
            "changes": [self._described(change) | anchor(change) for change in changes],
            "backfill_scope": self._backfills(found),
            "replay_scope": self._replays([one for _, one in found], moved),
            "downstream_impact": [{"object": o, "reason": why} for o, why in sorted(moved.items())],
            "version": 1,
        }
        renamed = {s for change in changes for one in change.differences for s in one.concerns}
        told = {*moved, *(self._new().reach(renamed, "downstream") if renamed else ())}
        theirs = self._handwritten(told)
        dashboards = [
            present(
                name=node.name,
                kind=node.exposure_kind or node.kind,
                owner=node.owner,
                url=node.url,
                selector=str(node.ref),
            )
            for node in theirs
            if node.kind == "exposure"
        ]
        handwritten = [
            present(object=str(node.ref), kind=node.kind, file=node.file, owner=node.owner)
            for node in theirs
        ]
        return plan | present(
            exposures=self._readers(changes, told) + dashboards, handwritten=handwritten
        )

    def _handwritten(self, selectors: Iterable[str]) -> list[Node]:
        """A source is only read, so no change reaches it."""
        tables = {table_of(selector) for selector in selectors}
        theirs = self._new().handwritten if tables else None
        known = theirs.projects.tables if theirs else {}
        nodes = (known[table].node for table in tables & known.keys())
        reached = (node for node in nodes if node and node.kind != "source")
        return sorted(reached, key=lambda node: str(node.ref))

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
            reached = graph.reach(starts, "downstream")
            moved = {o: f"mapping {name}" for o, name in reached.items()} | starts | moved
        return {selector: why for selector, why in moved.items() if self._exists(selector)}

    def _exists(self, selector: str) -> bool:
        index = self._new().index
        found = parse(selector)
        if isinstance(found, Named):
            return bool(index.specs(found.kind, found.name))
        return exists(index, found)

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
        metrics = ", ".join(f"`{name}`" for name in _named("metric", moved))
        return f"{difference.detail}; it moves {metrics}" if metrics else difference.detail

    def _replays(self, differences: list[Difference], moved: Iterable[str]) -> list[str]:
        names = {difference.replays for difference in differences if difference.replays}
        tables = map(parse, {table_of(selector) for selector in moved})
        relations = (Relation.of(table) for table in tables if isinstance(table, Ref))
        silver = {found.owner for found in relations if found and found.role == "entity"}
        if not (names or silver):
            return []
        index = self._new().index
        # An orphan may find its parent among the rows that changed, and an amount its rate.
        for built in filter(None, (pipeline(index, name) for name in silver)):
            rejects_orphans = any(
                isinstance(rule.subject, Reference) and rule.on_fail == "quarantine"
                for rule in built.rules
            )
            has_new_rates = built.rates and built.rates.entity in silver
            if has_new_rates or (rejects_orphans and silver.intersection(built.parents)):
                names.add(built.entity.name)
        entities = (find_entity(index, name) for name in sorted(names))
        return [rows_of(entity.name)[0] for entity in entities if entity and entity.quarantine]

    def _readers(self, changes: list[Change], told: Iterable[str]) -> list[Plain]:
        """Whose numbers move, who reads a column that is renamed, and whose exposure is gone."""
        readers = [_reader(self._new(), name) for name in _named("exposure", told)]
        gone = (change for change in changes if change.kind == "exposure" and change.is_removal)
        return readers + [_reader(self._old(), change.name) | {"removed": True} for change in gone]

    def _backfills(self, found: list[tuple[Change, Difference]]) -> list[str]:
        """What winze builds, and what a mapping loads. Never a source that has merely changed."""
        grave = [(c, one) for c, one in found if one.severity in ("restating", "breaking")]
        if not any(one.moves for _, one in grave):
            return []
        loaded = {s for change, one in grave if change.kind == "mapping" for s in one.moves}
        graph, moved = self._new(), self._moved(grave)
        loaded |= {
            further
            for end in {end for selector in moved for end in graph.ends_of(selector)}
            for further, edge, _ in graph.neighbours(end, "downstream")
            if not edge.mapping.startswith(_LOAD_NOTHING)
        }
        tables = (parse(table) for table in {table_of(selector) for selector in moved})
        built = {
            str(table)
            for table in tables
            if isinstance(table, Ref) and not is_source(table) and built_table(graph.index, table)
        }
        fed = {table_of(selector) for selector in loaded & moved.keys()}
        return sorted(built | {table for table in fed if table.startswith("table:")})


def _reader(graph: Graph, name: str) -> Plain:
    reader = exposure(graph.index, name)
    assert reader
    return present(name=name, kind=reader.kind, owner=reader.owner, url=reader.url)


def _named(kind: str, selectors: Iterable[str]) -> list[str]:
    parsed = map(parse, selectors)
    return sorted(found.name for found in parsed if isinstance(found, Named) and found.kind == kind)
