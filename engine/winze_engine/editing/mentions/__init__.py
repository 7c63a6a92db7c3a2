"""Every place where a declaration names something. A symbol is the selector of what is named."""

from collections.abc import Callable, Iterator
from typing import Any

from winze_engine.diagnostics import Place
from winze_engine.editing.mentions import building, declared, serving, testing
from winze_engine.editing.mentions.symbols import Mention, element_declared, field_symbol
from winze_engine.incremental.index import Index, Key
from winze_engine.model.kinds import per_kind

__all__ = ["Mention", "element_declared", "field_symbol", "mentions_in"]


def mentions_in(index: Index, key: Key) -> tuple[Mention, ...] | None:
    kind, name = key
    spec = index.spec(kind, name)
    if kind in ("settings", "step_file") or spec is None:
        return None
    here = Place(kind, name)
    found = list(_FINDERS[kind](index, spec, here)) if kind in _FINDERS else []
    if kind not in ("table", "exports", "rate_table"):
        at = next((here.at(key) for key in ("name", "ref") if hasattr(spec, key)), here)
        symbol = f"{'mapping' if kind == 'declared' else kind}/{name}"
        found.append(Mention(symbol, at, declares=True))
    return tuple(found)


_FINDERS: dict[str, Callable[[Index, Any, Place], Iterator[Mention]]] = per_kind(
    {
        "entity": building.in_entity,
        "source": building.in_source,
        "mapping": building.in_mapping,
        "rate_table": building.in_rate_table,
        "relationship": building.in_relationship,
        "coverage": building.in_coverage,
        "reconcile": building.in_reconcile,
        "canonical_field": building.in_canonical,
        "step": building.in_step,
        "template": serving.in_template,
        "metric": serving.in_metric,
        "mart": serving.in_mart,
        "rollup": serving.in_rollup,
        "exposure": serving.in_exposure,
        "exports": serving.in_exports,
        "test": testing.in_test,
        "table": declared.in_table,
        "declared": declared.in_declared,
    },
    without="date_dimension manifest step_file settings",
)
