spec_version: 1
entities:
  order:
    grain: g
    key: [id]
    fields: {id: {type: string}, last_line: {type: string}, total: {type: int}}
    dedupe: {keep: latest_by, field: updated, tie_break: [_load_id]}  # error: unknown-field
    quality:
      - {rule: referential, via: order_line, on_missing: flag}
      - {rule: referential, via: line_order, on_missing: flag}  # error: bad-rule
      - {rule: expression, name: a, expr: total > 0, on_fail: quarantine}  # error: no-quarantine
      - {rule: expression, name: b, expr: totl > 0, on_fail: flag}  # error: unknown-column
      - {rule: expression, name: c, expr: total + 1, on_fail: flag}  # error: type-mismatch
      - {rule: expression, name: d, expr: "total > (SELECT 1)", on_fail: flag}  # error: bad-sql
      - {rule: expression, name: e, expr: total > 0, on_fail: repair}  # error: unsupported
      - {rule: expresion, name: f}  # error: bad-value
  line:
    grain: g
    key: [id]
    fields: {id: {type: string}, order_id: {type: string}, n: {type: int}, s: {type: string}}
    quarantine: {retention: 9d, redact: [$.payload]}  # error: redacted-path-read
    quality:  # error: cycle
      - {rule: referential, via: line_order, on_missing: unknown_member}
  unfed: {grain: g, key: [id], fields: {id: {type: int}}}
relationships:
  - {name: line_order, from: line, to: order, via: {order_id: id}, cardinality: many_to_one}
  - {name: order_line, from: order, to: line, via: {last_line: id}, cardinality: one_to_one}
coverage:
  - {name: a, relationship: line_ordr, on_fail: flag}  # error: unknown-name
reconcile:
  - {name: a, left: "sum(line.n) by order_id, s", right: order.total, tolerance: 0, on_fail: flag}  # error: mixed-grain
  - {name: b, left: line.s, right: order.total, tolerance: -1, on_fail: flag}  # error: type-mismatch # error: bad-value
  - {name: c, left: sum(line.n), right: sum(unfed.id), tolerance: 0, on_fail: flag}  # error: not-built
---
mapping_version: 1
source: orders
target: order
key: {id: {from: $.id}}
---
mapping_version: 1
source: lines
target: line
key: {id: {from: $.id}}
fields:
  order_id: {from: $.payload.order}
  n: {from: $.n, transform: [to_int], quality: [{rule: length, max: 3, on_fail: flag}]}  # error: type-mismatch
  s:
    from: $.s
    quality:
      - {rule: in_enum, on_fail: flag}  # error: bad-rule
      - {rule: charset, allow: [A-Z], on_fail: flag}  # error: bad-value
      - {rule: length, on_fail: flag}  # error: bad-rule
