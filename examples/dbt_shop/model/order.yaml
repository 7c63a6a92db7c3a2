spec_version: 1
entities:
  order:
    grain: one row per order
    key: [order_id]
    tags: [sales]
    fields:
      order_id: {type: string, required: true}
      total: {type: "decimal(12,2)", required: true}
      changed_at: {type: timestamp}
    dedupe: {keep: latest_by, field: changed_at}
    quarantine: {retention: 90d}
---
mapping_version: 1
source: shop_orders
target: order
key:
  order_id: {from: $.name}
fields:
  total: {from: $.total_price}
  changed_at: {from: $.updated_at}
---
mapping_version: 1
source: eu_orders
target: order
key:
  order_id: {from: $.id}
fields:
  total: {from: $.gross}
  changed_at: {from: $.modified}
---
mapping_version: 1
source: app_orders
target: order
freshness: {warn_after: 12h, error_after: 2d}
key:
  order_id: {from: $.reference}
fields:
  total: {from: $.total_cents, transform: [to_int, {divide: 100}, {to_decimal: [12, 2]}]}
  changed_at: {from: $.changed_at}
