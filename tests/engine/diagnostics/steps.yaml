spec_version: 1
entities:
  person: {grain: g, key: [id], fields: {id: {type: string}, name: {type: string}}}
---
mapping_version: 1
source: people
target: person
key: {id: {from: $.id}}
fields:
  name: {step: match@1}  # error: wrong-step-kind
---
mapping_version: 1
source: more
target: a  # error: two-writers
key: {id: {from: $.id}}
---
manifest_version: 1
ref: match
version: 1
kind: python_model
determinism: pure
runtime_lock: x
entrypoint: matching.people:run
inputs: {rows: {requires: [id]}}
outputs: {out: {key: [id], produces: {id: {type: string}}}}
parameters: {threshold: {type: decimal, default: 0.9, min: 0.5, max: 1}}
---
manifest_version: 1
ref: broken
version: 1
kind: python_model
determinism: nondeterministic  # error: unsupported
runtime_lock: x
entrypoint: run  # error: bad-value
accepts: {a: int}  # error: misplaced-key
outputs:
  out: {key: [idd], produces: {id: {type: string}}, references: {id: other}}  # error: unknown-field # error: unknown-name
parameters: {n: {type: int, default: 5, max: 1}}  # error: out-of-bounds
---
manifest_version: 1
ref: query
version: 1
kind: sql_model
determinism: pure
runtime_lock: x
inputs: {rows: {requires: [age]}}
outputs: {out: {key: [id], produces: {id: {type: string}}}}
body: SELECT id FROM :rows JOIN silver.hidden USING (id)
---
manifest_version: 1
ref: local
version: 1
kind: python_model
determinism: seeded
runtime_lock: x
entrypoint: steps.absent:run
outputs: {out: {key: [id], produces: {id: {type: string}}}}
---
steps_version: 1
steps:
  - {id: s1, use: match@1, inputs: {rows: silver.person}, outputs: {out: silver.a}}
  - {id: s2, use: match@1, inputs: {rows: silver.person}, outputs: {out: silver.A}}  # error: two-writers
  - {id: s3, use: match@1, inputs: {rows: silver.a}, outputs: {out: silver.person2}, parameters: {threshold: 0.4}}  # error: out-of-bounds
  - {id: s4, use: match@1, inputs: {rows: silver.c}, outputs: {out: silver.b}}  # error: cycle
  - {id: s5, use: match@1, inputs: {rows: silver.b}, outputs: {out: silver.c}}
  - {id: s6, use: match@2, outputs: {out: silver.d}}  # error: unknown-name
  - {id: s7, use: match@1, inputs: {rows: silver.d}, outputs: {out: gold.e}}  # error: bad-name
  - {id: s8, use: match@1, outputs: {out: silver.f}, seed: 1}  # error: missing-key # error: bad-seed
  - {use: query@1, inputs: {rows: silver.person}, outputs: {out: silver.g}}  # error: bad-sql # error: unknown-field
  - {use: local@1, outputs: {out: silver.h}}  # error: bad-seed # error: unknown-name
  - {use: broken@1, outputs: {out: silver.i}}
  - id: s9
    use: match@1
    inputs: {rows: silver.person}
    outputs: {out: silver.j}
    canonical: {out: {id: nothing}}  # error: unknown-name
    quality: [{name: a, rule: expression, expr: "id <> ''", on_fail: flag}]  # error: bad-rule
