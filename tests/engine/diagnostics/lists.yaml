spec_version: 1
entities:
  line:
    grain: g
    key: [order_id, line_no]
    materialization: incremental_by_key
    dedupe: {keep: latest_by, field: seen}
    erase: [line_no = 3]
    quarantine: {retention: 9d, redact: [$.state]}  # error: redacted-path-read
    fields: &fields
      order_id: {type: string}
      line_no: {type: int}
      seen: {type: timestamp}
      day: {type: date}
      sku: {type: string}
      net: {type: "decimal(8,2)"}
      shop: {type: string}
  plain: {grain: g, key: [order_id], fields: *fields}
---
sources_version: 1
sources:
  typed: {columns: {id: text, n: bigint, lines: "struct(sku text)[]", "net-1": bigint}}
  typed_too: {columns: {id: text, n: bigint}}
---
mapping_version: 1
source: no_parent
target: line
each: {line: $.lines}  # error: missing-key
where: $.state <> 'test'
key: {order_id: {from: $.id}, line_no: {from: $.n}}
fields:
  seen: {from: $line.seen}  # error: bad-list
---
mapping_version: 1
source: one_parent
target: line
each: {line: $.lines}
per: [order_id]
key:
  order_id: {from: $.id}
  line_no: {position_of: line}  # error: bad-list
---
mapping_version: 1
source: other_parent
target: line
each: {line: $.lines}
per:  # error: bad-list
  - order_id
  - sku  # error: bad-list
  - shop  # error: unknown-field
key: {order_id: {from: $.id}, line_no: {from: $.n}}
fields: {sku: {from: $line.sku}}
---
mapping_version: 1
source: side_by_side
target: plain
each:
  line: $.lines
  tag: $.tags  # error: bad-list
where: $tag <> ''
key: {order_id: {from: $line.id}}
fields: {line_no: {position_of: tag}}
---
mapping_version: 1
source: in_a_circle
target: plain
each: {a: $b.x, b: $a.y}  # error: bad-list
key: {order_id: {from: $a.id}}
---
mapping_version: 1
source: ways
target: plain
per: [order_id]  # error: misplaced-key
where: "true"  # error: bad-value
key:
  order_id: {value: a, from: $.id}  # error: misplaced-key
fields:
  line_no: {position_of: line}  # error: bad-list
  seen: {value: yesterday}  # error: bad-value
  day: {from: $.day, transform: [{parse_date: epoch_seconds}]}  # error: bad-argument
  sku: {from: $line.sku}  # error: bad-path
  net: {expr: $.doc.gross-1}  # error: bad-path
  shop: {value: null}  # error: missing-key
---
mapping_version: 1
source: more_ways
target: plain
where: status = 'open'  # error: unknown-column
key:
  order_id: {hash: [id]}  # error: bad-path
fields:
  line_no: {hash: [$.id]}  # error: type-mismatch
  seen: {expr: $.a + 1, transform: [{parse_ts: excel}]}  # error: type-mismatch
  day: {value: 2024-03-01, transform: [trim]}  # error: misplaced-key
  sku: {from: $.sku, transform: [{replace: ["", a]}]}  # error: bad-argument
  net: {from: $.net, transform: [{parse_number: "1,234"}]}  # error: bad-argument
  shop: {hash: []}  # error: bad-value
---
mapping_version: 1
source: typed
target: plain
each: {line: $.lines}
key:
  order_id: {hash: [$.lines]}  # error: type-mismatch
fields:
  sku: {from: $line.skew}  # error: unknown-column
  net: {expr: $.net-1 * $.n}
---
mapping_version: 1
source: typed_too
target: plain
each: {line: $.n}  # error: type-mismatch
key: {order_id: {from: $line.id}}
---
mapping_version: 1
source: unsure
target: plain
where: $.p.a-.5 > 0  # error: bad-path
key: {order_id: {from: $.id}}
fields:
  net:
    expr: COALESCE($.a, $.b)
    transform: [{parse_number: "1.234,56"}]  # error: misplaced-key
