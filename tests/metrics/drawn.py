"""A model with every kind of metric, and data and questions that are drawn from a seed."""

import random
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

ZONE = "America/Los_Angeles"

MODEL = {
    "winze.yaml": "week_start: sunday\n",
    "entities.yaml": """
        spec_version: 1
        entities:
          sale:
            grain: one row per sale
            key: [id]
            fields:
              id: {type: int}
              sold_at: {type: timestamp}
              channel: {type: string}
              customer: {type: string}
              amount: {type: "decimal(10,2)"}
              units: {type: int}
          ad_day:
            grain: one row per campaign and day
            key: [campaign, day]
            fields:
              campaign: {type: string}
              day: {type: date}
              channel: {type: string}
              cost: {type: "decimal(10,2)"}
          stock:
            grain: one row per shelf and day
            key: [shelf, day]
            fields:
              shelf: {type: string}
              day: {type: date}
              channel: {type: string}
              level: {type: int}
        ---
        mapping_version: 1
        source: sales
        target: sale
        key: {id: {from: $.id}}
        fields:
          sold_at: {from: $.sold_at, zone_in: UTC}
          channel: {from: $.channel}
          customer: {from: $.customer}
          amount: {from: $.amount}
          units: {from: $.units}
        ---
        mapping_version: 1
        source: ad_days
        target: ad_day
        key: {campaign: {from: $.campaign}, day: {from: $.day}}
        fields: {channel: {from: $.channel}, cost: {from: $.cost}}
        ---
        mapping_version: 1
        source: stocks
        target: stock
        key: {shelf: {from: $.shelf}, day: {from: $.day}}
        fields: {channel: {from: $.channel}, level: {from: $.level}}
        """,
    "metrics.yaml": """
        metrics_version: 1
        metrics:
          revenue: {grain: sale, agg: sum, expr: amount}
          orders: {grain: sale, agg: count}
          buyers: {grain: sale, agg: count_distinct, expr: customer}
          mean_sale: {grain: sale, agg: avg, expr: amount}
          least_sale: {grain: sale, agg: min, expr: amount}
          most_units: {grain: sale, agg: max, expr: units}
          median_sale: {grain: sale, agg: median, expr: amount}
          p90_units: {grain: sale, agg: percentile, percentile: 0.9, expr: units}
          bulk_revenue:
            {grain: sale, agg: sum, expr: amount, filter: [{dimension: units, op: gt, values: [3]}]}
          spend: {grain: ad_day, agg: sum, expr: cost, additivity: flow}
          per_order: {ratio: {numerator: revenue, denominator: orders}}
          roas: {ratio: {numerator: revenue, denominator: spend, includes_zero_denominator: true}}

          revenue_7d: {grain: sale, agg: sum, expr: amount, cumulative: {window: 7 days}}
          revenue_mtd: {grain: sale, agg: sum, expr: amount, cumulative: {grain_to_date: month}}
          orders_wtd: {grain: sale, agg: count, cumulative: {grain_to_date: week, period_agg: first}}
          buyers_1m: {grain: sale, agg: count_distinct, expr: customer, cumulative: {window: 1 month}}
          median_2w: {grain: sale, agg: median, expr: amount, cumulative: {window: 2 weeks}}
          mean_of_7d:
            {grain: sale, agg: sum, expr: amount, cumulative: {window: 7 days, period_agg: average}}

          on_hand: &balance
            grain: stock
            agg: sum
            expr: level
            semi_additive: {over: day, rule: last, missing: zero}
          carried: {<<: *balance, semi_additive: {over: day, rule: last, missing: carry}}
          opening: {<<: *balance, semi_additive: {over: day, rule: first, missing: carry}}
          mean_stock: {<<: *balance, semi_additive: {over: day, rule: avg, missing: carry}}
          least_stock: {<<: *balance, semi_additive: {over: day, rule: min, missing: zero}}
          most_stock: {<<: *balance, semi_additive: {over: day, rule: max, missing: zero}}

          profit:
            derived:
              expr: COALESCE(sold, 0) - COALESCE(spent, 0)
              inputs: {sold: {metric: revenue}, spent: {metric: spend}}
          bulk_share:
            derived:
              expr: ROUND(100 * bulk / whole, 1)
              inputs: {bulk: {metric: bulk_revenue}, whole: {metric: revenue}}
          revenue_last_year:
            derived: {expr: then_, inputs: {then_: {metric: revenue, offset: {window: 1 year}}}}
          monthly_growth:
            derived:
              expr: (now_ - then_) / then_
              inputs: {now_: {metric: revenue}, then_: {metric: revenue, offset: {window: 1 month}}}
          weekly_buyers_change:
            derived:
              expr: now_ - then_
              inputs: {now_: {metric: buyers}, then_: {metric: buyers, offset: {window: 1 week}}}
          since_month_start:
            derived:
              expr: now_ - then_
              inputs: {now_: {metric: revenue_7d}, then_: {metric: revenue_7d, offset: {to_grain: month}}}
          orders_at_year_start:
            derived: {expr: then_, inputs: {then_: {metric: orders, offset: {to_grain: year}}}}
          growth_a_quarter_ago:
            derived: {expr: then_, inputs: {then_: {metric: monthly_growth, offset: {window: 1 quarter}}}}
          stock_change:
            derived:
              expr: now_ - then_
              inputs: {now_: {metric: carried}, then_: {metric: carried, offset: {window: 1 month}}}
        ---
        marts_version: 1
        marts:
          sales:
            base: sale
            grain: sale
            measures:
              [revenue, orders, buyers, mean_sale, least_sale, most_units, median_sale, p90_units,
               bulk_revenue, revenue_7d, revenue_mtd, orders_wtd, buyers_1m, median_2w, mean_of_7d]
            flatten: [{date: sold_at, role: sold, zone: America/Los_Angeles}]
          ads: {base: ad_day, grain: ad_day, measures: [spend], flatten: [{date: day, role: ran}]}
          stocks:
            base: stock
            grain: stock
            measures: [on_hand, carried, opening, mean_stock, least_stock, most_stock]
            flatten: [{date: day, role: counted}]
        rollups:
          monthly_sales:
            of: sales
            keep: [sold_month, channel]
            measures: [revenue, orders, least_sale, most_units, bulk_revenue, per_order]
        """,
}

# Each source's columns, as the rows below have them.
COLUMNS = {
    "sales": ("id", "sold_at", "channel", "customer", "amount", "units"),
    "ad_days": ("campaign", "day", "channel", "cost"),
    "stocks": ("shelf", "day", "channel", "level"),
}
CHANNELS = ("web", "shop", "Mail", None)
UNITS = ("day", "week", "month", "quarter", "year")
PLAIN = (
    *("revenue", "orders", "buyers", "mean_sale", "least_sale", "most_units", "median_sale"),
    *("p90_units", "bulk_revenue", "spend", "per_order", "roas", "profit", "bulk_share"),
)
CUMULATIVE = ("revenue_7d", "revenue_mtd", "orders_wtd", "buyers_1m", "median_2w", "mean_of_7d")
BALANCES = ("on_hand", "carried", "opening", "mean_stock", "least_stock", "most_stock")
# Each with the periods by which it can be asked.
LOOKING_BACK = {
    "revenue_last_year": ("day", "month", "quarter", "year"),
    "monthly_growth": ("day", "month"),
    "weekly_buyers_change": ("day", "week"),
    "since_month_start": ("day", "month"),
    "orders_at_year_start": ("day", "month", "quarter", "year"),
    "growth_a_quarter_ago": ("day", "month"),
    "stock_change": ("day", "month"),
}
METRICS = (*PLAIN, *CUMULATIVE, *BALANCES, *LOOKING_BACK)
# Around a leap day and the same day a year before, both changes of the clocks, and a year's end.
_BUSY_DAYS = [
    date(*day)
    for day in (
        *((2023, 1, 1), (2023, 1, 31), (2023, 2, 28), (2023, 3, 12), (2023, 3, 31), (2023, 11, 5)),
        *(
            (2023, 12, 31),
            (2024, 1, 31),
            (2024, 2, 29),
            (2024, 3, 10),
            (2024, 3, 31),
            (2024, 4, 30),
        ),
    )
]


def _a_day(draw):
    return draw.choice(_BUSY_DAYS) + timedelta(days=draw.choice((-7, -2, -1, 0, 0, 0, 1, 1, 2)))


def _or_null(draw, value):
    return None if draw.random() < 0.08 else value


def rows_from(seed):
    """By source, each row a dict."""
    draw = random.Random(seed)

    def money():
        return _or_null(draw, Decimal(draw.randrange(-500, 20_000)) / 100)

    def moment():
        # Midnight in Los Angeles is at 7 or 8.
        hour = draw.choice((0, 6, 7, 7, 8, 9, 10, 23))
        return datetime.combine(_a_day(draw), datetime.min.time()) + timedelta(
            hours=hour, minutes=30
        )

    def snapshots(names, count):
        return sorted({(draw.choice(names), _a_day(draw)) for _ in range(count)})

    rows = {
        "sales": [
            (
                id,
                _or_null(draw, moment()),
                draw.choice(CHANNELS),
                _or_null(draw, draw.choice("abcdefg")),
                money(),
                draw.randrange(1, 9),
            )
            for id in range(160)
        ],
        "ad_days": [
            (*key, draw.choice((*CHANNELS, "radio")), money()) for key in snapshots("xyz", 50)
        ],
        "stocks": [
            (*key, draw.choice(CHANNELS), draw.randrange(-5, 99)) for key in snapshots("pqrs", 60)
        ],
    }
    return {
        source: [dict(zip(COLUMNS[source], row, strict=True)) for row in given]
        for source, given in rows.items()
    }


@dataclass(frozen=True)
class Question:
    metrics: tuple
    unit: str | None = None
    by_channel: bool = False
    # The channels and the days that are asked for. None is all.
    channels: tuple | None = None
    days: tuple | None = None

    @property
    def by(self):
        by = [f"metric_time_{self.unit}"] if self.unit else []
        return [*by, "channel"] if self.by_channel else by

    @property
    def where(self):
        conditions = []
        if self.channels:
            conditions.append(f"channel IN ({', '.join(map(repr, self.channels))})")
        if self.days:
            conditions.append("metric_time_day BETWEEN '{}' AND '{}'".format(*self.days))
        return " AND ".join(conditions) or None


def questions_from(seed, metrics=METRICS, together=3):
    """Each of the metrics is asked once, beside others that can be asked the same."""
    draw = random.Random(seed)
    for name in metrics:
        unit = draw.choice(LOOKING_BACK.get(name, (*UNITS, None)))
        others = [other for other in metrics if unit in LOOKING_BACK.get(other, [unit])]
        yield Question(
            tuple(
                dict.fromkeys(
                    [name, *draw.sample(others, draw.randrange(min(together, len(others))))]
                )
            ),
            unit,
            draw.random() < 0.5,
            draw.choice((None, None, ("web",), ("shop", "Mail"))),
            draw.choice((None, tuple(sorted((_a_day(draw), _a_day(draw)))))),
        )
