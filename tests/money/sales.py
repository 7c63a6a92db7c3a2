"""Sales in several currencies, their rates, and what Python makes of the two."""

from decimal import Decimal
from fractions import Fraction

RATE_COLUMNS = ["base", "quote", "rate", "since", "until"]
SALE_COLUMNS = ["id", "ccy", "day", "amount"]

CATALOG = """\
---
catalog_version: 1
vertical: retail
fx_rates: {relation: fx, from: base, to: quote, rate: rate, valid_from: since, valid_to: until}
"""
BUILT_RATES = """\
---
spec_version: 1
entities:
  fx:
    grain: one row per pair and start
    key: [base, quote, since]
    fields:
      base: {type: string}
      quote: {type: string}
      since: {type: date}
      until: {type: date}
      rate: {type: "decimal(18,10)"}
---
mapping_version: 1
source: bank
target: fx
key: {base: {from: $.base}, quote: {from: $.quote}, since: {from: $.since}}
fields: {until: {from: $.until}, rate: {from: $.rate}}
"""
PER_ROW = "from: $.amount, currency_in: {column: ccy}, transform: [{convert: [ccy, USD, day]}]"


def sales(amount=PER_ROW, keys="", type="decimal(12,2)", name="sale"):
    return f"""\
---
spec_version: 1
entities:
  {name}:
    grain: one row per sale
    key: [id]
    fields: {{id: {{type: int, determines: [ccy]}}, ccy: {{type: string}}, day: {{type: date}}, usd: {{type: "{type}"}}}}
    {keys}
---
mapping_version: 1
source: shop
target: {name}
key: {{id: {{from: $.id}}}}
fields: {{ccy: {{from: $.ccy}}, day: {{from: $.day}}, usd: {{{amount}}}}}
"""


def in_dollars(sold, rates):
    """By id, for the sales that can be converted. Days are compared as their ISO text."""
    converted = {}
    for id, currency, day, amount in sold:
        holding = [
            Fraction(rate or 0)
            for base, quote, rate, since, until in rates
            if (base, quote) == (currency, "USD") and day and since <= day < (until or "9999")
        ]
        if currency == "USD":
            holding = [1]
        if amount is None:
            converted[id] = None
        elif len(holding) == 1 and holding[0] > 0:
            cents = Fraction(amount) * holding[0] * 100
            whole = int(abs(cents) + Fraction(1, 2))
            converted[id] = Decimal(whole if cents > 0 else -whole) / 100
    return converted
