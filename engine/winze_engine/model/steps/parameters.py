"""A step's parameters, and the values that they may be given."""

from decimal import Decimal

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.resolving import read_type
from winze_engine.model.values.literals import number_type, parse_literal, plain_number
from winze_engine.model.values.types import Type
from winze_engine.syntax.specs.steps import ParameterSpec

# A parameter may be any number, which a field may not.
_ANY_NUMBER = ("decimal", "float")


class Argument(Struct, frozen=True):
    """A parameter's value."""

    text: str
    type: Type
    is_float: bool = False

    @property
    def sql(self) -> str:
        """In the SQL that users write."""
        if self.type.is_number or self.type.kind == "bool":
            return f"({self.text})" if self.text.startswith("-") else self.text
        quoted = "'" + self.text.replace("'", "''") + "'"
        return quoted if self.type.kind == "string" else f"CAST({quoted} AS {self.type})"


def check_parameter(name: str, spec: ParameterSpec) -> None:
    if spec.type not in _ANY_NUMBER and read_type(spec.type).kind == "variant":
        raise Invalid("type-mismatch", "a parameter cannot be a variant", "use a string", ("type",))
    for text in (spec.min, spec.max, spec.default):
        if text is not None:
            read_argument(name, spec, text)


def read_argument(name: str, spec: ParameterSpec, text: str) -> Argument:
    def read(written: str) -> Argument:
        if spec.type not in _ANY_NUMBER:
            type = read_type(spec.type)
            return Argument(parse_literal(str(written), type), type)
        if (number := plain_number(written.strip())) is None:
            raise Invalid("bad-value", f"`{written}` is not a number", "write one such as `0.9`")
        return Argument(number, number_type(number), spec.type == "float")

    def is_less(a: Argument, b: Argument) -> bool:
        return Decimal(a.text) < Decimal(b.text) if a.type.is_number else a.text < b.text

    value = read(text)
    if spec.min is not None and is_less(value, read(spec.min)):
        message = f"`{name}` is {text}, below the least that the step allows"
        raise Invalid("out-of-bounds", message, f"use {spec.min} or more")
    if spec.max is not None and is_less(read(spec.max), value):
        message = f"`{name}` is {text}, above the most that the step allows"
        raise Invalid("out-of-bounds", message, f"use {spec.max} or less")
    return value
