# What ../ads.yaml does, as dbt models and tests. A test of winze's compares their totals.
name: ads_by_hand
version: "1.0.0"
config-version: 2
profile: winze
