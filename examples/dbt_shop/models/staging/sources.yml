version: 2
sources:
  - name: app
    tables: [{name: orders}]
  - name: billing
    tables: [{name: payments}]
  - name: shopify
    tables: [{name: order}]
  - name: airbyte_eu
    tables: [{name: orders}]
