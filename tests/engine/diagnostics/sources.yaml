sources_version: 1
sources:
  typed:
    loader: fivetran
    columns: {ID: bigint, n: int, who: "struct(Name text, age int)", tags: "text[]", doc: json}
  both: {ref: stg, schema: raw}  # error: misplaced-key
  short: {source: [app]}  # error: wrong-shape
  dotted: {table: raw.orders}  # error: bad-name
  quoted: {schema: 'a"b'}  # error: bad-name
  stitch: {loader: stich}  # error: bad-value
  lost: {entity: nothing}  # error: unknown-name
  odd: {columns: {a: bigintt}}  # error: unknown-type
  timeless: {loaded_at: $.n, columns: {n: int}}  # error: type-mismatch
  idless: {row_id: [$.n, $.m], columns: {n: int}}  # error: unknown-column
  bare: {deleted_when: op = 'D'}  # error: unknown-column
  sum: {deleted_when: $.n + 1}  # error: type-mismatch
  always: {deleted_when: true}  # error: bad-value
  absent: {deleted_when: absent}
  texty: {deleted_when: "$.op = '$.x' OR $['a b'].c[0] IS NULL"}
  dbts: {source: [app, orders]}  # error: engine-limit
  ours: {ref: item}  # error: name-clash
  circle: {entity: ring}  # error: cycle
  precious: {schema: shop, table: Orders}
  untimed: {row_id: $.id}
---
spec_version: 1
entities:
  item:
    grain: g
    key: [id]
    fields: {id: {type: string}, a: {type: string}, b: {type: string}, c: {type: string}, d: {type: string}, e: {type: string}}
  ring: {grain: g, key: [id], fields: {id: {type: string}}}
  overwriting: {grain: g, key: [id], fields: {id: {type: string}}, schema: shop, table: orders}  # error: name-clash
  helper: {grain: g, key: [id], fields: {id: {type: string}}, table: item__staged}  # error: reserved-name
  configured:
    grain: g
    key: [id]
    fields: {id: {type: string}}
    tags: ["{{ x }}"]  # error: bad-name
    config:
      dbt:
        +pre-hook: select 1  # error: reserved-config
        materialized: view  # error: reserved-config
        post_hook: select 1
      sqlmesh:
        Kind: VIEW  # error: reserved-config
        a b: 1  # error: bad-name
relationships:
  - {name: twin, from: item, to: ring, via: {id: id}, cardinality: one_to_one}
---
mapping_version: 1
source: typed
target: item
key:
  id: {from: $.id}  # error: unknown-column
fields:
  a: {from: $.n.value}  # error: type-mismatch
  b: {from: $.who.name}  # error: unknown-column
  c: {from: $.tags.first}  # error: type-mismatch
  d: {from: "$.doc.any[0].thing"}
  e: {from: $._fivetran_synced}
---
mapping_version: 1
source: circle
target: ring
key: {id: {from: $.id}}
---
mapping_version: 1
source: Precious  # error: unknown-name
target: configured
key: {id: {from: $.id}}
---
mapping_version: 1
source: untimed
target: configured
freshness: {warn_after: 1d, error_after: 2d}  # error: missing-key
key: {id: {from: $.id}}
---
marts_version: 1
marts:
  open: {base: ring, grain: ring, materialization: view}
  guarded:
    base: ring
    grain: ring
    materialization: view  # error: unguarded-view
    assert: [{name: some, measure: id, agg: count, min: 1, on_fail: fail}]
