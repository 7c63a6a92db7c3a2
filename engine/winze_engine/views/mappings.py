"""A YAML mapping as plain values. A field with a mistake is there too, marked `unresolved`."""

from collections.abc import Iterator

from winze_engine.incremental.index import Index
from winze_engine.model.expressions.expressions import spelled
from winze_engine.model.sources.fields import FieldValue, Reading
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.chains import Chain
from winze_engine.model.values.paths import Path
from winze_engine.model.values.transforms import TRANSFORMS
from winze_engine.syntax.specs.mappings import KeyMappingSpec, MappingDocument
from winze_engine.views.plain import Plain, as_plain, present
from winze_engine.views.rules import describe_rule


def describe_mapping(index: Index, mapping: Mapping) -> Plain:
    spec: MappingDocument = index.specs("mapping", mapping.name)[0]
    written: dict[str, KeyMappingSpec] = {**spec.fields, **spec.key}
    freshness, rates = mapping.freshness, mapping.rates
    fields = [
        {"name": name}
        | _field(mapping.fields.get(name), written[name])
        | present(zone_in=written[name].zone_in, currency_in=as_plain(written[name].currency_in))
        | present(quality=[describe_rule(rule) for rule in mapping.rules.get(name, ())])
        for name in sorted(written)
    ]
    return present(
        source=mapping.source.name,
        target=mapping.entity,
        where=spec.where,
        each=dict(spec.each),
        per=list(mapping.per),
        fields=fields,
        fx_rates=rates and {"table": rates.relation.selector, **rates.columns},
        unmapped=list(map(str, mapping.unmapped)),
        older_rows_lack=[str(Path(column)) for column in mapping.older_rows_lack],
        freshness=freshness
        and {"warn_hours": freshness.warn_hours, "error_hours": freshness.error_hours},
    )


def _field(value: FieldValue | None, written: KeyMappingSpec) -> Plain:
    own = present(
        value=written.value,
        expr=written.expr,
        hash=as_plain(written.hash),
        position_of=written.position_of,
    )
    if value is None:
        return (own or {"from": as_plain(written.path) or []}) | {"unresolved": True}
    if value.chain:
        own |= {"transform": [*_calls(value.chain, written)]}
    if isinstance(value, Reading):
        paths = list(map(str, value.paths))
        return {"from": paths if value.fallbacks else paths[0]} | own
    if own:
        return own
    inputs = {alias: str(path) for alias, path in value.inputs.items()}
    return {"from": inputs} | present(
        recipe=written.recipe,
        step=written.step,
        parameters=dict(written.parameters),
        expr=value.recipe.expression.text,
        direct=value.direct and str(value.direct),
    )


def _calls(chain: Chain, written: KeyMappingSpec) -> Iterator[Plain]:
    """A resolved step has lost its name, but the steps are still in the order written."""
    links = (link for link in written.transform if isinstance(link, dict) and "step" in link)
    for call in chain.calls:
        if call.step:
            yield present(name=call.name, expr=spelled(call.step.tree), **as_plain(next(links)))
        elif call.name in TRANSFORMS:
            yield present(name=call.name, args=list(call.args))
