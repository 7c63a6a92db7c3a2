spec_version: 1
entities:
  order:
    grain: one row per order
    key: [id]
    owner: commerce
    fields:
      id: {type: string, required: true}
      placed_on: {type: date}
      country: {type: string}
      email: {type: string, classification: pii}
      total: {type: "decimal(10,2)"}
---
mapping_version: 1
source: legacy__orders
target: order
key:
  id: {from: $.order_no}
fields:
  placed_on: {from: $.placed, transform: [{parse_date: ISO8601}]}
  country: {from: $.country, transform: [{step: tidy_code@1}]}
  email: {from: $.email}
  total: {from: $.amount, transform: [{to_decimal: [10, 2]}]}
---
mapping_version: 1
source: webshop__orders
target: order
key:
  id: {from: $.id}
fields:
  placed_on: {from: $.body.placed, transform: [{parse_date: ISO8601}]}
  total: {from: $.body.total, transform: [{to_decimal: [10, 2]}]}
