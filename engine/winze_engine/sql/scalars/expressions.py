"""A user's expression as SQL, and a chain, in which one may be a link.

A failure counts only on the path that is evaluated: an untaken branch of CASE, a later argument
of COALESCE, and the right of a settled AND or OR cannot fail.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from winze_engine.model.expressions.expressions import Expression
from winze_engine.model.expressions.functions import COMPARISONS
from winze_engine.model.values.chains import Call, Chain, MacroStep
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.types import DATE, INT, STRING, TIMESTAMP, VARIANT, Type
from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.scalars import functions, numbers
from winze_engine.sql.scalars.chains import (
    Operand,
    Scalar,
    as_type,
    cast,
    transform,
    without_offset,
)
from winze_engine.sql.scalars.numbers import Exact, Number
from winze_engine.sql.scalars.routes import Route
from winze_engine.sql.scalars.scope import Scope, Value, any_of, first_true

# A longer part gets a name. What repeats a part then adds a bounded length, however deep it is.
_LONGEST_PART = 1000


def render_expression(
    expression: Expression, dialect: Dialect, column_sql: Mapping[str, str]
) -> Value:
    scope = Scope(dialect)
    sql = lower_expression(scope, expression.tree, column_sql, expression.type or STRING)
    return Value(sql, any_of(scope.failures))


def lower_expression(
    scope: Scope, tree: Node, column_sql: Mapping[str, str], type: Type, zone: str | None = None
) -> str:
    """With a `zone`, every time in it is a wall clock there, and the result is moved to UTC."""
    lowering = _Lowering(scope, column_sql, has_wall_clocks=zone is not None)
    value = lowering.value(tree)
    if type == TIMESTAMP or tree.type == STRING:
        value = lowering.cast(value, type)
    if zone:
        value = transform(scope, Scalar(_sql(value), TIMESTAMP), Call("to_utc", (zone,)))
    return as_type(scope, value, type)


def lower_chain(scope: Scope, chain: Chain, value: Operand) -> str:
    """An expression of exactly the chain's type."""
    for call in chain.calls:
        value = lower_call(scope, value, call)
    return as_type(scope, value, chain.type)


def lower_call(scope: Scope, value: Operand, call: Call) -> Operand:
    value = _short(scope, value)
    return _step(scope, value, call.step) if call.step else transform(scope, value, call)


def _step(scope: Scope, value: Operand, step: MacroStep) -> Operand:
    argument = scope.bind("value", as_type(scope, value, step.accepts))
    columns = {node.text: argument for node in step.tree.walk() if node.op == "column"}
    sql = lower_expression(scope, step.tree, columns, step.gives, step.zone)
    return _held(scope, sql, step.gives)


class _Lowering:
    def __init__(self, scope: Scope, column_sql: Mapping[str, str], has_wall_clocks: bool) -> None:
        self.scope, self.dialect, self.column_sql = scope, scope.dialect, column_sql
        self.has_wall_clocks = has_wall_clocks

    def cast(self, value: Operand, type: Type) -> Operand:
        value = cast(self.scope, value, type)
        return without_offset(self.scope, value) if self.has_wall_clocks else value

    def value(self, node: Node) -> Operand:
        return _short(self.scope, self.operation(node))

    def operation(self, node: Node) -> Operand:
        scope, type = self.scope, node.type or STRING
        match node.op:
            case "column":
                return _held(scope, self.column_sql[node.text], type)
            case "null":
                return _operand(
                    self.dialect.cast("NULL", STRING if type == VARIANT else type), type
                )
            case "constant" if type.is_number:
                return numbers.constant(scope, node.text)
            case "constant":
                return Scalar(self.dialect.literal(node.text, type), type)
            case "cast" if type == STRING:
                return Scalar(functions.written(scope, self.value(node.args[0]), node.args[0]))
            case "cast":
                return self.cast(self.value(node.args[0]), type)
            case "case":
                return self.case(node.args, type, _sql)
            case "case of":
                equals = partial(self.equals, self.value(node.args[0]))
                return self.case(node.args[1:], type, equals)
            case "between":
                return Scalar(self.between(*node.args), type)
            case "coalesce":
                return self.coalesce(node.args, type)
            case "and" | "or":
                return Scalar(self.connected(node.op.upper(), node.args), type)
            case "+" | "-" if node.args[0].type in (DATE, TIMESTAMP):
                return self.calendar(node, type)
        args = [self.value(arg) for arg in node.args]
        match node.op:
            case op if op in COMPARISONS:
                return Scalar(self.compare(args[0], op, args[1]), type)
            case "in":
                return Scalar(self.among(args[0], args[1:]), type)
            case "is null":
                return Scalar(_is_null(args[0]), type)
            case "is distinct from":
                left, right = map(self.bound, args)
                one_missing = f"({_is_present(left)}) <> ({_is_present(right)})"
                return Scalar(f"COALESCE({self.compare(left, '<>', right)}, {one_missing})", type)
            case "nullif":
                return self.nullif(args[0], args[1], type)
            case "greatest" | "least":
                return self.extreme(node.op.upper(), args, type)
        return functions.call(scope, node, args)

    def connected(self, connective: str, nodes: Sequence[Node]) -> str:
        route, terms = Route(self.scope), []
        for node in nodes:
            with route.step():
                terms.append(_sql(self.value(node)))
            route.ends_if(terms[-1] if connective == "OR" else f"NOT {terms[-1]}")
        route.record()
        return f"({f' {connective} '.join(terms)})"

    def between(self, subject: Node, low: Node, high: Node) -> str:
        value, route = self.value(subject), Route(self.scope)
        above = self.compare(value, ">=", self.value(low))
        route.ends_if(f"NOT {above}")
        with route.step():
            below = self.compare(value, "<=", self.value(high))
        route.record()
        return f"({above} AND {below})"

    def case(self, nodes: Sequence[Node], type: Type, test: Callable[[Operand], str]) -> Operand:
        route, conditions, results = Route(self.scope), [], []
        for when, then in zip(nodes[:-1:2], nodes[1::2], strict=True):
            with route.step():
                conditions.append(test(self.value(when)))
            with route.branch(conditions[-1]):
                results.append(self.value(then))
        with route.step():
            results.append(self.value(nodes[-1]))
        route.record()
        return self.choose(conditions, results, type)

    def coalesce(self, nodes: Sequence[Node], type: Type) -> Operand:
        route, values = Route(self.scope), []
        for node in nodes:
            with route.step():
                values.append(self.value(node))
            route.ends_if(_is_present(values[-1]))
        route.record()
        if type.is_number:
            return numbers.coalesce(self.scope, _numbers(values))
        return Scalar(f"COALESCE({', '.join(map(_sql, values))})", type)

    def choose(self, conditions: Sequence[str], results: Sequence[Operand], type: Type) -> Operand:
        if type.is_number:
            return numbers.choose(self.scope, _numbers(results), partial(first_true, conditions))
        return Scalar(first_true(conditions, list(map(_sql, results))), type)

    def compare(self, left: Operand, operator: str, right: Operand) -> str:
        if not isinstance(left, Scalar) and not isinstance(right, Scalar):
            return numbers.compare(self.scope, left, operator, right)
        first = _sql(left) if operator in ("=", "<>") else self.sortable(left)
        return f"({first} {operator} {_sql(right)})"

    def equals(self, subject: Operand, choice: Operand) -> str:
        """For one of many choices. A scope that cannot name the subject hears of each repeat."""
        return self.compare(_short(self.scope, subject), "=", choice)

    def sortable(self, value: Operand) -> str:
        if isinstance(value, Scalar) and value.type == STRING:
            return self.dialect.in_code_point_order.format(value.sql)
        return _sql(value)

    def among(self, value: Operand, choices: Sequence[Operand]) -> str:
        values = [value, *choices]
        is_number = not isinstance(value, Scalar)
        sql = numbers.aligned(self.scope, _numbers(values)) if is_number else [*map(_sql, values)]
        if sql:
            return f"({sql[0]} IN ({', '.join(sql[1:])}))"
        value = self.bound(value)
        return f"({' OR '.join(self.equals(value, choice) for choice in choices)})"

    def nullif(self, value: Operand, absent: Operand, type: Type) -> Operand:
        if isinstance(value, Scalar):
            return Scalar(f"NULLIF({self.scope.bind('value', value.sql)}, {_sql(absent)})", type)
        return numbers.nullif(self.scope, value, _numbers([absent])[0])

    def extreme(self, function: str, values: Sequence[Operand], type: Type) -> Operand:
        """Of those that are not NULL."""

        def better(left: Operand, right: Operand) -> Operand:
            left, right = self.bound(left), self.bound(right)
            wins = self.compare(left, ">" if function == "GREATEST" else "<", right)
            return self.choose([f"COALESCE({wins}, {_is_present(left)})"], [left, right], type)

        def best(values: Sequence[Operand]) -> Operand:
            """By halves, since each round repeats the winners of the last."""
            half = (len(values) + 1) // 2
            return better(best(values[:half]), best(values[half:])) if values[1:] else values[0]

        def native(choices: Sequence[str]) -> str:
            return self.dialect.extreme(function, *choices)

        if not (values[1:] and self.dialect.basics.extreme):
            return best(values)
        if type.is_number and numbers.common_type(_numbers(values)):
            return numbers.choose(self.scope, _numbers(values), native)
        # A collation would stay on the result.
        if not type.is_number and self.sortable(values[0]) == _sql(values[0]):
            return Scalar(native(list(map(_sql, values))), type)
        return best(values)

    def calendar(self, node: Node, type: Type) -> Operand:
        start, change = self.value(node.args[0]), node.args[1]
        if type == INT:
            days = self.dialect.days_between.format(_sql(start), _sql(self.value(change)))
            return Exact(self.dialect.cast(days, INT), INT)
        moment = _sql(cast(self.scope, start, TIMESTAMP))
        if change.op == "interval":
            amount, unit = int(change.args[0].text), change.text.upper()
            if unit == "WEEK":
                amount, unit = amount * 7, "DAY"
            moved = f"{moment} {node.op} {self.dialect.interval.format(amount, unit)}"
        else:
            days = functions.small_int(self.scope, self.value(change), -999_999, 999_999)
            moved = self.dialect.basics.moved.format(moment, node.op, days, "DAY")
        return cast(self.scope, Scalar(f"({moved})", TIMESTAMP), type)

    def bound(self, value: Operand) -> Operand:
        if isinstance(value, Scalar):
            return Scalar(self.scope.bind("value", value.sql), value.type)
        return numbers.bound(self.scope, value)


def _short(scope: Scope, value: Operand) -> Operand:
    if isinstance(value, numbers.Ratio):
        is_long = len(value.top.sql) + len(value.bottom.sql) > _LONGEST_PART
        return numbers.bound(scope, value) if is_long else value
    is_long = len(value.sql) > _LONGEST_PART
    return replace(value, sql=scope.bind("part", value.sql)) if is_long else value


def _held(scope: Scope, sql: str, type: Type) -> Operand:
    """SQL that has the type as a column holds it."""
    return _operand(scope.dialect.text(sql, type) if type == VARIANT else sql, type)


def _operand(sql: str, type: Type) -> Operand:
    return Exact(sql, type) if type.is_number else Scalar(sql, type)


def _sql(value: Operand) -> str:
    assert not isinstance(value, numbers.Ratio)
    return value.sql


def _numbers(values: Sequence[Operand]) -> list[Number]:
    return [value for value in values if not isinstance(value, Scalar)]


def _is_present(value: Operand) -> str:
    return f"{value.sql} IS NOT NULL" if isinstance(value, Scalar) else numbers.is_present(value)


def _is_null(value: Operand) -> str:
    if isinstance(value, numbers.Ratio):
        return f"(NOT ({numbers.is_present(value)}))"
    return f"({value.sql} IS NULL)"
