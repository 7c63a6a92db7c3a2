"""Every key of every document is edited. What changes the output is in the plan and the export."""

import copy
import json
import re
from functools import cache

import pytest
from msgspec import inspect

from tests.engine.test_plan import DOCUMENTS, MODEL, text_of
from tests.support import encoded, engine_of
from winze_engine import BadRequest, Refused, json_schema
from winze_engine.syntax.declarations import DOCUMENT_KINDS
from winze_engine.syntax.specs.settings import Settings

STACKS = [("sqlmesh", "spark"), ("sqlmesh", "postgres"), ("dbt", "postgres"), ("cube", "duckdb")]
SETTINGS = {"database": "dw", "schemas": {"bronze": "b", "silver": "s", "gold": "g", "archive": "a"}, "target": "dbt", "dialect": "duckdb", "zone": "UTC", "week_start": "monday"}  # fmt: skip
CHOICES = [
    re.findall(r'"(\w+)"', words)
    for words in re.findall(r'"enum": \[(.*?)\]', json.dumps(json_schema()))
]
CHOICES += [["true", "false"], ["id", "code", "order_id", "note"], ["quantity", "net"], ["Europe/Paris", "UTC"]]  # fmt: skip


@cache
def type_of(spec):
    return inspect.type_info(spec)


def fitting(info, value):
    """The one of a union's types that the value has."""
    shapes = {dict: (inspect.StructType, inspect.DictType), list: inspect.VarTupleType}
    for member in getattr(info, "types", [info]):
        is_its_tag = not getattr(member, "tag", None) or member.tag == value.get(member.tag_field)
        if isinstance(member, shapes[type(value)]) and is_its_tag:
            return member
    return None


def places(value, info, steps=(), keys=()):
    """Each value within it, with the keys of structs that lead there, as `Struct.key`."""
    info = None if isinstance(value, str) else fitting(info, value)
    for step, child in (
        {}
        if isinstance(value, str)
        else value.items()
        if isinstance(value, dict)
        else enumerate(value)
    ):
        inner, through = getattr(info, "item_type", None) or getattr(info, "value_type", None), keys
        for field in getattr(info, "fields", ()):
            if field.encode_name == step:
                inner, through = field.type, (*keys, f"{info.cls.__name__}.{step}")
        yield (*steps, step), child, through
        yield from places(child, inner, (*steps, step), through)


def other_values(value):
    """None stands for leaving it out."""
    yield None
    if isinstance(value, str):
        yield value + "x"
        yield re.sub(r"\d(?!.*\d)", lambda digit: str((int(digit[0]) + 1) % 10), value)
        yield (
            value.replace(" * ", " + ")
            .replace(" / ", " * ")
            .replace("<", ">")
            .replace(" = ", " <> ")
        )
        yield from (word for words in CHOICES if value in words for word in words)


def edits():
    """The model's files with one value changed, and the keys that hold that value."""
    roots = [SETTINGS, *DOCUMENTS]
    for number, root in enumerate(roots):
        spec = next((kind.spec for key, kind in DOCUMENT_KINDS.items() if key in root), Settings)
        for steps, value, keys in places(root, type_of(spec)):
            for other in set(other_values(value)) - ({value} if isinstance(value, str) else set()):
                edited = holder = copy.deepcopy(root)
                for step in steps[:-1]:
                    holder = holder[step]
                if other is None:
                    del holder[steps[-1]]
                else:
                    holder[steps[-1]] = other
                yield files_of(*roots[:number], edited, *roots[number + 1 :]), keys, (steps, other)


def files_of(settings, *documents):
    return {"winze.yaml": json.dumps(settings), "model.yaml": text_of(documents)}


def output(engine, stacks=STACKS):
    return [dict(engine.build(*stack).artifacts) for stack in [*stacks, (None, None)]]


# What only some of those edits need.
EXTRA = """
---
spec_version: 1
entities: {tick: {grain: g, key: [at], fields: {at: {type: timestamp}}}}
---
mapping_version: 1
source: ticks
target: tick
key: {at: {from: $.at, zone_in: Asia/Tokyo}}
---
manifest_version: 1
ref: score
version: 1
kind: python_model
entrypoint: scoring:first
determinism: pure
runtime_lock: one
outputs: {score: {key: [id], produces: {id: {type: int}}}}
---
steps_version: 1
steps: [{use: score@1, outputs: {score: silver.score}}]
"""
# Keys that take a name, change only together with another, or are not in the model: each with an edit.
TOGETHER = {
    "CanonicalFieldSpec.type": ("person: {entity: buyer, type: string}", "person: {entity: buyer, type: int}", "    canonical: {buyer: {code: person}}\n", ""),
    "CoercibleSpec.on_fail": ("[to_int], quality: [", "[to_int], quality: [{rule: coercible, on_fail: flag}, "),
    "CurrencyColumnSpec.column": ("{column: money}", "{column: till}", "[money, USD", "[till, USD"),
    "DedupeSpec.field": ("field: seen", "field: price"),
    "DependsOnSpec.marts": ("metrics: [revenue], marts: [sales]", "metrics: [revenue], marts: [buyers]"),
    "DependsOnSpec.metrics": ("metrics: [revenue], marts", "metrics: [units], marts"),
    "DerivedSpec.expr": ("a * b / c", "a - b / c"),
    "MetricInputSpec.metric": ("a: {metric: views}", "a: {metric: so_far}"),
    "OffsetSpec.to_grain": ("to_grain: year", "to_grain: month"),
    "OffsetSpec.window": ("window: 1 day", "window: 2 days"),
    "RollupSpec.measures": ("measures: [views]", "measures: [views, most]", "  so_far:", "  most: {grain: visit, agg: max, expr: pages}\n  so_far:", "[change, high,", "[most, change, high,"),
    "RollupSpec.of": ("of: visits, keep: [met_day, device], measures: [views]", "of: sales, keep: [sold_day], measures: [units]", "[met_day]", "[sold_day]"),
    "TemplateSpec.cumulative": ("sales: {grain: line,", "sales: {cumulative: {window: 2 days}, grain: line,"),
    "TemplateSpec.derived": ("metric_templates:\n", "metric_templates:\n  twice: {derived: {expr: 2 * x, inputs: {x: {metric: views}}}}\n", "  so_far:", "  doubled: {template: twice}\n  so_far:"),
    "TemplateSpec.percentile": ("metric_templates:\n", "metric_templates:\n  p7: {percentile: 0.7}\n", "percentile: 0.8", "template: p7"),
    "EntitySpec.key": ("    key: [id]\n    fields:\n      id: {type: string}\n", "    key: [id, order_id]\n    fields:\n      id: {type: string}\n", "$.id}}\nfields:\n  order_id: {from: $.order}", "$.id}, order_id: {from: $.order}}\nfields:"),
    "EntitySpec.scd": ("    scd: type2\n", "    materialization: incremental_by_key\n", "    reading: current\n", "", ", as_of: joined", "", ", reading: current", ""),
    "ExposureSpec.depends_on": ("{metrics: [revenue], marts: [sales]}", "{metrics: [order_total]}"),
    "FieldMappingSpec.currency_in": ("currency_in: EUR", "currency_in: CHF"),
    "FieldMappingSpec.recipe": ("{recipe: each, from: {total: $.total, n: $.n}, direct: $.price}", "{from: $.price}"),
    "FieldMappingSpec.step": ("{step: untax@1, from: {gross: $.total}, parameters: {rate: 0.2}}", "{from: $.total}"),
    "FieldSpec.canonical": ("renamed_from: number}", "renamed_from: number, canonical: person}"),
    "FlattenSpec.as_of": ("as_of: joined", "reading: current"),
    "FlattenSpec.date": ("date: o_placed", "date: seen"),
    "FlattenSpec.reading": ("now_, reading: current", "now_, as_of: joined"),
    "FlattenSpec.via": ("{via: of, prefix: o_}, {date: o_placed", "{date: seen"),
    "InputSpec.requires": ("requires: [code]", "requires: [id]"),
    "FieldMappingSpec.position_of": ("rank: {position_of: part}", "rank: {value: 1}"),
    "KeyMappingSpec.currency_in": ("{from: $.refund}", "{from: $.refund, currency_in: EUR}"),
    "KeyMappingSpec.position_of": ("place: {position_of: part}", "place: {from: $part.place}"),
    "KeyMappingSpec.recipe": ("{recipe: both, from: {labour: $part.labour, steel: $part.steel}, direct: $part.each}", "{from: $part.each}"),
    "KeyMappingSpec.step": ("{step: untax@1, from: {gross: $part.bin}, parameters: {rate: 0.2}}", "{from: $part.bin}"),
    "KeyMappingSpec.zone_in": ("Asia/Tokyo", "Asia/Dubai"),
    "ManifestDocument.entrypoint": ("scoring:first", "scoring:second"),
    "ManifestDocument.kind": ("python_model\nentrypoint: scoring:first", "sql_model\nbody: SELECT 1 AS id"),
    "ManifestDocument.determinism": ("seeded", "pure", " + :seed", "", "    seed: 1\n", ""),
    "ManifestDocument.inputs": ("inputs: {orders: {", "inputs: {sales: {", ":orders ", ":sales ", "{orders: silver", "{sales: silver"),
    "ManifestDocument.ref": ("ref: buyers", "ref: people", "buyers@1", "people@1"),
    "ManifestDocument.version": ("ref: buyers\nversion: 1", "ref: buyers\nversion: 2", "buyers@1", "buyers@2"),
    "MappingDocument.target": ("source: legacy\ntarget: code\nkey: {code:", "source: legacy\ntarget: line\nkey: {id:"),
    "MartSpec.base": ("{base: buyer, grain: buyer", "{base: order, grain: order"),
    "MartSpec.reading": ("{base: buyer, grain: buyer", "{base: member, grain: member, reading: current"),
    "MetricSpec.grain": ("{grain: order, agg: sum, expr: total}", "{grain: line, agg: sum, expr: net}"),
    "MetricSpec.requires": ("{grain: order, agg: sum, expr: total}", "{agg: sum, requires: [price]}"),
    "MetricSpec.template": ("template: sales", "grain: line, agg: count"),
    "NormalizeSpec.on_fail": ("{rule: in_enum, on_fail: flag}", "{rule: normalize, form: nfc, on_fail: flag}"),
    "NotNullSpec.on_fail": ("{rule: in_enum, on_fail: flag}", "{rule: not_null, on_fail: flag}"),
    "OutputSpec.key": ("    key: [code]\n    produces", "    key: [boss]\n    produces"),
    "ParameterSpec.type": ("most: {type: int", "most: {type: decimal"),
    "ProducedSpec.classification": ("description: Who.}", "description: Who., classification: pii}"),
    "ProducedSpec.type": ("n: {type: int, required", "n: {type: 'decimal(9,2)', required"),
    "QuarantineSpec.retention": ("9d", "8d"),
    "RatioSpec.denominator": ("denominator: units", "denominator: level"),
    "RatioSpec.numerator": ("numerator: revenue", "numerator: level"),
    "RecipeSpec.requires": ("requires: [total, n], types: {total: \"decimal(10,2)\", n: int}, expr: total / n", "requires: [total]", "{total: $.total, n: $.n}", "{total: $.total}"),
    "ReconcileSpec.left": ("sum(line.price)", "max(line.price)"),
    "ReconcileSpec.right": ("right: order.total", "right: max(order.total) by id"),
    "RelationshipSpec.cardinality": ("many_to_one", "one_to_one"),
    "RelationshipSpec.to": ("to: order, via: {order_id: id}", "to: buyer, via: {order_id: code}", "o_placed", "seen"),
    "RelationshipSpec.via": ("via: {order_id: id}", "via: {note: id}"),
    "SemiAdditiveSpec.over": ("over: seen", "over: sold"),
    "SourceSpec.source": ("{ref: staging.legacy}", "{source: [old, codes]}"),
    "StepSpec.canonical": ("    canonical: {buyer: {code: person}}\n", ""),
    "StepSpec.inputs": ("orders: silver.order", "orders: bronze.orders"),
    "StepSpec.outputs": ("silver.buyer", "silver.client", "base: buyer, grain: buyer", "base: client, grain: client"),
    "StepSpec.use": ("ref: buyers", "ref: people", "buyers@1", "people@1"),
    "TemplateSpec.description": ("sales: {grain: line,", "sales: {description: All., grain: line,", "description: Money., ", ""),
    "TemplateSpec.filter": ("sales: {grain: line,", "sales: {filter: [{dimension: note, op: is_null}], grain: line,"),
    "TemplateSpec.owner": ("sales: {grain: line,", "sales: {owner: sales, grain: line,", "Money., owner: finance", "Money."),
    "TemplateSpec.ratio": ("metric_templates:\n", "metric_templates:\n  per: {ratio: {numerator: level, denominator: units, includes_zero_denominator: true}}\n", "{ratio: {numerator: revenue, denominator: units, includes_zero_denominator: true},", "{template: per,"),
    "TemplateSpec.semi_additive": ("sales: {grain: line,", "sales: {semi_additive: {over: seen, rule: last}, grain: line,"),
    "UniqueSpec.on_fail": ("{rule: in_enum, on_fail: flag}", "{rule: unique, on_fail: flag}"),
}  # fmt: skip
# Keys that have one value, only name something, or are read by checks alone.
WITHOUT_EFFECT = """
CanonicalFieldSpec.currency CanonicalFieldSpec.entity CanonicalFieldSpec.id
CanonicalFieldSpec.tax_basis CanonicalFieldSpec.unit CanonicalRelationshipSpec.cardinality
CanonicalRelationshipSpec.from CanonicalRelationshipSpec.to CanonicalRelationshipSpec.via
CatalogDocument.canonical_relationships CatalogDocument.vertical CoverageSpec.relationship
DateDimensionSpec.grain DedupeSpec.keep EntityDocument.relationships EntitySpec.erase_covers
ExportsDocument.exports ExportsSpec.entities ExportsSpec.marts ExportsSpec.metrics ExportsSpec.name
ExposureSpec.requires_evidence FieldSpec.required InputSpec.grain
ManifestDocument.lineage MappingDocument.unmapped
MartSpec.cost_hint MartSpec.grain MartSpec.requires_evidence MetricSpec.additivity MetricSpec.id
MetricSpec.requires_metrics NormalizeSpec.form ParameterSpec.max ParameterSpec.min RecipeSpec.id
ProducedSpec.zone_in
ReferentialRuleSpec.via RelationshipSpec.from RelationshipSpec.imported_from RelationshipSpec.name
Settings.exclude Settings.libraries StepSpec.applies_to StepSpec.id TemplateSpec.additivity
TemplateSpec.grain TemplateSpec.requires TemplateSpec.requires_metrics
DbtSpec.catalog DbtSpec.manifest Settings.dbt Settings.sqlmesh SqlmeshSpec.project
FlattenSpec.role_of RollupSpec.materialization
TestSpec.description TestSpec.expect TestSpec.given TestSpec.stops_at TestsDocument.tests
"""


@pytest.mark.slow
def test_every_edit_that_changes_the_output_is_in_the_plan_and_the_export():
    base, engine = (engine_of(files_of(SETTINGS, *DOCUMENTS)) for _ in range(2))
    original, exported, effective = output(base), base.export(), set()
    unexported = []
    for files, keys, edit in edits():
        engine.update(encoded(files))
        try:
            has_changed = output(engine) != original
            changes = engine.plan(base)["changes"]
        except (Refused, BadRequest):
            continue
        if has_changed:
            assert changes, edit
            effective.update(keys)
            # Settings and manifests are exported only as far as they show in what uses them.
            if engine.export() == exported and not keys[0].startswith(("Settings", "Manifest")):
                unexported.append(edit)
        elif not keys[0].startswith("Metrics"):
            assert "restating" not in {change["class"] for change in changes}, edit
    assert unexported == []
    structs = json_schema()["$defs"].items()
    every = {f"{name}.{key}" for name, struct in structs for key in struct["properties"]}
    others = {key for key in every - effective if not key.endswith(("_version", ".rule"))}
    assert others == {*TOGETHER, *WITHOUT_EFFECT.split()}


@pytest.mark.parametrize("key", TOGETHER)
def test_an_edit_of_several_words_is_in_the_plan_and_the_export(key):
    edited = model = MODEL + EXTRA
    for before, after in zip(TOGETHER[key][::2], TOGETHER[key][1::2], strict=True):
        assert before in edited
        edited = edited.replace(before, after)
    old, new = engine_of(model), engine_of(edited)
    assert new.plan(old)["changes"]
    assert new.export() != old.export() or key in ("InputSpec.requires", "ParameterSpec.type")
