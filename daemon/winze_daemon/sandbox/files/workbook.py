"""One sheet of an Excel workbook."""

import io
import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from winze_daemon.sandbox.files.cells import Number, Row, numbered
from winze_daemon.sandbox.files.options import Unreadable
from winze_daemon.sandbox.files.sheet_xml import Place, SheetXml

# A spreadsheet shows no more. What follows them is the error of a float.
_DIGITS = 15


def rows_of(data: bytes, wanted: str | None, notes: list[str]) -> list[Row]:
    try:
        sheet = _chosen(CalamineWorkbook.from_filelike(io.BytesIO(data)), wanted, notes)
        # Or `#DIV/0!` would be an empty cell.
        values: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
        xml = SheetXml(data, sheet.name)
        xml.check_formulas()
        zero_formats = xml.zero_formats()
    except (CalamineError, BadZipFile, ParseError, KeyError, ValueError):
        raise Unreadable(
            "it is damaged, has a password, or is no workbook; save it as a plain .xlsx"
        ) from None
    top, left = sheet.start or (0, 0)
    cells = {
        (row, column): _padded(_text(value), zero_formats.get((row, column)))
        for row, of_row in enumerate(values, top)
        for column, value in enumerate(of_row, left)
        if value != ""
    }
    rows, columns = range(top, top + sheet.height), range(left, left + sheet.width)
    _fill_merged(cells, sheet, rows.stop, notes)
    return [Row(row + 1, [cells.get((row, column), "") for column in columns]) for row in rows]


def _chosen(workbook: CalamineWorkbook, wanted: str | None, notes: list[str]) -> CalamineSheet:
    """Unless one is wanted, the only table that is not hidden. A lone column may be a read-me."""
    known = {
        s.name: s.visible for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet
    }
    names = [name for name in known if wanted is None or name.casefold() == wanted.casefold()]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in names]
    if not sheets:
        raise Unreadable(f"it has no sheet `{wanted}`; choose among {_listed([*known])}")
    filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    shown = [sheet for sheet in filled if known[sheet.name] == SheetVisibleEnum.Visible] or filled
    chosen, *rivals = [sheet for sheet in shown if sheet.width > 1] or shown
    if rivals:
        raise Unreadable(f"it has several sheets; choose among {_listed([s.name for s in shown])}")
    if others := [sheet.name for sheet in filled if sheet is not chosen]:
        notes.append(f"sheet `{chosen.name}`: the only one that is read; choose {_listed(others)}")
    return chosen


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names) + " with {sheet}"


def _fill_merged(cells: dict[Place, str], sheet: CalamineSheet, end: int, notes: list[str]) -> None:
    """A cell that is merged down several rows is shown in each, but saved only in the first."""
    filled = set()
    for first, (last_row, _) in sheet.merged_cell_ranges:
        for row in range(first[0] + 1, min(last_row + 1, end)) if first in cells else ():
            cells[row, first[1]] = cells[first]
            filled.add(row + 1)
    if filled:
        notes.append(f"{numbered('line', sorted(filled))}: a merged cell has the value above it")


def _padded(text: str, zero_format: str | None) -> str:
    if not (zero_format and isinstance(text, Number) and text.isdigit()):
        return text
    places = zero_format.count("0")
    digits = iter(text.zfill(places)[-places:])
    return text[:-places] + re.sub("0", lambda _: next(digits), zero_format)


def _text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) <= 2**53:
            return Number(int(value))
        case float() if math.isfinite(value):
            return Number(f"{Decimal(f'{value:.{_DIGITS}g}'):f}")
        case int():
            return Number(value)
        case CellError():
            return value.value
        case datetime():
            return value.isoformat(" ")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
