mapping_version: 1
source: portal__bookings
target: booking
freshness: {warn_after: 12h, error_after: 2d}
key:
  booking_id: {from: $.id}
fields:
  changed_at: {from: $.modified, transform: [{parse_ts: ISO8601}], zone_in: UTC}
  status:
    from: $.status
    transform: [{enum_map: [BOOKED, confirmed, VOID, cancelled]}]
    quality: [{rule: in_enum, on_fail: quarantine}]
  nights:
    from: $.length
    transform: [to_int]
    quality: [{rule: range, min: 1, on_fail: quarantine}]
  rate: {recipe: from_stay, from: {stay_price: $.total, nights: $.length}}
