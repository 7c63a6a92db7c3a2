"""How a source writes its numbers, told from an example such as `1.234,56`."""

import re

from msgspec import Struct

from winze_engine.diagnostics import Invalid

# Each has the meaning of the character below it: three spaces, an apostrophe and a minus.
LOOKALIKES = "\u00a0\u202f\u2009\u2019\u2212"
PLAIN_MARKS = "   '-"

_EXAMPLE = re.compile(r"(?:[0-9]{1,3}(?P<group>[,. '])[0-9]{3}(?:\1[0-9]{3})*|[0-9]+)([.,])[0-9]+")
# Its one mark could be either.
_AMBIGUOUS = re.compile(r"[0-9]{1,3}[.,][0-9]{3}")


class NumberFormat(Struct, frozen=True):
    # Between thousands. Empty if nothing may be.
    group: str
    point: str

    def __str__(self) -> str:
        return f"1{self.group}234{self.point}56"


def parse_number_format(example: str) -> NumberFormat:
    plain = example.strip().translate(str.maketrans(LOOKALIKES, PLAIN_MARKS))
    match = _EXAMPLE.fullmatch(plain)
    if match is None or match["group"] == match[2] or _AMBIGUOUS.fullmatch(plain):
        raise Invalid(
            "bad-argument",
            f"`{example}` does not show which mark is the decimal one",
            'write `"1,234.56"`, `"1.234,56"`, `"1 234,56"` or `"1\'234.56"`, in quotes',
        )
    return NumberFormat(match["group"] or "", match[2])
