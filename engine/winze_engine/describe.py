"""The resolved model as plain values, for scripts and front ends. Absent things have no key."""

from collections.abc import Callable
from typing import Any

from winze_engine.index import Index
from winze_engine.model.catalog import CanonicalField
from winze_engine.model.entities import Entity, Field
from winze_engine.model.mappings import Computation, Mapping, Reading
from winze_engine.model.relationships import Coverage, Reconciliation, Relationship
from winze_engine.model.rules import FieldRule

Plain = dict[str, Any]


def present(**values: Any) -> Plain:
    return {key: value for key, value in values.items() if value not in (None, [], {})}


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _rule(rule: FieldRule) -> Plain:
    return present(
        rule=rule.test, on_fail=rule.on_fail, values=list(rule.values), regex=_text(rule.pattern)
    )


def _field(field: Field) -> Plain:
    return present(
        name=field.name,
        type=_text(field.type),
        required=field.required,
        description=field.description,
        canonical=field.canonical,
        renamed_from=field.renamed_from,
        classification=field.classification,
        assertions=[_rule(rule) for rule in field.assertions],
    )


def _entity(index: Index, entity: Entity) -> Plain:
    quarantine = entity.quarantine
    quality = [
        {"rule": "expression", "name": r.name, "expr": r.expression.text, "on_fail": r.on_fail}
        for r in entity.expression_rules
    ]
    quality += [
        {"rule": "referential", "via": r.via, "on_missing": r.on_missing}
        for r in entity.referential_rules
    ]
    described = present(
        grain=entity.grain,
        key=list(entity.key),
        fields=[_field(field) for field in entity.fields.values()],
        sources=[name.partition(".")[2] for _, name in index.linked("mappings", entity.name)],
        description=entity.description,
        owner=entity.owner,
        materialization=entity.materialization,
        partition_by=list(map(str, entity.partition_by)),
        dedupe=list(entity.dedupe),
        quarantine=quarantine
        and present(
            retention_hours=quarantine.retention_hours, redact=list(map(str, quarantine.redact))
        ),
        quality=quality,
    )
    return described if entity.grants is None else described | {"grants": list(entity.grants)}


def _mapped(value: Reading | Computation) -> Plain:
    if isinstance(value, Reading):
        calls = [present(name=call.name, args=list(call.args)) for call in value.chain.calls]
        return {"from": str(value.path), "transform": calls}
    inputs = {alias: str(path) for alias, path in value.inputs.items()}
    return {"from": inputs} | present(recipe=value.recipe_id, direct=_text(value.direct))


def _mapping(index: Index, mapping: Mapping) -> Plain:
    freshness = mapping.freshness
    fields = [
        {"name": name}
        | _mapped(value)
        | present(quality=[_rule(rule) for rule in mapping.rules.get(name, ())])
        for name, value in mapping.fields.items()
    ]
    return present(
        source=mapping.source,
        target=mapping.entity,
        fields=fields,
        unmapped=list(map(str, mapping.unmapped)),
        freshness=freshness
        and {"warn_hours": freshness.warn_hours, "error_hours": freshness.error_hours},
    )


def _relationship(index: Index, relationship: Relationship) -> Plain:
    return {
        "from": relationship.from_entity,
        "to": relationship.to_entity,
        "via": dict(relationship.via),
        "cardinality": relationship.cardinality,
    }


def _coverage(index: Index, coverage: Coverage) -> Plain:
    over = coverage.relationship
    return present(relationship=over and over.name, min=coverage.min, on_fail=coverage.on_fail)


def _reconciliation(index: Index, reconciliation: Reconciliation) -> Plain:
    sides = {
        name: {"entity": s.entity, "column": s.column, "agg": s.aggregate, "by": list(s.by)}
        for name, s in zip(("left", "right"), reconciliation.sides, strict=False)
    }
    return sides | {"tolerance": reconciliation.tolerance, "on_fail": reconciliation.on_fail}


def _canonical_field(index: Index, field: CanonicalField) -> Plain:
    recipes = [
        present(
            id=id,
            requires=list(recipe.requires),
            types={alias: str(type) for alias, type in recipe.types.items()},
            expr=recipe.expr,
        )
        for id, recipe in field.recipes.items()
        if recipe
    ]
    return present(
        entity=field.entity,
        type=_text(field.type),
        description=field.description,
        unit=field.unit,
        tax_basis=field.tax_basis,
        currency=field.currency,
        recipes=recipes,
    )


DESCRIBERS: dict[str, Callable[[Index, Any], Plain]] = {
    "entity": _entity,
    "mapping": _mapping,
    "relationship": _relationship,
    "coverage": _coverage,
    "reconcile": _reconciliation,
    "canonical_field": _canonical_field,
}
# What `list` and `export` call each kind.
PLURALS = {
    "entities": "entity",
    "mappings": "mapping",
    "relationships": "relationship",
    "coverage": "coverage",
    "reconcile": "reconcile",
    "canonical_fields": "canonical_field",
}
