"""A table's rows as text, and what a cell looks like."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

# As many rows show what a column holds.
ROWS_SEEN = 200

_MOST_NUMBERS_LISTED = 5

_NUMBER = re.compile(
    r"[-+($€£¥ ]*[0-9]?[0-9.,' \u00a0\u202f]*[0-9](?:[eE][-+]?[0-9]+)?[-)%$€£¥ \u00a0]*"
)
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}(?:[T ].*)?")
_EMAIL_URL_OR_UUID = re.compile(
    r"[^@\s]+@[^@\s]+\.\w+|https?://\S+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE
)
_NO_VALUE = re.compile(
    r"n/?a|#n/a|null|none|nan|unknown|[-?.\u2013\u2014]+|\\N|#.*[!?]", re.IGNORECASE
)


class Number(str):
    """A cell that a workbook holds as a number, so that its point is a decimal one."""

    __slots__ = ()


class Row(NamedTuple):
    # Where it starts in the file, from 1.
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        """The positions of the cells that have more than blanks."""
        return [position for position, cell in enumerate(self.cells) if cell.strip()]

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()

    def at(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""


def is_number(cell: str) -> bool:
    return len(cell) < 60 and _NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether it is what a column holds, and is seldom what one is called."""
    return is_number(cell) or is_identifier(cell) or _DATE.fullmatch(cell) is not None


def is_identifier(cell: str) -> bool:
    """Unlike a year or a day, it is never what a column is called."""
    return len(cell) < 300 and _EMAIL_URL_OR_UUID.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Neither a value nor what stands for a missing one."""
    return bool(cell) and not is_value(cell) and _NO_VALUE.fullmatch(cell) is None


def holds_values(rows: Sequence[Row], position: int) -> bool:
    cells = [cell for row in rows if (cell := row.at(position))]
    return 2 * sum(map(is_value, cells)) > len(cells)


def names_values(row: Row, below: Sequence[Row]) -> list[int]:
    """The positions at which it has words above values. No position, if it has a value itself."""
    if any(is_value(row.at(position)) for position in row.filled):
        return []
    return [p for p in row.filled if is_word(row.at(p)) and holds_values(below, p)]


def amount(cell: str, point: str) -> Decimal | None:
    """What it is if `point` is the decimal mark."""
    digits = re.sub(f"[^0-9{point}]", "", cell).replace(",", ".")
    if not is_number(cell) or digits.count(".") > 1:
        return None
    return -Decimal(digits) if re.search("[-(]", cell) else Decimal(digits)


def numbered(noun: str, numbers: Sequence[int]) -> str:
    """As in `lines 2, 5 and 9`."""
    shown = list(map(str, numbers[:_MOST_NUMBERS_LISTED]))
    if more := len(numbers[_MOST_NUMBERS_LISTED:]):
        shown.append(f"{more} more")
    *others, last = shown
    return f"{noun}s {', '.join(others)} and {last}" if others else f"{noun} {last}"


def lines(rows: Sequence[Row]) -> str:
    return numbered("line", [row.line for row in rows])
