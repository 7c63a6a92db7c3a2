"""A derived metric's formula, and the inputs that it names."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from winze_engine.diagnostics import Invalid, Place
from winze_engine.model.expressions.expressions import Expression, parse_expression
from winze_engine.model.expressions.functions import COMPARISONS
from winze_engine.model.metrics.periods import LookBack, offset_of
from winze_engine.model.resolving import Findings
from winze_engine.model.values.chains import INFERRED_NUMBER
from winze_engine.model.values.types import BOOL
from winze_engine.syntax.specs.metrics import DerivedSpec

_FUNCTIONS = ("abs", "ceil", "coalesce", "floor", "greatest", "least", "nullif", "round", "sign")
_OPERATIONS = {
    *("column", "constant", "null", "+", "-", "*", "/", "negative", "case", "case of"),
    *(*COMPARISONS, "between", "in", "is null", "and", "or", "not"),
    *_FUNCTIONS,
}


class Input(Struct, frozen=True):
    metric: str
    offset: LookBack | None = None


def read_inputs(
    spec: DerivedSpec, place: Callable[..., Place], found: Findings
) -> dict[str, Input]:
    inputs = {}
    for alias, given in sorted(spec.inputs.items()):
        at = place("inputs", alias, "offset")
        offset = found.attempt(at, offset_of, given.offset) if given.offset else None
        inputs[alias] = Input(given.metric, offset)
    return inputs


def read_formula(text: str, aliases: Sequence[str]) -> Expression:
    formula = parse_expression(text, dict.fromkeys(aliases, INFERRED_NUMBER))
    for node in formula.tree.walk():
        if node.op not in _OPERATIONS:
            help = f"use arithmetic, CASE and {', '.join(_FUNCTIONS).upper()}"
            raise Invalid("bad-sql", f"a formula of metrics cannot hold `{node.op.upper()}`", help)
        is_condition = node.type == BOOL and node is not formula.tree
        if node.type and not (node.type.is_number or is_condition):
            message = f"a metric is a number, and this has {node.type}"
            raise Invalid("type-mismatch", message, "compute a number")
    if not formula.columns:
        raise Invalid("bad-sql", "the formula reads no input", "name one of the `inputs` in it")
    return formula
