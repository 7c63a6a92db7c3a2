metrics_version: 1
metrics:
  revenue: {grain: order, agg: sum, expr: total}
---
marts_version: 1
marts:
  orders:
    base: order
    grain: order
    measures: [revenue]
    flatten: [{date: placed_on, role: placed}]
---
exposures_version: 1
exposures:
  weekly_sales: {kind: dashboard, owner: finance, depends_on: {metrics: [revenue]}}
