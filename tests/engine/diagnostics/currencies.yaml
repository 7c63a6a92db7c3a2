spec_version: 1
entities:
  sale:
    grain: g
    key: [id]
    fields:
      id: {type: string}
      currency: {type: string}
      amount: {type: "decimal(12,2)"}
      price: {type: "decimal(12,2)", canonical: price}
      tip: {type: int}
  copy:
    grain: g
    key: [id]
    fields:
      id: {type: string}
      price: {type: "decimal(12,2)"}
      pegged: {type: "decimal(20,4)"}
      city: {type: string, determines: [stat]}  # error: unknown-field
      state: {type: string, determines: [state]}  # error: bad-value
      extra: {type: variant, determines: [state]}  # error: type-mismatch
---
catalog_version: 1
vertical: retail
canonical_fields: {price: {entity: sale, type: "decimal(12,2)", currency: EUR}}
---
mapping_version: 1
source: a
target: sale
key: {id: {from: $.id, currency_in: EUR}}  # error: type-mismatch
fields:
  currency: {from: $.currency}
  amount: {expr: $.net + $.tax, currency_in: {column: currency}}
  price: {from: $.price, currency_in: USD}  # error: wrong-currency
  tip: {from: $.tip, currency_in: currency}  # error: bad-value
---
mapping_version: 1
source: b
target: sale
key: {id: {from: $.id}}
fields:
  amount: {from: $.amount}  # error: partial-currency
  price: {from: $.price}
  tip: {from: $.tip, currency_in: {column: currency}}  # error: unmapped-field
---
mapping_version: 1
source: c
target: sale
key: {id: {from: $.id}}
fields:
  currency: {from: $.currency}
  amount: {value: 1, currency_in: {column: curency}}  # error: unknown-field
  price: {from: $.price, currency_in: {column: currency}}  # error: wrong-currency
  tip: {from: $.tip, currency_in: {column: price}}  # error: type-mismatch
---
sources_version: 1
sources: {sales: {entity: sale}}
---
mapping_version: 1
source: sales
target: copy
key: {id: {from: $.id}}
fields:
  price: {from: $.price, currency_in: USD}  # error: wrong-currency
  pegged: {from: $.price, transform: [{multiply: 7.46}], currency_in: DKK}
