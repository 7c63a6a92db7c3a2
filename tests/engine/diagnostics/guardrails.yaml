catalog_version: 1
vertical: retail
canonical_fields:
  net: {entity: line, type: int, unit: currency, tax_basis: net, currency: EUR}
  gross: {entity: line, type: int, unit: currency, tax_basis: gross}
  dollars: {entity: line, type: int, unit: currency, currency: USD}
  units: {entity: line, type: int, unit: count}
  shipping: {entity: order, type: int}
  cost:
    entity: line
    type: int
    recipes: [{id: odd, requires: [net, units], expr: net - units}]  # error: mixed-units
metric_templates:
  mean: {grain: line, agg: avg, expr: net, additivity: additive}
date_dimension: {start_year: 2030, end_year: 2020}  # error: bad-value
---
spec_version: 1
entities:
  line:
    grain: g
    key: [id]
    fields:
      id: {type: string}
      order_id: {type: string}
      net: {type: int, canonical: net}
      gross: {type: int, canonical: gross}
      dollars: {type: int, canonical: dollars}
      qty: {type: int, canonical: units}
      packs: {type: int, assert: {min: 1}}
      cost: {type: int, canonical: cost}
      sold: {type: date}
      seen: {type: timestamp}
  order:
    grain: g
    key: [id]
    fields: {id: {type: string}, ref: {type: string}, shipping: {type: int, canonical: shipping}}
  stock: {grain: g, key: [sku, day], fields: {sku: {type: string}, day: {type: date}, n: {type: int}}}
relationships:
  - {name: of, from: line, to: order, via: {order_id: id}, cardinality: many_to_one}
  - {name: has, from: order, to: line, via: {id: order_id}, cardinality: one_to_many}
  - {name: loose, from: line, to: order, via: {order_id: ref}, cardinality: many_to_one}
---
mapping_version: 1
source: lines
target: line
key: {id: {from: $.id}}
fields:
  net: {from: $.net}
  qty: {from: $.qty}
  seen: {from: $.seen, transform: [{parse_ts: ISO8601}]}
---
mapping_version: 1
source: orders
target: order
key: {id: {from: $.id}}
fields: {shipping: {from: $.shipping}}
---
metrics_version: 1
metrics:
  revenue: {grain: line, agg: sum, expr: net}
  units: {requires: [units], agg: sum}
  packs: {grain: line, agg: sum, expr: packs}
  lines: {grain: line, agg: count}
  shipping: {grain: order, agg: sum, expr: shipping}
  margin: {grain: line, requires: [net, cost], agg: sum, expr: net - cost}
  per_line: {ratio: {numerator: revenue, denominator: lines}}
  per_pack: {ratio: {numerator: revenue, denominator: packs}}
  per_unit_meant: {ratio: {numerator: revenue, denominator: units, includes_zero_denominator: true}}
  per_unit_sold: {ratio: {numerator: revenue, denominator: units}, filter: [{dimension: qty, op: gt, values: [0]}]}
  converted: {grain: line, agg: sum, expr: gross / 1.2 - net}
  packed: {grain: line, agg: sum, expr: net * packs + dollars * packs}  # error: mixed-units
  either: {grain: line, agg: sum, expr: "COALESCE(net, gross)"}  # error: mixed-units
  monthly: {grain: line, agg: sum, expr: qty, semi_additive: {over: a_month, rule: last}}
  per_unit: {ratio: {numerator: revenue, denominator: units}}  # error: zero-denominator
  per_unit_too: {ratio: {numerator: revenue, denominator: units}, filter: [{dimension: qty, op: gte, values: [0]}]}  # error: zero-denominator
  nested: {ratio: {numerator: per_line, denominator: lines}}  # error: wrong-additivity
  bare_ratio: {grain: line, additivity: ratio, agg: avg, expr: net / qty}  # error: wrong-additivity
  mean: {template: mean}  # error: wrong-additivity
  buyers: {grain: line, agg: count_distinct, expr: id, additivity: additive}  # error: wrong-additivity
  on_hand: {grain: stock, agg: sum, expr: n, additivity: additive}  # error: wrong-additivity
  taxes: {grain: line, agg: sum, expr: qty * net + gross}  # error: mixed-units
  monies: {grain: line, agg: sum, expr: "COALESCE(net, 0) - dollars / 2"}  # error: mixed-units
  spread: {grain: line, requires: [net, shipping], agg: sum, expr: net}  # error: mixed-grain
  words: {grain: line, agg: sum, expr: id}  # error: type-mismatch
  typo: {template: maen}  # error: unknown-name
  running: {grain: line, agg: sum, expr: net, cumulative: {window: 1 day}}
---
marts_version: 1
marts:
  good: {base: line, grain: line, measures: [revenue, per_line], flatten: [{via: of, prefix: o_}, {date: sold, role: sold}]}
  down: {base: order, grain: order, flatten: [{via: has, prefix: l_}]}  # error: fan-out
  back: {base: order, grain: order, flatten: [{via: of, prefix: l_}]}  # error: fan-out
  unkeyed: {base: line, grain: line, flatten: [{via: loose, prefix: o_}]}  # error: fan-out
  colliding: {base: line, grain: line, flatten: [{via: of, prefix: order_}]}  # error: name-clash
  coarse: {base: line, grain: line, measures: [shipping], flatten: [{date: sold, role: a}]}  # error: mixed-grain
  blurred: {base: line, grain: line, measures: [monthly], flatten: [{date: sold, role: a}]}  # error: wrong-additivity
  misnamed: {base: line, grain: order}  # error: mixed-grain
  undated: {base: line, grain: line, measures: [revenue]}  # error: no-date-role
  unzoned: {base: line, grain: line, flatten: [{date: seen, role: a}]}  # error: unzoned-time
  hopeful: {base: line, grain: line, measures: [margin], flatten: [{date: sold, role: a}]}  # error: unreachable-metric
  unfed: {base: stock, grain: stock}  # error: not-built
  data_quality: {base: line, grain: line}  # error: reserved-name
  astray: {base: stock, grain: stock, flatten: [{via: of, prefix: o_}]}  # error: bad-join # error: not-built
  asserted: {base: line, grain: line, assert: [{name: a, measure: nte, agg: sum, min: 0, on_fail: fail}]}  # error: unknown-field
---
exposures_version: 1
exposures:
  board: {kind: dashboard, owner: sales, depends_on: {marts: [god]}}  # error: unknown-name
---
exports_version: 1
exports: {entities: [line, lien]}  # error: unknown-name
