spec_version: 1
entities:
  item:
    grain: g
    key: [id]
    fields:
      id: {type: string}
      a: {type: string}
      b: {type: string}
      c: {type: int}
      d: {type: string}
      e: {type: string}
      f: {type: string}
      g: {type: string}
      h: {type: string}
      i: {type: string}
      j: {type: string}
---
mapping_version: 1
source: raw.items  # error: bad-name
target: item
freshness: {warn_after: 2d, error_after: soon}  # error: bad-value
key:
  id: {from: $.id}
  j: {from: $.j}  # error: wrong-section
fields:
  a: {from: a}  # error: bad-path
  b:
    from: $.b
    transform:
      - trim
      - uper  # error: unknown-transform
  c: {from: $.c, transform: [to_bool]}  # error: type-mismatch
  d: {from: $.d, transform: [{split_part: [","]}]}  # error: bad-argument
  e: {from: $.e, transform: [{coalesce: null}]}  # error: bad-argument
  f: {from: $.f, transform: [{convert: [EUR]}]}  # error: bad-argument
  g: {from: $.g, direct: $.g}  # error: misplaced-key
  h: {recipe: none, from: {x: $.x}}  # error: unknown-recipe
  i: {transform: [trim]}  # error: missing-key
