catalog_version: 1
vertical: subscriptions
canonical_fields:
  customer_ref: {entity: customer, type: string, description: "One customer, across all systems."}
metric_templates:
  customer_count: {requires: [customer_ref], agg: count, additivity: additive}
date_dimension: {start_year: 2023, end_year: 2025}
---
metrics_version: 1
metrics:
  customer_count: {template: customer_count}
---
marts_version: 1
marts:
  customers:
    base: customer
    grain: customer
    measures: [customer_count]
    flatten: [{date: joined_on, role: joined}]
---
exposures_version: 1
exposures:
  growth: {kind: dashboard, owner: growth team, depends_on: {metrics: [customer_count]}}
