"""A model of one entity, `fact`, from the text of its sample."""

from decimal import Decimal
from textwrap import dedent

_TYPES = {
    "day": "date",
    "shipped": "date",
    "at": "timestamp",
    "amount": '"decimal(12,2)"',
    "n": "int",
}


def model_of(
    sample, metrics, key="id", roles="{date: day, role: booked}", mapped=None, fields=None, more=""
):
    """`mapped` and `fields` have more keys for a column's mapping and for its field."""
    sample = dedent(sample).strip() + "\n"
    columns, parts = sample.partition("\n")[0].split(","), key.split(", ")
    declared = ", ".join(
        f"{c}: {{type: {_TYPES.get(c, 'string')}, {(fields or {}).get(c, '')}}}" for c in columns
    )

    def read(names):
        more = {"at": "zone_in: UTC"} | (mapped or {})
        return ", ".join(f"{c}: {{from: $.{c}, {more.get(c, '')}}}" for c in names)

    text = f"""
        spec_version: 1
        entities:
          fact: {{grain: one row per fact, key: [{key}], fields: {{{declared}}}}}
        ---
        mapping_version: 1
        source: facts
        target: fact
        key: {{{read(parts)}}}
        fields: {{{read(c for c in columns if c not in parts)}}}
        ---
        metrics_version: 1
        metrics: {{{", ".join(f"{name}: {{{keys}}}" for name, keys in metrics.items())}}}
        ---
        marts_version: 1
        marts:
          facts: {{base: fact, grain: fact, measures: [{", ".join(metrics)}], flatten: [{roles}]}}
        """
    return {"model.yaml": dedent(text) + dedent(more), "samples/facts.csv": sample}


def summed(more=""):
    return f"grain: fact, agg: sum, expr: amount, {more}"


def looking_back(offset, metric="total"):
    return f"derived: {{expr: x, inputs: {{x: {{metric: {metric}, offset: {{{offset}}}}}}}}}"


def figures(model, metric, *by, **options):
    """By the texts of the dimensions, or the one figure."""
    answer = model.query(metric, by=by, **options)
    assert not answer.stops, answer.audits
    found = {
        groups[0] if len(groups) == 1 else tuple(groups): figure and Decimal(figure)
        for *groups, figure in answer.rows
    }
    return found if by else found[()]
