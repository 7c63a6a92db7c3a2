spec_version: 1
entities:
  order: {grain: one order, key: [id], fields: {id: {type: string}, total: {type: int}}}
---
sources_version: 1
sources:
  typed: {columns: {id: text}}
  built: {entity: order}
---
mapping_version: 1
source: shop_orders
target: order
key: {id: {from: $.id}}
fields: {total: {from: $.total}}
---
metrics_version: 1
metrics: {revenue: {grain: order, agg: sum, expr: total}}
---
tests_version: 1
tests:
  nothing_expected:  # error: missing-key
    given: {shop_orders: [{id: 1}]}
  nothing_given:
    given: []  # error: bad-value
    expect: {order: []}
    stops_at: order_casts  # error: misplaced-key
  wrong_sources:
    given:
      order: [{id: 1}]  # error: unknown-name
      built: [{id: 1}]  # error: bad-value
      typed: [{ids: 1}]  # error: unknown-column
      shop_orders:
        - {id: 1, comment: unread}
        - {ID: 2}  # error: duplicate-name
        - {id: 3, totl: 1}  # warning: unknown-column
    expect:
      order: [{totl: 1}]  # error: unknown-column
      revenue: 1  # error: unknown-name
      metric/revenue: [{kind: a}]  # error: unknown-column
      metric/profit: 1  # error: unknown-name
      rejects/order: []  # error: bad-value
      table/order: []  # error: bad-value
      entity/order: {id: 1}  # error: wrong-shape
  a_comma:
    given:
      shop_orders: [{id: 1, total: 12,50}]  # error: wrong-shape
    expect:
      order:  # error: wrong-shape
  a_word:
    given: shop_orders  # error: wrong-shape
    expect: {order: []}
