"""A model with one shop, a private field, and a metric."""

ORDER = """
    spec_version: 1
    entities:
      order:
        grain: one row per order
        key: [id]
        fields:
          id: {type: string, required: true}
          email: {type: string, classification: pii}
          domain: {type: string}
          total: {type: "decimal(10,2)"}
          day: {type: date}
"""
MAPPING = """
    mapping_version: 1
    source: web
    target: order
    key:
      id: {from: "$.id"}
    fields:
      email: {from: "$.email"}
      domain: {from: "$.email", transform: [{split_part: ["@", 2]}]}
      total: {from: "$.total", transform: [{to_decimal: [10, 2]}]}
      day: {from: "$.day", transform: [{parse_date: "%Y-%m-%d"}]}
"""
SERVING = """
    metrics_version: 1
    metrics:
      revenue: {grain: order, agg: sum, expr: total}
      orders: {grain: order, agg: count}
      basket: {ratio: {numerator: revenue, denominator: orders}}
      large: {grain: order, agg: count, filter: [{dimension: total, op: gt, values: [5]}]}
      buyers: {grain: order, agg: count_distinct, expr: email}
    ---
    marts_version: 1
    marts:
      sales:
        base: order
        grain: order
        measures: [revenue, orders, large, buyers]
        flatten: [{date: day, role: ordered}]
"""
HEADER = "id,email,total,day\n"
SAMPLE = HEADER + "1,one@secret.example,10.00,2024-01-05\n2,two@secret.example,2.75,2024-02-05\n"
SHOP = {
    "order.yaml": ORDER,
    "web.yaml": MAPPING,
    "serving.yaml": SERVING,
    "samples/web.csv": SAMPLE,
}


def with_sql_step(value):
    """The shop, and an entity `probe` whose one column `value` is that SQL over the orders."""
    manifest = f"""
        manifest_version: 1
        ref: probe
        version: 1
        kind: sql_model
        determinism: pure
        runtime_lock: sql
        body: >-
          SELECT id, CAST(({value}) AS TEXT) AS value FROM :orders
        inputs: {{orders: {{requires: [id]}}}}
        outputs:
          probe:
            grain: one row per order
            key: [id]
            produces: {{id: {{type: string, required: true}}, value: {{type: string}}}}
        ---
        steps_version: 1
        steps:
          - {{use: probe@1, inputs: {{orders: silver.order}}, outputs: {{probe: silver.probe}}}}
    """
    return SHOP | {"probe.yaml": manifest}
