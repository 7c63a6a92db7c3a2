mapping_version: 1
source: desk__bookings
target: booking
freshness: {warn_after: 12h, error_after: 2d}
key:
  booking_id: {from: $.ref}
fields:
  changed_at: {from: $.updated, transform: [{parse_ts: ISO8601}], zone_in: UTC}
  status:
    from: $.state
    transform: [{enum_map: [ok, confirmed, cxl, cancelled]}]
    quality: [{rule: in_enum, on_fail: quarantine}]
  nights:
    from: $.nights
    transform: [to_int]
    quality: [{rule: range, min: 1, on_fail: quarantine}]
  rate: {recipe: from_stay, from: {stay_price: $.amount, nights: $.nights}}
