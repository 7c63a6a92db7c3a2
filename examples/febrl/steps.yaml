steps_version: 1
steps:
  - use: resolve_customers@4
    inputs: {crm: silver.customer_crm, billing: silver.customer_billing}
    outputs: {customer: silver.customer, customer_xref: silver.customer_xref}
    parameters: {threshold: 0.9}
    canonical:
      customer: {canonical_id: customer_ref}
    quality:
      - {name: confidence_is_high, rule: expression, expr: confidence >= 0.8, on_fail: fail}
    applies_to: {confidence_is_high: customer}
