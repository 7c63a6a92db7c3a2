manifest_version: 1
ref: resolve_customers
version: 4
kind: python_model
determinism: pure
runtime_lock: pandas 2
entrypoint: steps.match:resolve
inputs:
  crm: {requires: [source_system, source_id, email, name, joined_on]}
  billing: {requires: [source_system, source_id, email, name, joined_on]}
outputs:
  customer:
    grain: one row per customer
    key: [canonical_id]
    produces:
      # Or they would be as private as the inputs, and Cube would hide them.
      canonical_id: {type: string, required: true, classification: internal}
      confidence: {type: "decimal(4,3)", required: true, classification: internal}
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
