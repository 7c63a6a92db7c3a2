sources_version: 1
sources:
  shop_orders:
    schema: shopify
    table: order
    loader: fivetran
    columns: {name: text, total_price: "decimal(12,2)", updated_at: timestamptz}
  eu_orders: {schema: airbyte_eu, table: orders, loader: airbyte}
  app_orders: {source: [app, orders], loader: dlt, deleted_when: $.is_deleted}
  payments: {ref: stg_payments}
