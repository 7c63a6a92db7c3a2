"""A small model, and a way to run tests of it."""

from textwrap import indent

MODEL = """\
spec_version: 1
entities:
  order:
    grain: one order
    key: [id]
    quarantine: {retention: 30d}
    fields:
      id: {type: string}
      kind: {type: string}
      email: {type: string, classification: pii}
      total: {type: "decimal(12,2)"}
      paid: {type: bool}
      placed_at: {type: timestamp}
      extra: {type: variant}
---
mapping_version: 1
source: shop_orders
target: order
key: {id: {from: $.id}}
fields:
  kind: {from: $.kind}
  email: {from: $.email}
  total:
    expr: CASE WHEN $.kind = 'refund' THEN -$.total ELSE $.total END
    quality: [{rule: range, max: 1000, on_fail: quarantine}]
  paid: {from: $.paid}
  placed_at: {from: $.placed, transform: [{parse_ts: ISO8601}], zone_in: UTC}
  extra: {from: $.extra}
---
metrics_version: 1
metrics: {revenue: {grain: order, agg: sum, expr: total}}
"""


def document(**tests):
    bodies = (f"  {name}:\n{indent(body.strip(), '    ')}\n" for name, body in tests.items())
    return "tests_version: 1\ntests:\n" + "".join(bodies)


def write(folder, model=MODEL, **tests):
    folder.mkdir(exist_ok=True)
    (folder / "model.yaml").write_text(model)
    (folder / "tests.yaml").write_text(document(**tests))
    return folder


def messages(tested):
    """By test, without the name that each message starts with."""
    return {
        test.name: [one.message.removeprefix(f"{test.name}: ") for one in test.failures]
        for test in tested.tests
    }
