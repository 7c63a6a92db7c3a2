"""Which of a metric's keys go together, and how its figures may be added up."""

from decimal import Decimal

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.literals import plain_number
from winze_engine.syntax.specs.metrics import Additivity, MetricSpec

# What each is called in a message. None of them can be put together from its groups' figures.
_NOT_ADDITIVE = {"avg": "average", "median": "median", "percentile": "percentile"}
_NOT_WITH_DERIVED = ("agg", "percentile", "expr", "ratio", "semi_additive", "cumulative", "filter")
_MOST_DECIMALS = 6


def agg_of(spec: MetricSpec) -> str | None:
    return "avg" if spec.agg == "average" else spec.agg


def implied_additivity(spec: MetricSpec) -> Additivity:
    if spec.ratio or spec.semi_additive:
        return "ratio" if spec.ratio else "semi_additive"
    if spec.agg == "count_distinct":
        return "distinct_count"
    return "non_additive" if spec.derived or agg_of(spec) in _NOT_ADDITIVE else "additive"


def check_shape(additivity: Additivity, spec: MetricSpec) -> None:
    def refuse(message: str, help: str) -> None:
        raise Invalid("wrong-additivity", message, help)

    if spec.derived:
        _check_derived(additivity, spec)
        return
    agg = agg_of(spec)
    if additivity == "ratio" and not spec.ratio:
        message = "a ratio without its components can only be averaged, which weighs all rows alike"
        refuse(message, "add `ratio: {numerator: <metric>, denominator: <metric>}`")
    if spec.ratio and additivity not in ("ratio", "non_additive"):
        refuse("ratios added up mean nothing", "write `additivity: ratio`")
    if spec.ratio and (agg or spec.expr or spec.semi_additive or spec.cumulative):
        refuse("a ratio is computed from its components alone", "keep only `ratio`")
    if not (spec.ratio or agg):
        raise Invalid(
            "missing-key", "nothing says how to compute this", "add `agg`, `ratio` or `derived`"
        )
    if (additivity == "semi_additive") != bool(spec.semi_additive):
        message = "a balance is summed over time unless it is declared semi-additive, with a rule"
        refuse(message, "write `additivity: semi_additive` and `semi_additive: {over, rule}`")
    if spec.semi_additive and agg != "sum":
        refuse("a semi-additive metric is a sum at each point in time", "write `agg: sum`")
    if spec.semi_additive and spec.cumulative:
        refuse("a running total of balances counts each once for every day", "keep one of the two")
    is_added = additivity in ("additive", "flow")
    if is_added and (noun := _NOT_ADDITIVE.get(agg or "")):
        message = f"the {noun} is not additive: the sum of two groups' {noun}s is nobody's {noun}"
        instead = ", or a ratio of a sum and a count" if agg == "avg" else ""
        refuse(message, f"write `additivity: non_additive`{instead}")
    if is_added and agg == "count_distinct":
        message = "a distinct count is not additive: what is in two groups would be counted twice"
        refuse(message, "write `additivity: distinct_count`")
    if additivity == "distinct_count" and agg != "count_distinct":
        refuse(f"`{agg}` counts repeated values again", "write `agg: count_distinct`")


def _check_derived(additivity: Additivity, spec: MetricSpec) -> None:
    if key := next((key for key in _NOT_WITH_DERIVED if getattr(spec, key)), None):
        message = f"a derived metric is computed from its inputs alone, so it cannot have `{key}`"
        raise Invalid("misplaced-key", message, "move it to an input, or remove it")
    if additivity not in ("non_additive", "ratio"):
        message = "a derived metric is computed anew for each group, and never added up"
        raise Invalid("wrong-additivity", message, "write `additivity: non_additive`")


def share_of(spec: MetricSpec) -> str | None:
    """The share of the values that lie below a median or a percentile."""
    if (spec.agg == "percentile") != (spec.percentile is not None):
        code = "missing-key" if spec.percentile is None else "misplaced-key"
        message = "`agg: percentile` and the key `percentile` go together"
        raise Invalid(code, message, "write both, as in `agg: percentile, percentile: 0.9`")
    if spec.percentile is None:
        return "0.5" if spec.agg == "median" else None
    share = plain_number(spec.percentile)
    if not (share and 0 <= Decimal(share) <= 1 and len(share) <= len("0.") + _MOST_DECIMALS):
        message = f"`{spec.percentile}` is not a share from 0 to 1, with at most 6 decimals"
        raise Invalid("bad-value", message, "write `0.9` for the 90th percentile")
    return share
