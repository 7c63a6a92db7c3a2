spec_version: 1
entities:
  ad_day:
    grain: one row per campaign and day, on one platform
    key: [platform, campaign, day]
    fields:
      platform: {type: string}
      campaign: {type: string}
      day: {type: date}
      reported_at: {type: timestamp}
      clicks: {type: int, assert: {min: 0}}
      spend: {type: "decimal(12,2)", assert: {min: 0, not_null: true}}
    dedupe: {keep: latest_by, field: reported_at}
---
# It reports a day again whenever it corrects it, and counts money in millionths.
mapping_version: 1
source: search__report
target: ad_day
where: $.status <> 'DRAFT'
key: {platform: {value: search}, campaign: {from: $.campaign_id}, day: {from: $.date}}
fields:
  reported_at: {from: $.exported_at}
  clicks: {from: $.clicks}
  spend: {expr: $.cost_micros / 1000000, currency_in: EUR}
---
# One document for each campaign, with all its days. A later one may drop a day.
mapping_version: 1
source: social__insights
target: ad_day
each: {day: $.days}
per: [campaign]
key: {platform: {value: social}, campaign: {from: $.campaign.id}, day: {from: $day.date}}
fields:
  reported_at: {from: $.fetched, transform: [{parse_ts: epoch_seconds}]}
  clicks: {expr: $day.link_clicks + $day.other_clicks}
  spend: {from: $day.spend, currency_in: EUR}
---
# A German spreadsheet with a row of totals, which names its campaigns by site and slot.
mapping_version: 1
source: banner__sheet
target: ad_day
where: $.Seite <> 'Summe'
key:
  platform: {value: banner}
  campaign: {hash: [$.Seite, $.Platz]}
  day: {from: $.Tag, transform: [{parse_date: excel}]}
fields:
  reported_at: {from: $.Stand, transform: [{parse_ts: excel}], zone_in: Europe/Berlin}
  clicks: {from: $.Klicks, transform: [{parse_number: "1.234,56"}]}
  spend: {from: $.Kosten, transform: [{parse_number: "1.234,56"}], currency_in: EUR}
