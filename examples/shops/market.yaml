# The market stall's till exports a spreadsheet, in local time.
mapping_version: 1
source: market__receipts
target: order_line
key:
  order_id: {from: "$['Receipt No']", transform: [trim]}
  line_no: {from: "$.line", transform: [to_int]}
fields:
  sku: {from: "$.article", transform: [trim, upper]}
  quantity: {from: "$.qty", transform: [to_int]}
  unit_price: {from: "$.price", transform: [{strip_suffix: " EUR"}, {to_decimal: [10, 2]}]}
  ordered_at: {from: "$.sold", transform: [{parse_ts: "%d.%m.%Y %H:%M"}, {to_utc: Europe/Berlin}]}
