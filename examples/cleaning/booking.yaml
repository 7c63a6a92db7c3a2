spec_version: 1
entities:
  booking:
    grain: one row per booking, as it was last changed
    key: [booking_id]
    materialization: incremental_by_key
    fields:
      booking_id: {type: string, required: true}
      changed_at: {type: timestamp, required: true}
      status: {type: string}
      nights: {type: int}
      rate: {type: "decimal(8,2)", canonical: nightly_rate}
    dedupe: {keep: latest_by, field: changed_at, tie_break: [_load_id]}
    quarantine: {retention: 90d, redact: [$.card]}
    quality:
      - {rule: expression, name: stay_is_short, expr: nights <= 28, on_fail: flag}
