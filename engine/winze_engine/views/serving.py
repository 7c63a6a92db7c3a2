"""Metrics, marts and rollups as plain values."""

from typing import assert_never

from winze_engine.incremental.index import Index
from winze_engine.model.metrics.flattening import Join
from winze_engine.model.metrics.marts import Mart, marts_serving
from winze_engine.model.metrics.metrics import Derived, Metric, Ratio, Simple
from winze_engine.model.metrics.periods import LookBack, StartOf
from winze_engine.model.metrics.rollups import Rollup, rollup
from winze_engine.syntax.specs.metrics import MartSpec, MetricSpec, TemplateSpec
from winze_engine.views.plain import Plain, as_plain, as_text, present
from winze_engine.views.storage import describe_grants, describe_storage


def _written_expr(index: Index, name: str) -> str | None:
    spec: MetricSpec = index.specs("metric", name)[0]
    template: TemplateSpec | None = index.spec("template", spec.template or "")
    return spec.expr or (template.expr if template else None)


def _look_back(reach: LookBack, unit_key: str) -> Plain:
    return {unit_key: reach.unit} if isinstance(reach, StartOf) else {"window": str(reach)}


def _formula(index: Index, metric: Metric) -> Plain:
    match metric:
        case Simple():
            expr = metric.expression and metric.expression.text
            if metric.missing or not metric.is_sound:
                expr = _written_expr(index, metric.name)
            return {
                "agg": metric.agg,
                "expr": expr,
                "percentile": metric.share if metric.agg == "percentile" else None,
                "semi_additive": metric.semi_additive and present(**as_plain(metric.semi_additive)),
                "cumulative": metric.cumulative
                and _look_back(metric.cumulative.reach, "grain_to_date")
                | {"period_agg": metric.cumulative.period_agg},
                "currency": metric.currency
                and present(code=metric.currency.code, columns=list(metric.currency.columns)),
            }
        case Derived():
            inputs = {
                alias: present(
                    metric=given.metric,
                    offset=given.offset and _look_back(given.offset, "to_grain"),
                )
                for alias, given in metric.inputs.items()
            }
            return {
                "derived": present(expr=metric.expression and metric.expression.text, inputs=inputs)
            }
        case Ratio():
            keys = ("numerator", "denominator", "includes_zero_denominator")
            return {"ratio": {key: getattr(metric, key) for key in keys}}
    assert_never(metric)


def describe_metric(index: Index, metric: Metric) -> Plain:
    return present(
        description=metric.description,
        owner=metric.owner,
        grain=metric.grain,
        additivity=metric.additivity,
        **_formula(index, metric),
        unresolved=not metric.is_sound or None,
        filter=as_plain(metric.filters),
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
        role_of=join.role_of,
    )


def describe_mart(index: Index, mart: Mart) -> Plain:
    spec: MartSpec = index.specs("mart", mart.name)[0]
    columns = [
        present(
            name=c.name,
            type=as_text(c.type),
            entity=c.entity,
            field=c.field,
            unit=c.unit,
            zone=None if c.zone == "UTC" else c.zone,
            week_start=None if c.week_start == "monday" else c.week_start,
        )
        for c in mart.columns.values()
    ]
    described = present(
        base=mart.base,
        table=str(mart.table),
        columns=columns,
        reading="current" if mart.reads_current else None,
        joins=[_join(join) for join in mart.joins],
        date_roles=dict(mart.roles),
        metric_time=mart.first_role,
        measures=sorted([*mart.measures, *mart.derived]),
        unresolved_measures=sorted({name for name in spec.measures if not mart.serves(name)}),
        rollups=[grouped.name for grouped in rollup.linked(index, "rollups", mart.name)],
        assertions=[present(**assertion) for assertion in as_plain(mart.assertions)],
        description=spec.description,
        owner=spec.owner,
        partition_by=list(map(str, mart.partition_by)),
        materialization="view" if mart.is_view else None,
        **describe_storage(index, mart.table, mart.storage),
    )
    return described | describe_grants(mart.grants)


def describe_rollup(index: Index, grouped: Rollup) -> Plain:
    described = present(
        of=grouped.of,
        table=str(grouped.table),
        keep=list(grouped.keep),
        measures=list(grouped.measures),
        columns=[present(name=name, type=as_text(type)) for name, type in grouped.columns.items()],
        description=grouped.description,
        partition_by=list(map(str, grouped.partition_by)),
    )
    return described | describe_grants(grouped.grants)
