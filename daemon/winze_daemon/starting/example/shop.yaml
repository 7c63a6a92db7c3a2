# How the shop spells an order. Another mapping with this target would merge in another shop.
mapping_version: 1
source: shop__orders
target: order
key:
  order_id: {from: "$['Order No']"}
fields:
  email: {from: "$.Email", transform: [trim, lower]}
  country: {from: "$.Country", transform: [upper]}
  amount:
    from: "$.Total"
    transform: [{to_decimal: [10, 2]}]
    quality: [{rule: range, min: 0, on_fail: quarantine}]
  ordered_on: {from: "$.Date", transform: [{parse_date: "%d.%m.%Y"}]}
