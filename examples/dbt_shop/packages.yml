packages:
  - local: winze
