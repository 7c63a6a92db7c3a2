spec_version: 1
entities:
  payment:
    grain: one row per settled payment
    key: [payment_id]
    fields:
      payment_id: {type: int}
      order_id: {type: string}
      amount: {type: "decimal(12,2)"}
---
mapping_version: 1
source: payments
target: payment
key:
  payment_id: {from: $.payment_id}
fields:
  order_id: {from: $.order_id}
  amount: {from: $.cents, transform: [to_int, {divide: 100}, {to_decimal: [12, 2]}]}
