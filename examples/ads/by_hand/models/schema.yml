version: 2
sources:
  - name: bronze
    tables: [{name: search__report}, {name: social__insights}, {name: banner__sheet}]
models:
  - name: ad_day
    columns:
      - {name: campaign, data_tests: [not_null]}
      - {name: day, data_tests: [not_null]}
      - {name: spend, data_tests: [not_null]}
