zone: America/Los_Angeles
