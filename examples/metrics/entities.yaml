spec_version: 1
entities:
  sale:
    grain: one row per sale
    key: [id]
    fields:
      id: {type: int}
      sold_at: {type: timestamp}
      channel: {type: string}
      currency: {type: string}
      paid: {type: "decimal(12,2)"}
      paid_usd: {type: "decimal(12,2)"}
  ad_day:
    grain: one row per channel and day
    key: [channel, day]
    fields:
      channel: {type: string}
      day: {type: date}
      cost: {type: "decimal(12,2)"}
  rate:
    grain: one row per currency and period
    key: [currency, since]
    fields:
      currency: {type: string}
      base: {type: string}
      value: {type: "decimal(12,6)"}
      since: {type: date}
      until: {type: date}
---
catalog_version: 1
vertical: retail
fx_rates: {relation: rate, from: currency, to: base, rate: value, valid_from: since, valid_to: until}
---
mapping_version: 1
source: sales
target: sale
key: {id: {from: $.id}}
fields:
  sold_at: {from: $.sold_at, zone_in: UTC}
  channel: {from: $.channel}
  currency: {from: $.currency}
  paid: {from: $.paid, currency_in: {column: currency}}
  paid_usd:
    from: $.paid
    currency_in: {column: currency}
    transform: [{to_decimal: [12, 2]}, {convert: [currency, USD, sold_at]}]
---
mapping_version: 1
source: ad_days
target: ad_day
key: {channel: {from: $.channel}, day: {from: $.day}}
fields: {cost: {from: $.cost, currency_in: USD}}
---
mapping_version: 1
source: rates
target: rate
key: {currency: {from: $.currency}, since: {from: $.since}}
fields: {base: {value: USD}, value: {from: $.usd}, until: {from: $.until}}
