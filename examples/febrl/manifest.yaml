manifest_version: 1
ref: resolve_customers
version: 4
kind: python_model
determinism: pure
runtime_lock: splink 5, duckdb 1.5
entrypoint: steps.match:resolve
inputs:
  crm: {requires: [source_system, source_id, given_name, surname, born, street, suburb, postcode]}
  billing: {requires: [source_system, source_id, given_name, surname, born, street, suburb, postcode]}
outputs:
  customer:
    grain: one row per customer
    key: [canonical_id]
    produces:
      canonical_id: {type: string, required: true}
      confidence: {type: "decimal(4,3)", required: true}
      joined_on: {type: date}
  customer_xref:
    grain: one row per source row, whether or not it was matched
    key: [source_system, source_id]
    produces:
      source_system: {type: string, required: true}
      source_id: {type: string, required: true}
      canonical_id: {type: string}
      method: {type: string, required: true}
    references: {canonical_id: customer}
parameters:
  threshold: {type: decimal, default: 0.85, min: 0.5, max: 1}
