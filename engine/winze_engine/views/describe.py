"""The resolved model as plain values, for scripts and front ends. Absent things have no key."""

from collections.abc import Callable
from typing import Any, assert_never

import msgspec
from msgspec import structs

from winze_engine.incremental.index import Index
from winze_engine.model.entities.catalog import CanonicalField
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.entities.rules import FieldRule
from winze_engine.model.entities.storage import Storage
from winze_engine.model.expressions.expressions import spelled
from winze_engine.model.kinds import per_kind
from winze_engine.model.locations import location_of
from winze_engine.model.metrics.flattening import Join
from winze_engine.model.metrics.marts import Mart, marts_serving
from winze_engine.model.metrics.metrics import Metric, Ratio, Simple
from winze_engine.model.relationships import Coverage, Reconciliation, Relationship
from winze_engine.model.sources.mappings import Computation, Mapping, Reading
from winze_engine.model.sources.sources import (
    ABSENT,
    DbtSource,
    InTable,
    OurEntity,
    Source,
    TheirModel,
)
from winze_engine.model.steps.steps import Step
from winze_engine.model.values.paths import Path
from winze_engine.syntax.lineage.parser import DeclaredMapping
from winze_engine.views.plain import Plain, present
from winze_selectors import Named, Relation


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _rule(rule: FieldRule) -> Plain:
    return present(
        rule=rule.test, on_fail=rule.on_fail, values=list(rule.values), regex=_text(rule.pattern)
    )


def _field(field: Field) -> Plain:
    former = list(field.renamed_from)
    return present(
        name=field.name,
        type=_text(field.type),
        required=field.required,
        description=field.description,
        canonical=field.canonical,
        renamed_from=former[0] if len(former) == 1 else former,
        classification=field.classification,
        assertions=[_rule(rule) for rule in field.assertions],
    )


def _storage(index: Index, relation: Relation, storage: Storage) -> Plain:
    stored_as = str(location_of(index, relation))
    return present(
        stored_as=None if stored_as == str(relation) else stored_as,
        tags=list(storage.tags),
        config=storage.config,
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
        loaded_at=None if is_plain else _text(ingestion.loaded_at),
        row_id=None if is_plain else list(map(str, ingestion.row_id)),
        marker=_text(source.marker),
        deleted_when=ABSENT if source.deletes_absent else _text(source.deleted_when),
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
        partition_by=list(map(str, entity.partition_by)),
        dedupe=list(entity.dedupe),
        quarantine=quarantine
        and present(
            retention_hours=quarantine.retention_hours, redact=list(map(str, quarantine.redact))
        ),
        quality=quality,
        **_storage(index, Relation.entity(entity.name), entity.storage),
    )
    return described if entity.grants is None else described | {"grants": list(entity.grants)}


def _mapped(value: Reading | Computation) -> Plain:
    if isinstance(value, Reading):
        calls = [
            present(
                name=call.name, args=list(call.args), expr=call.step and spelled(call.step.tree)
            )
            for call in value.chain.calls
        ]
        paths = list(map(str, value.paths))
        return {"from": paths if value.fallbacks else paths[0], "transform": calls}
    inputs = {alias: str(path) for alias, path in value.inputs.items()}
    return {"from": inputs} | present(
        **{"step" if "@" in value.way else "recipe": value.way},
        expr=value.recipe.expression.text,
        direct=_text(value.direct),
    )


def _mapping(index: Index, mapping: Mapping) -> Plain:
    freshness = mapping.freshness
    fields = [
        {"name": name}
        | _mapped(value)
        | present(quality=[_rule(rule) for rule in mapping.rules.get(name, ())])
        for name, value in mapping.fields.items()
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


def _formula(metric: Metric) -> Plain:
    match metric:
        case Simple():
            expr = metric.expression and metric.expression.text
            return {"agg": metric.agg, "expr": expr, "semi_additive": _plain(metric.semi_additive)}
        case Ratio():
            keys = ("numerator", "denominator", "includes_zero_denominator")
            return {"ratio": {key: getattr(metric, key) for key in keys}}
    assert_never(metric)


def _metric(index: Index, metric: Metric) -> Plain:
    return present(
        description=metric.description,
        owner=metric.owner,
        grain=metric.grain,
        additivity=metric.additivity,
        **_formula(metric),
        filter=_plain(metric.filters),
        requires=list(metric.requires),
        requires_metrics=list(metric.requires_metrics),
        reachable=not metric.missing,
        missing=list(metric.missing),
        marts=[mart.name for mart in marts_serving(index, metric.name)],
    )


def _join(join: Join) -> Plain:
    return present(
        via=join.relationship,
        entity=join.entity,
        as_of=join.as_of and join.as_of.name,
        reading="current" if join.reads_current else None,
    )


def _mart(index: Index, mart: Mart) -> Plain:
    columns = [
        present(name=c.name, type=_text(c.type), entity=c.entity, field=c.field, unit=c.unit)
        for c in mart.columns.values()
    ]
    described = present(
        base=mart.base,
        table=str(mart.table),
        columns=columns,
        reading="current" if mart.reads_current else None,
        joins=[_join(join) for join in mart.joins],
        date_roles=dict(mart.roles),
        measures=list(mart.measures),
        assertions=[present(**assertion) for assertion in _plain(mart.assertions)],
        description=mart.description,
        owner=mart.owner,
        partition_by=list(map(str, mart.partition_by)),
        materialization="view" if mart.is_view else None,
        **_storage(index, mart.table, mart.storage),
    )
    return described if mart.grants is None else described | {"grants": list(mart.grants)}


def _declared_mapping(index: Index, mapping: DeclaredMapping) -> Plain:
    return present(
        declared=True,
        target=_text(mapping.target),
        level=mapping.target and ("table" if mapping.target.column is None else "column"),
        inputs=[present(source=str(given.source), alias=given.alias) for given in mapping.inputs],
        expression=mapping.expression,
        filter=mapping.filter,
        notes=mapping.notes,
        properties=dict(mapping.properties),
    )


def _as_declared(index: Index, declared: object) -> Plain:
    return present(**_plain(declared))


def _plain(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))


DESCRIBERS: dict[str, Callable[[Index, Any], Plain]] = per_kind(
    {
        "entity": _entity,
        "source": _source,
        "mapping": _mapping,
        "declared": _declared_mapping,
        "relationship": _relationship,
        "coverage": _coverage,
        "reconcile": _reconciliation,
        "canonical_field": _canonical_field,
        "step": _step,
        "metric": _metric,
        "mart": _mart,
        "exposure": _as_declared,
        "date_dimension": _as_declared,
    },
    # A table is described by `objects.py`, and the rest through what uses them.
    without="table manifest step_file template exports settings",
)
