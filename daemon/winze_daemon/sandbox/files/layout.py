"""What the daemon hears of a file that the sandbox has read."""

from msgspec import Struct

MAX_COLUMNS = 2000


class Layout(Struct, frozen=True):
    # By position among a row's cells. None for JSON, of which each row is one cell.
    columns: dict[int, str] | None
    # What a row's number counts.
    counts: str = "line"
    notes: list[str] = []
    # The columns where a workbook has numbers. Their cells are JSON, to tell those from text.
    with_numbers: list[int] = []
