# What an order is, whichever system it comes from.
spec_version: 1
entities:
  order:
    grain: one row per order
    key: [order_id]
    quarantine: {retention: 30d}
    fields:
      order_id: {type: string, required: true}
      email: {type: string, classification: pii}
      country: {type: string}
      amount: {type: "decimal(10,2)"}
      ordered_on: {type: date}
