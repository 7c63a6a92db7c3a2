spec_version: 1
entities:
  order_line:
    grain: one row per line of an order, from either shop
    key: [order_id, line_no]
    owner: commerce
    fields:
      order_id: {type: string, required: true}
      line_no: {type: int, required: true}
      sku: {type: string, required: true, assert: {not_null: true}}
      quantity: {type: int, assert: {min: 1}}
      unit_price: {type: "decimal(10,2)", description: "In euros, before tax."}
      ordered_at: {type: timestamp}
      engraving: {type: string, description: Only the web shop offers one.}
