# The web shop exports JSON, with prices in cents and times in UTC.
mapping_version: 1
source: webshop__lines
target: order_line
key:
  order_id: {from: "$.purchase.number"}
  line_no: {from: "$.position", transform: [to_int]}
fields:
  sku: {from: "$.item.sku", transform: [trim, upper]}
  quantity: {from: "$.units", transform: [to_int]}
  unit_price: {from: "$.item.cents", transform: [to_int, {divide: 100}, {to_decimal: [10, 2]}]}
  ordered_at: {from: "$.purchase.placed", transform: [{parse_ts: ISO8601}], zone_in: UTC}
  engraving: {from: "$.item.engraving"}
