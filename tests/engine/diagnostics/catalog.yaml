catalog_version: 1
vertical: retail
canonical_fields:
  shipping: {entity: order, type: int}
  quantity: {entity: line, type: int, currency: euro}  # error: bad-value
  cost:
    entity: line
    type: int
    recipes:
      - {id: mixed, requires: [shipping, quantity], expr: shipping * quantity}  # error: mixed-grain
      - {id: double, requires: [quantity], expr: quantity * 2}
---
spec_version: 1
entities:
  line:
    grain: g
    key: [id]
    fields:
      id: {type: string, canonical: cost}  # error: type-mismatch
      a: {type: int, canonical: cost}
      b: {type: int, canonical: cost}
      c: {type: int, canonical: cost}
---
mapping_version: 1
source: lines
target: line
key: {id: {from: $.id}}
fields:
  a: {recipe: duble, from: {quantity: $.q}}  # error: unknown-recipe
  b: {recipe: double, from: {qty: $.q}}  # error: recipe-inputs
  c: {recipe: mixed, from: {quantity: $.q}}
