spec_version: 1
entities:
  sale:
    grain: one row per sale
    key: [id]
    fields: {id: {type: string}, day: {type: date}, at: {type: timestamp}, net: {type: int}, extra: {type: variant}}
---
mapping_version: 1
source: sales
target: sale
key: {id: {from: $.id}}
fields: {day: {from: $.day}, at: {from: $.at, zone_in: UTC}, net: {from: $.net}}
---
metrics_version: 1
metrics:
  total: {grain: sale, agg: sum, expr: net}
  buyers: {grain: sale, agg: count_distinct, expr: id}
  mean: {grain: sale, agg: avg, expr: net}
  apart: {grain: sale, agg: sum, expr: net, additivity: non_additive}
  running: {grain: sale, agg: sum, expr: net, cumulative: {window: 2 Weeks}}
  twice: {derived: {expr: 2 * x, inputs: {x: {metric: total}}}}
  held: {grain: sale, agg: sum, expr: net, semi_additive: {over: day, rule: last}}
  middle: {grain: sale, agg: median, expr: net, additivity: flow}  # error: wrong-additivity
  no_share: {grain: sale, agg: percentile, expr: net}  # error: missing-key
  ninety: {grain: sale, agg: percentile, percentile: 90, expr: net}  # error: bad-value
  stray: {grain: sale, agg: sum, percentile: 0.9, expr: net}  # error: misplaced-key
  for_ever: {grain: sale, agg: sum, expr: net, cumulative: {}}  # error: missing-key
  both: {grain: sale, agg: sum, expr: net, cumulative: {window: 1 day, grain_to_date: year}}  # error: misplaced-key
  hours: {grain: sale, agg: sum, expr: net, cumulative: {window: 3 hours}}  # error: bad-value
  ages: {grain: sale, agg: sum, expr: net, cumulative: {window: 101 years}}  # error: bad-value
  piled: {grain: sale, agg: sum, expr: net, cumulative: {window: 1 day}, semi_additive: {over: day, rule: last}}  # error: wrong-additivity
  lost: {derived: {expr: x, inputs: {x: {metric: totl}}}}  # error: unknown-name
  hen: {derived: {expr: x, inputs: {x: {metric: egg}}}}  # error: cycle
  egg: {derived: {expr: x, inputs: {x: {metric: hen}}}}  # error: cycle
  unnamed: {derived: {expr: x + y, inputs: {x: {metric: total}}}}  # error: unknown-column
  a_test: {derived: {expr: x > 1, inputs: {x: {metric: total}}}}  # error: type-mismatch
  cast: {derived: {expr: CAST(x AS INT), inputs: {x: {metric: total}}}}  # error: bad-sql
  constant: {derived: {expr: "1", inputs: {}}}  # error: bad-sql
  nowhere: {derived: {expr: x, inputs: {x: {metric: total, offset: {}}}}}  # error: missing-key
  filtered: {derived: {expr: x, inputs: {x: {metric: total}}}, filter: [{dimension: id, op: is_null}]}  # error: misplaced-key
  added: {derived: {expr: x, inputs: {x: {metric: total}}}, additivity: additive}  # error: wrong-additivity
  of_derived: {ratio: {numerator: twice, denominator: buyers}}  # error: wrong-additivity
---
marts_version: 1
marts:
  sales: {base: sale, grain: sale, measures: [twice, buyers, mean, apart, running, held], flatten: [{date: at, role: sold}]}
  on_mars: {base: sale, grain: sale, flatten: [{date: at, role: sold, zone: Mars/Olympus}]}  # error: bad-argument
  a_date: {base: sale, grain: sale, flatten: [{date: day, role: sold, zone: Asia/Tokyo}]}  # error: misplaced-key
  no_join: {base: sale, grain: sale, flatten: [{date: day, role: sold, role_of: time}]}  # error: misplaced-key
rollups:
  good: {of: sales, keep: [sold_month], measures: [total], partition_by: [sold_month]}
  distinct: {of: sales, keep: [day], measures: [buyers]}  # error: wrong-additivity
  averaged: {of: sales, keep: [day], measures: [mean]}  # error: wrong-additivity
  declared: {of: sales, keep: [day], measures: [apart]}  # error: wrong-additivity
  accumulated: {of: sales, keep: [day], measures: [running]}  # error: wrong-additivity
  balanced: {of: sales, keep: [day], measures: [held]}  # error: wrong-additivity
  computed: {of: sales, keep: [day], measures: [twice]}  # error: wrong-additivity
  unkept: {of: sales, keep: [dya], measures: [total]}  # error: unknown-field
  nested: {of: sales, keep: [extra], measures: [total]}  # error: type-mismatch
  whole: {of: sales, keep: [], measures: [total]}  # error: bad-value
  orphan: {of: sale, keep: [day], measures: [total]}  # error: unknown-name
