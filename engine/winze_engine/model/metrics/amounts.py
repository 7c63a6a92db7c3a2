"""The currency of a metric's figure."""

from winze_engine.model.metrics.measures import SimpleMeasure


def open_currency_columns(measure: SimpleMeasure) -> list[str]:
    """Those that a question must group by or hold to one value, so as not to mix currencies."""
    currency = measure.metric.currency
    held = {c.column for c in measure.conditions if c.op in ("eq", "in") and len(c.values) == 1}
    return [column for column in currency.columns if column not in held] if currency else []
