spec_version: 1
entities:
  booking:
    grain: one row per booking, as it was last changed
    key: [ref]
    materialization: incremental_by_key
    fields:
      ref: {type: string}
      changed_at: {type: timestamp}
      nights: {type: int}
      price: {type: "decimal(8,2)"}
      extras: {type: variant}
    dedupe: {keep: latest_by, field: changed_at, tie_break: []}
    quarantine: {retention: 90d, redact: [$.card]}
    quality:
      - {rule: expression, name: stay_is_short, expr: nights <= 28, on_fail: flag}
  room:
    grain: one row per room
    key: [code]
    materialization: incremental_by_key
    fields:
      code: {type: string}
      wing: {type: string}
  guest:
    grain: one row per guest
    key: [name]
    fields:
      name: {type: string}
      age: {type: int}
    quarantine: {retention: 90d}
---
mapping_version: 1
source: desk
target: booking
key:
  ref: {from: $.ref}
fields:
  changed_at: {from: $.changed, transform: [{parse_ts: ISO8601}], zone_in: UTC}
  nights: {from: $.nights, transform: [to_int]}
  price: {from: $.price, transform: [{to_decimal: [8, 2]}]}
  extras: {from: $.extras}
---
mapping_version: 1
source: portal
target: booking
key:
  ref: {from: $.ref}
fields:
  changed_at: {from: $.changed, transform: [{parse_ts: ISO8601}], zone_in: UTC}
  nights: {from: $.nights, transform: [to_int]}
  price: {from: $.price, transform: [{to_decimal: [8, 2]}]}
  extras: {from: $.extras}
---
mapping_version: 1
source: rooms
target: room
key:
  code: {from: $.code}
fields:
  wing: {from: $.wing}
---
mapping_version: 1
source: guests
target: guest
key:
  name: {from: $.name}
fields:
  age: {from: $.age, transform: [to_int]}
