libraries:
  common: ../common
