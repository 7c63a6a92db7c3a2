"""A YAML mapping as plain values. A field with a mistake is there too, marked `unresolved`."""

from collections.abc import Iterator

from winze_engine.incremental.index import Index
from winze_engine.model.expressions.expressions import spelled
from winze_engine.model.sources.mappings import Computation, Mapping, Reading
from winze_engine.model.values.paths import Path
from winze_engine.syntax.specs.mappings import FieldMappingSpec, KeyMappingSpec, MappingDocument
from winze_engine.views.plain import Plain, as_plain, present
from winze_engine.views.rules import describe_rule

Written = KeyMappingSpec | FieldMappingSpec


def describe_mapping(index: Index, mapping: Mapping) -> Plain:
    spec: MappingDocument = index.specs("mapping", mapping.name)[0]
    written: dict[str, Written] = {**spec.fields, **spec.key}
    freshness = mapping.freshness
    fields = [
        {"name": name}
        | _field(mapping.fields.get(name), written[name])
        | present(quality=[describe_rule(rule) for rule in mapping.rules.get(name, ())])
        for name in sorted(written)
    ]
    return present(
        source=mapping.source.name,
        target=mapping.entity,
        fields=fields,
        unmapped=list(map(str, mapping.unmapped)),
        older_rows_lack=[str(Path(column)) for column in mapping.older_rows_lack],
        freshness=freshness
        and {"warn_hours": freshness.warn_hours, "error_hours": freshness.error_hours},
    )


def _field(value: Reading | Computation | None, written: Written) -> Plain:
    if value is None:
        return {"from": as_plain(written.path) or [], "unresolved": True}
    if isinstance(value, Reading):
        paths = list(map(str, value.paths))
        read = {"from": paths if value.fallbacks else paths[0]}
        return read | {"transform": [*_calls(value, written)]} | present(zone_in=written.zone_in)
    assert isinstance(written, FieldMappingSpec)
    inputs = {alias: str(path) for alias, path in value.inputs.items()}
    return {"from": inputs} | present(
        recipe=written.recipe,
        step=written.step,
        parameters=dict(written.parameters),
        expr=value.recipe.expression.text,
        direct=value.direct and str(value.direct),
    )


def _calls(reading: Reading, written: Written) -> Iterator[Plain]:
    """A resolved step has lost its name, but the steps are still in the order written."""
    links = (link for link in written.transform if isinstance(link, dict) and "step" in link)
    for call in reading.chain.calls:
        if call.step:
            yield present(name=call.name, expr=spelled(call.step.tree), **as_plain(next(links)))
        else:
            yield present(name=call.name, args=list(call.args))
