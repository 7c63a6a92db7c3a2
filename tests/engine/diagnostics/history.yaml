sources_version: 1
sources:
  crm: {renamed_from: old_crm, loaded_at: $.at, row_id: $.n, deleted_when: $.gone, arrival_lag: 3d}
  twin: {renamed_from: OLD_CRM}  # error: bad-rename
  same: {renamed_from: Same}  # error: bad-rename
  of_declared: {renamed_from: twin}  # error: bad-rename
  of_read: {renamed_from: visits}  # error: bad-rename
  dotted: {renamed_from: a.b}  # error: bad-name
  timeless: {row_id: $.n, arrival_lag: 1d}  # error: missing-key
  whole: {loader: dlt, deleted_when: absent, arrival_lag: 1d}  # error: misplaced-key
  vague: {loader: dlt, arrival_lag: soon}  # error: bad-value
  inside: {schema: Winze_Archive}  # error: name-clash
  typed: {columns: {id: text, a: text, n: int}}
  versions: {entity: member, loaded_at: $.valid_from}
---
spec_version: 1
entities:
  member:
    grain: g
    key: [id]
    scd: type2
    fields: {id: {type: string}, tier: {type: string}, since: {type: date}}
    erase:
      - id = '42' AND _source = 'crm' AND _ingested_at < TIMESTAMP '2024-01-01 00:00:00'
      - id IS NULL
      - tier = 'gold'  # error: bad-value
      - 1 = 1  # error: bad-value
      - id  # error: type-mismatch
      - idd = '1'  # error: unknown-column
    quarantine:
      retention: 1d
      redact:
        - $.at  # error: redacted-path-read
        - $.N  # error: redacted-path-read
        - $.gone  # error: redacted-path-read
        - $.band  # error: redacted-path-read
  dated:
    grain: g
    key: [id]
    scd: type2
    fields: {id: {type: string}, Valid_To: {type: date}}  # error: reserved-name
  visit:
    grain: g
    key: [id]
    schema: winze_archive  # error: name-clash
    erase: [id = '1']  # error: misplaced-key
    opening_keys_match: true  # error: misplaced-key
    fields: {id: {type: string}, member_id: {type: string}, valid_from: {type: date}}
  item: {grain: g, key: [id], fields: {id: {type: string}, a: {type: string}, b: {type: string}, c: {type: string}, d: {type: string}, e: {type: string}}}
relationships:
  - {name: by, from: visit, to: member, via: {member_id: id}, cardinality: many_to_one}
  - {name: of, from: visit, to: item, via: {id: id}, cardinality: many_to_one}
---
mapping_version: 1
source: crm
target: member
key: {id: {from: [$.id, $.no]}}
fields: {tier: {from: [$.tier, $.band]}, since: {from: $.doc.since}}
older_rows_lack:
  - $.tier
  - $.doc
  - $.gone
  - $.at
  - $.no  # error: bad-key
  - $.doc.since  # error: bad-path
  - $.teir  # error: unknown-column
---
mapping_version: 1
source: visits
target: visit
key: {id: {from: $.id}}
---
mapping_version: 1
source: typed
target: item
key: {id: {from: [$.id, $.no_longer_there]}}
fields:
  a: {from: [$.was, $.a]}  # error: unknown-column
  b: {from: []}  # error: missing-key
  c: {from: [$.a, $.a]}  # error: bad-path
  d: {from: [$.a, b]}  # error: bad-path
  e: {from: [$.a, $.n.inner]}  # error: type-mismatch
---
marts_version: 1
marts:
  dated: {base: visit, grain: visit, flatten: [{via: by, prefix: m_, as_of: valid_from}]}
  monthly: {base: visit, grain: visit, flatten: [{date: valid_from, role: came}, {via: by, prefix: m_, as_of: came_month}]}
  today: {base: visit, grain: visit, flatten: [{via: by, prefix: m_, reading: current}]}
  neither: {base: visit, grain: visit, flatten: [{via: by, prefix: m_}]}  # error: fan-out
  both: {base: visit, grain: visit, flatten: [{via: by, prefix: m_, as_of: valid_from, reading: current}]}  # error: misplaced-key
  text: {base: visit, grain: visit, flatten: [{via: by, prefix: m_, as_of: id}]}  # error: type-mismatch
  its_own: {base: visit, grain: visit, flatten: [{via: by, prefix: m_, as_of: m_since}]}  # error: unknown-field
  plain: {base: visit, grain: visit, flatten: [{via: of, prefix: i_, as_of: valid_from}]}  # error: misplaced-key
  plain_now: {base: visit, grain: visit, flatten: [{via: of, prefix: i_, reading: current}]}  # error: misplaced-key
  role: {base: visit, grain: visit, flatten: [{date: valid_from, role: came, reading: current}]}  # error: misplaced-key
  members: {base: member, grain: member, reading: current}
  every_version: {base: member, grain: member}  # error: fan-out
  visits: {base: visit, grain: visit, reading: current}  # error: misplaced-key
  inside: {base: visit, grain: visit, schema: winze_archive}  # error: name-clash
