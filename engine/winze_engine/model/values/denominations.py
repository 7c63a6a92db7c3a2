"""How a mapping names the currency of an amount."""

import re

from msgspec import Struct

from winze_engine.diagnostics import Invalid


class Denomination(Struct, frozen=True):
    """Either one code for every row, or the field that holds each row's."""

    code: str | None = None
    field: str | None = None

    def __str__(self) -> str:
        return self.code or f"{{column: {self.field}}}"


def is_currency_code(text: str) -> bool:
    return re.fullmatch("[A-Z]{3}", text) is not None


def read_currency_code(text: str) -> str:
    if not is_currency_code(text):
        message = f"`{text}` is not a currency code"
        raise Invalid("bad-value", message, "write three capitals, such as `EUR`")
    return text
