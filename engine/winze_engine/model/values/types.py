"""The types that a field can have."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

Kind = Literal["string", "int", "bool", "date", "timestamp", "variant", "decimal"]

MAX_PRECISION = 38


class Type(Struct, frozen=True, cache_hash=True):
    kind: Kind
    precision: int = 0
    scale: int = 0

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.kind == "decimal" else self.kind

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "decimal")

    @property
    def whole_digits(self) -> int:
        return 19 if self.kind == "int" else self.precision - self.scale

    def holds(self, other: "Type") -> bool:
        """Whether every value of `other` is a value of this type."""
        if self.kind == "decimal" and other.is_number:
            return self.whole_digits >= other.whole_digits and self.scale >= other.scale
        return self == other


STRING = Type("string")
INT = Type("int")
BOOL = Type("bool")
DATE = Type("date")
TIMESTAMP = Type("timestamp")
VARIANT = Type("variant")
PLAIN_TYPES: dict[str, Type] = {
    plain.kind: plain for plain in (STRING, INT, BOOL, DATE, TIMESTAMP, VARIANT)
}


def decimal(precision: int, scale: int) -> Type:
    return Type("decimal", precision, scale)


@lru_cache(maxsize=1024)
def parse_type(text: str) -> Type | None:
    match = re.fullmatch(r"decimal *\( *([0-9]{1,3}) *, *([0-9]{1,3}) *\)", text)
    if match is None:
        return PLAIN_TYPES.get(text)
    precision, scale = int(match[1]), int(match[2])
    return decimal(precision, scale) if max(scale, 1) <= precision <= MAX_PRECISION else None
