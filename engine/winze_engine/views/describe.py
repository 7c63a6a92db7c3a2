"""The resolved model as plain values, for scripts and front ends. Absent things have no key."""

from collections.abc import Callable
from typing import Any, assert_never

from msgspec import structs

from winze_engine.incremental.index import Index
from winze_engine.model.agreements import Coverage, Reconciliation
from winze_engine.model.entities.catalog import CanonicalField
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.kinds import per_kind
from winze_engine.model.locations import location_of
from winze_engine.model.relationships import Relationship
from winze_engine.model.sources.sources import (
    ABSENT,
    DbtSource,
    InTable,
    OurEntity,
    Source,
    TheirModel,
)
from winze_engine.model.steps.steps import Step
from winze_engine.model.testing.tests import Test
from winze_engine.views.mappings import describe_mapping
from winze_engine.views.plain import Plain, as_plain, as_text, present
from winze_engine.views.rules import describe_rule
from winze_engine.views.serving import describe_mart, describe_metric, describe_rollup
from winze_engine.views.storage import describe_grants, describe_storage
from winze_selectors import Named, Relation


def _field(field: Field) -> Plain:
    former = list(field.renamed_from)
    return present(
        name=field.name,
        type=as_text(field.type),
        required=field.required,
        description=field.description,
        canonical=field.canonical,
        renamed_from=former[0] if len(former) == 1 else former,
        classification=field.classification,
        assertions=[describe_rule(rule) for rule in field.assertions],
        determines=list(field.determines),
    )


def _source(index: Index, source: Source) -> Plain:
    relation, origin = Relation.source(source.name), source.origin
    where: Plain = {}
    match origin:
        case InTable():
            where = structs.asdict(location_of(index, relation))
        case DbtSource():
            where = {"source": [origin.source, origin.table]}
        case TheirModel():
            where = present(ref=".".join(origin.parts), package=origin.package)
        case OurEntity():
            where = {"entity": origin.name}
        case _:
            assert_never(origin)
    ingestion = source.ingestion
    is_plain = source.loader is None and bool(source.optional)
    readers = index.linked("readers", source.name.casefold())
    return present(
        **where,
        description=source.description,
        loader=source.loader,
        loaded_at=None if is_plain else as_text(ingestion.loaded_at),
        row_id=None if is_plain else list(map(str, ingestion.row_id)),
        marker=as_text(source.marker),
        deleted_when=ABSENT if source.deletes_absent else as_text(source.deleted_when),
        arrival_lag_hours=source.arrival_lag_hours,
        renamed_from=source.renamed_from,
        columns=[
            {"name": name, "type": str(type)}
            for name, type in (source.columns or {}).items()
            if name not in source.optional
        ],
        read_by=[str(Named(*reader)) for reader in readers],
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
        scd=entity.scd if entity.keeps_versions else None,
        erase=[condition.text for condition in entity.erase],
        erase_covers=list(entity.erase_covers),
        opening_keys_match=entity.opening_keys_match or None,
        partition_by=list(map(str, entity.partition_by)),
        dedupe=list(entity.dedupe),
        quarantine=quarantine
        and present(
            retention_hours=quarantine.retention_hours, redact=list(map(str, quarantine.redact))
        ),
        quality=quality,
        **describe_storage(index, Relation.entity(entity.name), entity.storage),
    )
    return described | describe_grants(entity.grants)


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
        type=as_text(field.type),
        description=field.description,
        unit=field.unit,
        tax_basis=field.tax_basis,
        currency=field.currency,
        recipes=recipes,
    )


def _step(index: Index, step: Step) -> Plain:
    used = step.manifest
    return present(
        use=step.use,
        kind=used and used.kind,
        runtime_lock=used and used.runtime_lock,
        entrypoint=used and used.entrypoint,
        query=step.query,
        inputs={name: str(table) for name, table in step.inputs.items()},
        outputs={name: str(Relation.entity(output.name)) for name, output in step.outputs.items()},
        parameters={name: argument.text for name, argument in step.arguments.items()},
    )


def _test(index: Index, test: Test) -> Plain:
    return present(
        description=test.description,
        given=[{given.source: list(given.rows) for given in load} for load in test.loads],
        expect={expected.key: list(expected.rows) for expected in test.expected},
        stops_at=test.stops_at,
        sources=test.sources,
    )


def _as_declared(index: Index, declared: object) -> Plain:
    return present(**as_plain(declared))


DESCRIBERS: dict[str, Callable[[Index, Any], Plain]] = per_kind(
    {
        "entity": _entity,
        "source": _source,
        "mapping": describe_mapping,
        "relationship": _relationship,
        "coverage": _coverage,
        "reconcile": _reconciliation,
        "canonical_field": _canonical_field,
        "step": _step,
        "metric": describe_metric,
        "mart": describe_mart,
        "rollup": describe_rollup,
        "exposure": _as_declared,
        "date_dimension": _as_declared,
        "test": _test,
    },
    # `objects.py` describes the first two, and the rest are seen through what uses them.
    without="table declared manifest step_file rate_table template exports settings",
)
