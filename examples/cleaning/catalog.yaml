catalog_version: 1
vertical: hospitality
canonical_fields:
  nightly_rate:
    entity: booking
    type: decimal(8,2)
    description: The price of one night, in euros.
    unit: currency
    currency: EUR
    recipes:
      - id: from_stay
        requires: [stay_price, nights]
        types: {stay_price: "decimal(10,2)", nights: int}
        expr: stay_price / nights
