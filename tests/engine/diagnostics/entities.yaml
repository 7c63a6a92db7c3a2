spec_version: 1
entities:
  item:  # error: name-clash
    grain: one row per item
    key: [id, id, idd, blob]  # error: bad-key # error: bad-key # error: unknown-field
    scd: type3  # error: bad-value
    seeds: []  # error: unsupported
    materialization: incremental_by_partition  # error: missing-key
    grants: {select: ["a; b"]}  # error: bad-name
    fields:
      id: {type: string, required: maybe}  # error: wrong-shape
      blob: {type: variant}
      _source: {type: string}  # error: reserved-name
      Name: {type: string}
      name: {type: string}  # error: name-clash
      two words: {type: string}  # error: bad-name
      untyped: {required: true}  # error: missing-key
      price: {type: "decimal(2,5)"}  # error: unknown-type
      size: {type: int, assert: {min: 5, max: 1}}  # error: bad-rule
      count: {type: int, assert: {min: abc}}  # error: bad-value
      depth: {type: int, assert: {regex: a}}  # error: type-mismatch
      code: {type: string, assert: {regex: "(?=a)"}}  # error: bad-pattern
      label: {type: string, renamed_from: code}  # error: bad-rename
      cost: {type: int, canonical: cost}  # error: unknown-name
      cost: {type: int}  # error: repeated-key
  Item: {grain: g, key: [id], fields: {id: {type: int}}}
  item__staged: {grain: g, key: [id], fields: {id: {type: int}}}  # error: reserved-name
  order:
    grain: g
    key: id  # error: wrong-shape
    partition_by: [days(id), nothing]  # error: type-mismatch # error: unknown-field
    fields: {id: {type: int}, ref: {type: string}}
relationships:
  - {name: a, from: order, to: nowhere, via: {id: id}, cardinality: many_to_one}  # error: unknown-name
  - {name: b, from: order, to: Item, via: {ref: id}, cardinality: many_to_one}  # error: type-mismatch
  - {name: c, from: order, to: Item, via: {id: di}, cardinality: many_to_one}  # error: unknown-field
  - {name: d, from: order, to: Item, via: {id: id}, cardinality: many_to_many}  # error: bad-value
  - {name: d, from: order, to: Item, via: {id: id}, cardinality: one_to_one}  # error: duplicate-name
---
imports_version: 1  # error: unsupported
