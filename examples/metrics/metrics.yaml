metrics_version: 1
metrics:
  revenue: {grain: sale, agg: sum, expr: paid_usd}
  takings: {grain: sale, agg: sum, expr: paid}
  typical_sale: {grain: sale, agg: median, expr: paid_usd}
  revenue_ytd: {grain: sale, agg: sum, expr: paid_usd, cumulative: {grain_to_date: year}}
  spend: {grain: ad_day, agg: sum, expr: cost, additivity: flow}
  growth:
    derived:
      expr: ROUND(100 * (latest - earlier) / earlier, 1)
      inputs:
        latest: {metric: revenue}
        earlier: {metric: revenue, offset: {window: 1 month}}
---
marts_version: 1
marts:
  sales:
    base: sale
    grain: sale
    measures: [revenue, takings, typical_sale, revenue_ytd]
    flatten: [{date: sold_at, role: sold}]
  ads:
    base: ad_day
    grain: ad_day
    measures: [spend]
    flatten: [{date: day, role: ran}]
rollups:
  monthly_sales: {of: sales, keep: [sold_month, channel], measures: [revenue]}
