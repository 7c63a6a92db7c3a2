"""Types an expression, and infers the type of an undeclared column from how it is used."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from msgspec.structs import replace

from winze_engine.diagnostics import Invalid, counted, listed
from winze_engine.model.expressions.functions import DATE_UNITS, FUNCTIONS, Signature
from winze_engine.model.values.chains import INFERRED_NUMBER, QUOTIENT_SCALE, can_cast
from winze_engine.model.values.literals import number_type, parse_literal
from winze_engine.model.values.nodes import Node
from winze_engine.model.values.patterns import check_capture, check_replacement, parse_pattern
from winze_engine.model.values.types import (
    DATE,
    INT,
    MAX_PRECISION,
    PLAIN_TYPES,
    STRING,
    TIMESTAMP,
    VARIANT,
    Type,
    decimal,
)

_TIMES = (DATE, TIMESTAMP)
_DEFAULTS = {**PLAIN_TYPES, "number": INFERRED_NUMBER, "time": TIMESTAMP}
_MAX_SCALE = 30
_MOST_PASSES = 20
_NEVER_EMPTY = ("lpad", "rpad", "split_part", "trim", "ltrim", "rtrim")
# The values that a constant argument can have, by function and position.
_RANGES = {
    **dict.fromkeys((("round", 1), ("trunc", 1)), range(_MAX_SCALE + 1)),
    **dict.fromkeys((("lpad", 1), ("rpad", 1)), range(1, 10_000)),
    **dict.fromkeys((("left", 1), ("right", 1), ("substring", 2)), range(10**9)),
    **dict.fromkeys((("substring", 1), ("split_part", 2)), range(1, 10**9)),
    ("regexp_extract", 2): range(10),
}


def assign_types(tree: Node, columns: Mapping[str, Type | None], wanted: Type | None) -> Node:
    """The tree with its types. One pass may learn of a column what the next one needs."""
    types = dict(columns)
    for _ in range(_MOST_PASSES):
        before = dict(types)
        typer = _Typer(types)
        typed = typer.typed(tree)
        if wanted:
            typed = typer.coerced(typed, wanted)
        if types == before:
            return typed
    message = "too many inputs take their types from each other"
    raise Invalid("type-mismatch", message, "declare them under `types`")


def _mismatch(message: str, help: str = "add a CAST, or declare the column's type") -> NoReturn:
    raise Invalid("type-mismatch", message, help)


def _results(node: Node) -> Sequence[int]:
    """The positions of the arguments of which one becomes the node's value."""
    count = len(node.args)
    if node.op in ("case", "case of"):
        return (*range(1 if node.op == "case" else 2, count, 2), count - 1)
    return range(count) if node.op in FUNCTIONS and FUNCTIONS[node.op].result == "same" else ()


class _Typer:
    def __init__(self, columns: dict[str, Type | None]) -> None:
        self.columns = columns

    def typed(self, node: Node) -> Node:
        if node.op == "column":
            return replace(node, type=self.columns[node.text])
        if node.op in ("constant", "null"):
            return node
        if node.op == "interval":
            _mismatch("an interval is no value by itself", "add it to a date or a timestamp")
        if node.op in ("+", "-") and node.args[1].op == "interval":
            time = self.required(self.typed(node.args[0]), "time", node.op)
            keeps_type = node.args[1].text in DATE_UNITS
            return Node(node.op, (time, node.args[1]), type=time.type if keeps_type else TIMESTAMP)
        args = [self.typed(arg) for arg in node.args]
        if node.op == "cast":
            return self.cast(args[0], node.type or STRING)
        if node.op == "case":
            args[:-1:2] = [self.required(arg, "bool", "WHEN") for arg in args[:-1:2]]
            return self.case(args)
        if node.op == "case of":
            subject, *branches = args
            compared = self.call("case", [subject, *branches[:-1:2]], FUNCTIONS["in"])
            subject, *branches[:-1:2] = compared.args
            case = self.case(branches)
            return Node(node.op, (subject, *case.args), type=case.type)
        if node.op in ("+", "-") and args[0].type == DATE:
            return self.date_arithmetic(node.op, *args)
        return self.call(node.op, args, FUNCTIONS[node.op])

    def case(self, args: list[Node]) -> Node:
        results, type = self.unified([*args[1::2], args[-1]], "CASE")
        args[1::2], args[-1] = results[:-1], results[-1]
        return Node("case", tuple(args), type=type)

    def cast(self, arg: Node, type: Type) -> Node:
        if arg.op == "null":
            return replace(arg, type=type)
        if arg.op == "constant" and arg.type == STRING and type in _TIMES:
            return self.coerced(arg, type)
        arg = self.coerced(arg, STRING)
        given = arg.type or STRING
        if not (can_cast(given, type) or (given in _TIMES and type in _TIMES)):
            _mismatch(f"{given} cannot be cast to {type}", "compare or convert it with CASE")
        return Node("cast", (arg,), type=type)

    def date_arithmetic(self, op: str, date: Node, other: Node) -> Node:
        if op == "-" and (other.type == DATE or other.type == STRING):
            return Node(op, (date, self.required(other, "date", op)), type=INT)
        return Node(op, (date, self.required(other, "int", op)), type=DATE)

    def call(self, op: str, args: list[Node], signature: Signature) -> Node:
        parameters = _parameters(op, signature, len(args))
        shared = None
        if parameters[0] == "same":
            args, shared = self.unified(args, op)
        else:
            pairs = zip(args, parameters, strict=True)
            args = [self.required(arg, parameter.rstrip("!"), op) for arg, parameter in pairs]
        for index, (arg, parameter) in enumerate(zip(args, parameters, strict=True)):
            args[index] = _checked_constant(op, index, arg, parameter.endswith("!"))
        if op == "regexp_extract":
            check_capture(args[1].text, int(args[2].text))
        if op == "regexp_replace":
            check_replacement(*(arg.text for arg in args[1:]))
        if shared == VARIANT and op != "coalesce":
            _mismatch("engines compare JSON differently", "map the member to a field of its own")
        match signature.result:
            case "same":
                type = shared
            case "number":
                type = _number_result(op, args)
            case "time":
                type = args[-1].type
            case kind:
                type = PLAIN_TYPES[kind]
        return Node(op, tuple(args), type=type)

    def required(self, node: Node, kind: str, user: str) -> Node:
        if kind == "any":
            return node if user == "is null" else self.coerced(node, STRING)
        node = self.coerced(node, _DEFAULTS[kind], exactly=kind == "int")
        kinds = {"number": ("int", "decimal"), "time": ("date", "timestamp")}.get(kind, (kind,))
        if node.type and node.type.kind not in kinds:
            _mismatch(f"`{user.upper()}` takes {' or '.join(kinds)}, but is given {node.type}")
        return node

    def coerced(self, node: Node, type: Type, exactly: bool = False) -> Node:
        """Gives the type to what has none yet, and reads quoted text as a time where one is due."""
        if node.op == "constant" and node.type == STRING and type in _TIMES:
            return Node("constant", text=parse_literal(node.text, type), type=type)
        if node.type:
            return node
        if type.is_number and not exactly and node.op != "null":
            type = INFERRED_NUMBER
        if node.op == "column":
            type = self.columns[node.text] = self.columns[node.text] or type
        args = list(node.args)
        for position in _results(node):
            args[position] = self.coerced(args[position], type, exactly)
        return replace(node, args=tuple(args), type=type)

    def unified(self, nodes: list[Node], user: str) -> tuple[list[Node], Type | None]:
        types = [node.type for node in nodes if node.type]
        if not types:
            return nodes, None
        shared = next((time for time in (TIMESTAMP, DATE) if time in types), types[0])
        nodes = [self.coerced(node, shared) for node in nodes]
        if shared == TIMESTAMP:
            nodes = [Node("cast", (n,), type=shared) if n.type == DATE else n for n in nodes]
        for node in nodes:
            if node.type and node.type != shared and not (node.type.is_number and shared.is_number):
                _mismatch(f"`{user.upper()}` mixes {shared} and {node.type}")
        return nodes, _number_result("case", nodes) if shared.is_number else shared


def _parameters(op: str, signature: Signature, given: int) -> list[str]:
    parameters = signature.parameters.split()
    least = sum(not parameter.endswith("?") for parameter in parameters)
    repeats = parameters[-1].endswith("*")
    if given < least or (given > len(parameters) and not repeats):
        usage = ", ".join(parameter.strip("!?*") for parameter in parameters)
        if repeats:
            usage += ", ..."
        raise Invalid(
            "bad-sql",
            f"`{op.upper()}` cannot take {counted(given, 'argument')}",
            f"write `{op.upper()}({usage.replace('same', 'value')})`",
        )
    return [parameters[min(index, len(parameters) - 1)].rstrip("?*") for index in range(given)]


def _checked_constant(op: str, index: int, arg: Node, must_be_constant: bool) -> Node:
    where = f"argument {index + 1} of `{op.upper()}`"
    if arg.op != "constant":
        if must_be_constant:
            raise Invalid("bad-sql", f"{where} must be a constant", "write its value there")
        return arg
    if (allowed := _RANGES.get((op, index))) and int(arg.text) not in allowed:
        help = f"use a number from {allowed[0]} to {allowed[-1]}"
        raise Invalid("bad-sql", f"engines differ when {where} is {arg.text}", help)
    if op in _NEVER_EMPTY and must_be_constant and not arg.text:
        raise Invalid("bad-sql", f"engines differ when {where} is empty", "give it some text")
    if op.startswith("regexp_") and index == 1:
        return replace(arg, text=str(parse_pattern(arg.text)))
    if (op, index) == ("date_trunc", 0):
        if arg.text.lower() not in DATE_UNITS:
            raise Invalid("bad-sql", f"{where} cannot be `{arg.text}`", f"use {listed(DATE_UNITS)}")
        return replace(arg, text=arg.text.lower())
    return arg


def _number_result(op: str, args: Sequence[Node]) -> Type:
    """Wide enough for any result, as far as 38 digits allow."""
    if op == "/":
        return decimal(MAX_PRECISION, QUOTIENT_SCALE)
    if all(arg.type == INT for arg in args):
        return INT
    types = [number_type(a.text) if a.op == "constant" else a.type or INT for a in args]
    whole_digits, scale = max(t.whole_digits for t in types), max(t.scale for t in types)
    if op == "*":
        whole_digits, scale = sum(t.whole_digits for t in types), sum(t.scale for t in types)
    elif op in ("round", "trunc", "floor", "ceil"):
        whole_digits, scale = types[0].whole_digits + 1, int(args[1].text) if args[1:] else 0
    elif op in ("+", "-"):
        whole_digits += 1
    scale = min(scale, _MAX_SCALE)
    return decimal(min(whole_digits + scale, MAX_PRECISION), scale)
