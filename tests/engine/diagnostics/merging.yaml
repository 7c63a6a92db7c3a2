spec_version: 1
entities:
  line:
    grain: g
    key: [order_id, line_no]
    fields:
      order_id: {type: string}
      line_no: {type: int}
      sku: {type: string, required: true}
      quantity: {type: int}
      price: {type: "decimal(8,2)", canonical: price}
---
catalog_version: 1
vertical: retail
canonical_fields:
  price:
    entity: line
    type: decimal(8,2)
    recipes: [{id: per_unit, requires: [total, n], types: {total: "decimal(8,2)", n: int}, expr: total / n}]
---
mapping_version: 1
source: a
target: line
key: {order_id: {from: $.o}, line_no: {from: $.l, transform: [to_int]}}
fields:
  sku: {from: $.s}
  quantity: {from: $.q, transform: [to_int], quality: [{rule: range, min: 0, on_fail: flag}]}
  price: {recipe: per_unit, from: {total: $.t, n: $.q}, direct: $.p}
---
mapping_version: 1
source: b
target: line
key: {order_id: {from: $.o}}  # error: unmapped-field
fields:  # error: unmapped-field
  quantity: {from: $.q, transform: [to_int], quality: [{rule: range, min: 1, on_fail: flag}]}  # error: differing-rules
  price: {recipe: per_unit, from: {total: $.t, n: $.q}}  # error: partial-direct
---
mapping_version: 1
source: c
target: line
key: {order_id: {from: $.o}, line_no: {from: $.l, transform: [to_int]}}
fields: {sku: {from: $.s}}
---
mapping_version: 1
source: c  # error: duplicate-source
target: line
key: {order_id: {from: $.o}, line_no: {from: $.l, transform: [to_int]}}
fields: {skuu: {from: $.s}}  # error: unknown-field
