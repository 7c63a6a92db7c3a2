"""What dbt's semantic models and metrics read."""

import re
from collections.abc import Iterator

import msgspec

from winze_engine.syntax.projects import dbt_files as dbt
from winze_engine.syntax.projects.nodes import Read

_IN_A_FILTER = re.compile(r"""(?:Dimension|Entity)\(\s*\\?["'](\w+)""")
# Their values name more of a semantic model's elements.
_NAMING_KEYS = ("entity", "base_property", "conversion_property")


def semantic_model_sql(model: dbt.SemanticModel, manifest: dbt.Manifest) -> str | None:
    """It is a view of its model, with a column for each of its elements."""
    tables = [manifest.nodes[id] for id in model.depends_on.nodes if id in manifest.nodes]
    elements = [*model.entities, *model.dimensions, *model.measures]
    if len(tables) != 1 or not elements:
        return None
    quote = "`" if manifest.metadata.adapter_type in ("bigquery", "databricks", "spark") else '"'

    def quoted(name: str) -> str:
        return quote + name.replace(quote, quote * 2) + quote

    columns = (
        f"{quoted(e.name) if e.expr is None else e.expr}\nAS {quoted(e.name)}" for e in elements
    )
    table = ".".join(map(quoted, (tables[0].schema or "", tables[0].alias or tables[0].name)))
    return f"SELECT {', '.join(columns)} FROM {table}"


def metric_reads(metric: dbt.Metric, manifest: dbt.Manifest) -> tuple[Read, ...]:
    """A parent that none of these names is read whole."""
    params = metric.type_params or {}
    inputs = msgspec.convert(params.get("input_measures") or [], list[dbt.InputMeasure])
    measured = {given.name for given in inputs}
    reads: list[Read] = []
    for id in metric.depends_on.nodes:
        model = manifest.semantic_models.get(id)
        for measure in model.measures if model else ():
            if model and measure.name in measured:
                reads.append(Read(id, measure.name))
                reads += (Read(id, name, "date") for name in _times(model, measure))
    named = [*_IN_A_FILTER.findall(repr((metric.filter, params))), *_elements_named(params)]
    for name in named:
        reads += _filtered_by(name, manifest)
    return tuple(dict.fromkeys(reads))


def _times(model: dbt.SemanticModel, measure: dbt.Element) -> Iterator[str]:
    balance = measure.non_additive_dimension or dbt.Balance()
    default = model.defaults.agg_time_dimension if model.defaults else None
    names = [measure.agg_time_dimension or default, balance.name]
    return filter(None, [*names, *(balance.window_groupings or ())])


def _elements_named(params: object) -> Iterator[str]:
    pairs = params.items() if isinstance(params, dict) else ()
    for key, value in pairs:
        if key in _NAMING_KEYS and isinstance(value, str):
            yield value
        for inner in value if isinstance(value, list) else [value]:
            yield from _elements_named(inner)


def _filtered_by(name: str, manifest: dbt.Manifest) -> Iterator[Read]:
    """`order__status` reads that dimension, and the entity on each side of the join to it."""
    parts = name.split("__")
    for id, model in manifest.semantic_models.items():
        entities = [entity.name for entity in model.entities if entity.name in parts]
        dimensions = [d.name for d in model.dimensions if d.name in parts]
        if entities or len(parts) == 1:
            yield from (Read(id, column, "filter") for column in (*entities, *dimensions))
