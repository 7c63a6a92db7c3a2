catalog_version: 1
vertical: retail
fx_rates:
  relation: fx  # error: cycle
  from: base
  to: base  # error: bad-value
  rate: note  # error: type-mismatch
  valid_from: sinse  # error: unknown-field
  valid_to: until
---
spec_version: 1
entities:
  fx:
    grain: g
    key: [base]
    fields: {base: {type: string}, note: {type: string}, since: {type: date}, until: {type: date}, fee: {type: "decimal(9,2)"}}
  sale:
    grain: g
    key: [id]
    fields:
      id: {type: "decimal(9,2)"}
      ccy: {type: string}
      day: {type: date}
      paid: {type: date}
      a: &money {type: "decimal(9,2)"}
      b: *money
      c: *money
      d: *money
      e: *money
      f: *money
      g: *money
      h: *money
      whole: {type: int}
---
mapping_version: 1
source: bank
target: fx
key: {base: {from: $.base}}
fields:
  since: {from: $.since}
  fee: {from: $.fee, currency_in: EUR, transform: [{convert: [EUR, USD, since]}]}
---
mapping_version: 1
source: shop
target: sale
key:
  id: {from: $.id, currency_in: EUR, transform: [{convert: [EUR, USD, day]}]}  # error: bad-key
fields:
  ccy: {from: $.ccy}
  day: {from: $.day}
  a: {from: $.n, transform: [{convert: [EUR, USD, day]}]}  # error: missing-key
  b: {from: $.n, currency_in: CHF, transform: [{convert: [EUR, USD, day]}]}  # error: wrong-currency
  c: {from: $.n, currency_in: {column: ccy}, transform: [{convert: [EUR, USD, day]}]}  # error: wrong-currency
  d: {from: $.n, currency_in: EUR, transform: [{convert: [EUR, CHF, day]}, {convert: [EUR, USD, day]}]}  # error: wrong-currency
  e: {from: $.n, currency_in: EUR, transform: [{convert: [EUR, EUR, day]}]}  # error: bad-argument
  f: {from: $.n, currency_in: EUR, transform: [{convert: [EUR, ccy, day]}]}  # error: bad-argument
  g: {from: $.n, currency_in: EUR, transform: [{convert: [EUR, USD, ccy]}]}  # error: type-mismatch
  h: {from: $.n, currency_in: EUR, transform: [{convert: [EUR, USD, paid]}]}  # error: unmapped-field
  whole: {from: $.n, currency_in: EUR, transform: [{convert: [EUR, USD, day]}]}  # error: type-mismatch
