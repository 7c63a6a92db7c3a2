tests_version: 1
tests:
  both_shops_give_euros_and_utc:
    given:
      webshop__lines:
        - purchase: {number: W-1, placed: "2024-07-06T10:00:00Z"}
          position: 1
          item: {sku: " mug-blue", cents: 1250}
      market__receipts:
        - {Receipt No: M-1, line: 1, article: mug-blue, price: 12.50 EUR, sold: 06.07.2024 12:00}
    expect:
      order_line:
        - {order_id: W-1, sku: MUG-BLUE, unit_price: 12.50, ordered_at: 2024-07-06 10:00}
        - {order_id: M-1, sku: MUG-BLUE, unit_price: 12.50, ordered_at: 2024-07-06 10:00}

  a_line_in_both_shops_stops_the_run:
    given:
      webshop__lines: [{purchase: {number: W-1}, position: 1, item: {sku: mug}}]
      market__receipts: [{Receipt No: W-1, line: 1, article: mug}]
    stops_at: order_line_source_collision
