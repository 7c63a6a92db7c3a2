spec_version: 1
entities:
  order:
    grain: one row per order
    key: [id]
    description: An order.
    owner: commerce
    grants: {select: [analyst]}
    partition_by: [placed]
    materialization: incremental_by_key
    schema: core
    table: orders
    tags: [daily]
    config: {dbt: {unlogged: true}, sqlmesh: {cron: "@hourly"}}
    fields:
      id: {type: string, required: true}
      code: {type: string, renamed_from: number}
      placed: {type: date, description: When.}
      total: {type: "decimal(10,2)", classification: internal}
  line:
    grain: one row per line
    key: [id]
    fields:
      id: {type: string}
      order_id: {type: string}
      seen: {type: timestamp}
      quantity: {type: int, assert: {min: 1, max: 99, not_null: true, enum: [1, 2]}}
      price: {type: "decimal(10,2)", canonical: price}
      note: {type: string, assert: {regex: "a.*"}}
      net: {type: "decimal(10,2)"}
    dedupe: {keep: latest_by, field: seen, tie_break: [quantity]}
    quarantine: {retention: 9d, redact: [$.card]}
    quality:
      - {rule: expression, name: small, expr: quantity < 50, on_fail: flag}
      - {rule: referential, via: of, on_missing: quarantine}
relationships:
  - {name: of, from: line, to: order, via: {order_id: id}, cardinality: many_to_one}
coverage:
  - {name: has_lines, relationship: of, min: 1, on_fail: flag}
reconcile:
  - {name: totals, left: sum(line.price) by order_id, right: order.total, tolerance: 1, on_fail: flag}
---
mapping_version: 1
source: orders
target: order
freshness: {warn_after: 1d, error_after: 5d}
unmapped: [$.junk]
key: {id: {from: $.id, transform: [trim]}}
fields:
  placed: {from: $.placed, transform: [{parse_date: ISO8601}]}
  total: {from: $.total, transform: [{to_decimal: [10, 2]}]}
  code: {from: $.code, transform: [{step: tag@1, parameters: {mark: a}}]}
---
mapping_version: 1
source: lines
target: line
key: {id: {from: $.id}}
fields:
  order_id: {from: $.order}
  seen: {from: $.seen, transform: [{parse_ts: ISO8601}], zone_in: Europe/Paris}
  quantity: {from: $.n, transform: [to_int], quality: [{rule: range, min: 0, max: 70, on_fail: quarantine}]}
  price: {recipe: each, from: {total: $.total, n: $.n}, direct: $.price}
  net: {step: untax@1, from: {gross: $.total}, parameters: {rate: 0.2}}
  note:
    from: $.note
    transform: [{enum_map: [a, b]}]
    quality:
      - {rule: length, min: 1, max: 9, on_fail: flag}
      - {rule: pattern, regex: "b.*", on_fail: flag}
      - {rule: in_set, values: [b, c], on_fail: flag}
      - {rule: charset, allow: [U+0020-U+007E], forbid: [U+0021], on_fail: flag}
      - {rule: in_enum, on_fail: flag}
---
catalog_version: 1
vertical: retail
canonical_fields:
  cost: {entity: part, type: "decimal(10,2)", recipes: [{id: both, requires: [labour, steel], expr: labour + steel}]}
  price:
    entity: line
    type: decimal(10,2)
    description: Of one.
    unit: currency
    tax_basis: net
    currency: EUR
    recipes: [{id: each, requires: [total, n], types: {total: "decimal(10,2)", n: int}, expr: total / n}]
  person: {entity: buyer, type: string}
metric_templates:
  sales: {grain: line, agg: sum, expr: price * quantity, requires: [price]}
date_dimension: {name: days, start_year: 2020, end_year: 2024}
fx_rates: {relation: fx, from: base, to: quote, rate: rate, valid_from: since, valid_to: until}
---
metrics_version: 1
metrics:
  revenue: {template: sales, description: Money., owner: finance}
  units: {grain: line, agg: sum, expr: quantity, additivity: additive, filter: [{dimension: note, op: eq, values: [b]}]}
  each: {ratio: {numerator: revenue, denominator: units, includes_zero_denominator: true}, requires_metrics: [units]}
  level: {grain: line, agg: sum, expr: quantity, semi_additive: {over: seen, rule: last, missing: zero}}
  order_total: {grain: order, agg: sum, expr: total}
---
marts_version: 1
marts:
  sales:
    base: line
    grain: line
    description: Sales.
    owner: finance
    grants: {select: [analyst]}
    partition_by: [sold_day]
    schema: reports
    table: sales
    tags: [daily]
    config: {dbt: {unlogged: true}, sqlmesh: {stamp: one}}
    measures: [revenue, units, level]
    flatten: [{via: of, prefix: o_}, {date: o_placed, role: sold}]
    assert: [{name: sane, measure: quantity, agg: sum, by: [note], min: 0, max: 900, on_fail: flag}]
  buyers: {base: buyer, grain: buyer, materialization: view}
---
exposures_version: 1
exposures:
  board: {kind: dashboard, owner: finance, url: "https://bi.example/1", depends_on: {metrics: [revenue], marts: [sales]}}
---
manifest_version: 1
ref: tag
version: 1
kind: sql_macro
determinism: pure
runtime_lock: none
accepts: {text: string}
parameters: {mark: {type: string}}
body: ":text || :mark"
---
manifest_version: 1
ref: untax
version: 1
kind: sql_macro
determinism: pure
runtime_lock: none
accepts: {gross: "decimal(10,2)"}
parameters: {rate: {type: decimal, min: 0, max: 1}}
body: ":gross / (1 + :rate)"
---
manifest_version: 1
ref: buyers
version: 1
kind: sql_model
determinism: seeded
runtime_lock: one
inputs: {orders: {requires: [code]}}
parameters: {least: {type: int, default: 1}, most: {type: int, default: 9}}
outputs:
  buyer:
    grain: one row per buyer
    key: [code]
    produces: {code: {type: string}, boss: {type: string, description: Who.}, n: {type: int, required: true}}
    references: {boss: buyer}
body: SELECT code, code AS boss, COUNT(*) + :seed AS n FROM :orders GROUP BY 1 HAVING COUNT(*) BETWEEN :least AND :most
---
steps_version: 1
steps:
  - use: buyers@1
    seed: 1
    inputs: {orders: silver.order}
    outputs: {buyer: silver.buyer}
    parameters: {least: 2}
    canonical: {buyer: {code: person}}
    quality: [{name: few, rule: expression, expr: n < 9, on_fail: fail}]
    applies_to: {few: buyer}
---
sources_version: 1
sources:
  lines:
    database: raw
    schema: shop
    table: line_items
    description: As the shop has them.
    loader: fivetran
    loaded_at: $.at
    row_id: [$.batch, $.place]
    deleted_when: $.op = 'D'
    columns: {id: text, order: text, seen: text, n: int, total: "decimal(12,2)", price: text, note: any, card: text, at: timestamp, batch: int, place: int, op: text, junk: text, text: text, head: text, x: text}
  legacy: {ref: staging.legacy}
  orders_again: {entity: order}
---
spec_version: 1
entities:
  code: {grain: one row per code, key: [code], fields: {code: {type: string}}}
---
mapping_version: 1
source: legacy
target: code
key: {code: {from: $.code}}
---
mapping_version: 1
source: orders_again
target: code
key: {code: {from: $.code}}
---
sources_version: 1
sources:
  crm: {renamed_from: old_crm, loaded_at: $.synced, arrival_lag: 3d}
  roster: {deleted_when: absent}
---
spec_version: 1
entities:
  member:
    grain: one row per member
    key: [member_no]
    scd: type2
    erase: ["member_no = 'm42'"]
    opening_keys_match: true
    fields: {member_no: {type: string}, tier: {type: string}, mentor_no: {type: string}, joined: {type: date}}
relationships:
  - {name: mentored, from: member, to: member, via: {mentor_no: member_no}, cardinality: many_to_one}
---
mapping_version: 1
source: crm
target: member
older_rows_lack: [$.mentor]
key: {member_no: {from: [$.member, $.member_id]}}
fields: {tier: {from: [$.tier, $.band]}, mentor_no: {from: $.mentor}, joined: {from: $.joined}}
---
mapping_version: 1
source: roster
target: member
key: {member_no: {from: $.member}}
---
marts_version: 1
marts:
  members:
    base: member
    grain: member
    reading: current
    flatten: [{via: mentored, prefix: then_, as_of: joined}, {via: mentored, prefix: now_, reading: current}]
---
spec_version: 1
entities:
  part:
    grain: one row per part of a kit
    key: [kit, maker, place, batch, print, bin, cost]
    materialization: incremental_by_key
    fields:
      kit: {type: string}
      maker: {type: string}
      place: {type: int}
      batch: {type: string}
      print: {type: string}
      bin: {type: "decimal(10,2)"}
      cost: {type: "decimal(10,2)", canonical: cost}
      depot: {type: string}
      rank: {type: int}
      weight: {type: "decimal(10,2)"}
      stamp: {type: string}
---
mapping_version: 1
source: kits
target: part
where: $.state <> 'draft1'
each: {part: $.parts}
per: [kit, maker]
key:
  kit: {from: $.kit}
  maker: {value: acme}
  place: {position_of: part}
  batch: {expr: "LEFT($part.serial, 4)"}
  print: {hash: [$part.serial, $.kit]}
  bin: {step: untax@1, from: {gross: $part.bin}, parameters: {rate: 0.2}}
  cost: {recipe: both, from: {labour: $part.labour, steel: $part.steel}, direct: $part.each}
fields:
  depot: {value: north}
  rank: {position_of: part}
  weight: {expr: $part.grams / 1000}
  stamp: {hash: [$.kit, $.state]}
---
spec_version: 1
entities:
  refund:
    grain: one row per refund
    key: [refund_no]
    fields:
      refund_no: {type: int}
      money: {type: string}
      till: {type: string, determines: [money]}
      paid_on: {type: date}
      dollars: {type: "decimal(10,2)"}
      fee: {type: "decimal(10,2)"}
---
mapping_version: 1
source: refunds
target: refund
key: {refund_no: {from: $.refund}}
fields:
  money: {from: $.money}
  till: {from: $.till}
  paid_on: {from: $.paid}
  dollars: {from: $.sum, currency_in: {column: money}, transform: [{convert: [money, USD, paid_on]}]}
  fee: {from: $.fee, currency_in: EUR}
---
spec_version: 1
entities:
  visit: {grain: one row per visit, key: [visit_no], fields: {visit_no: {type: string}, began: {type: timestamp}, pages: {type: int}, device: {type: string}}}
---
mapping_version: 1
source: visits
target: visit
key: {visit_no: {from: $.no}}
fields: {began: {from: $.began, zone_in: UTC}, pages: {from: $.pages}, device: {from: $.device}}
---
metrics_version: 1
metrics:
  views: {grain: visit, agg: sum, expr: pages}
  high: {grain: visit, agg: percentile, percentile: 0.8, expr: pages, cumulative: {window: 7 days, period_agg: first}}
  so_far: {grain: visit, agg: count, cumulative: {grain_to_date: month}}
  change:
    derived:
      expr: a * b / c
      inputs: {a: {metric: views}, b: {metric: views, offset: {window: 1 day}}, c: {metric: views, offset: {to_grain: year}}}
---
marts_version: 1
marts:
  visits:
    base: visit
    grain: visit
    measures: [change, high, so_far]
    flatten: [{date: began, role: met, zone: Europe/Paris, week_start: sunday}, {date: began, role: local}]
rollups:
  daily: {of: visits, keep: [met_day, device], measures: [views], description: By day., partition_by: [met_day], grants: {select: [clerk]}}
