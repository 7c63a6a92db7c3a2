"""One sheet of an Excel workbook."""

import io
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from winze_daemon.sandbox.files.cells import Row
from winze_daemon.sandbox.files.options import Unreadable

# A spreadsheet shows no more. What follows them is the error of a float.
_DIGITS = 15


def rows_of(data: bytes, wanted: str | None) -> list[Row]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _sheet(workbook, _chosen(workbook, wanted))
        # Or `#DIV/0!` would be an empty cell.
        values: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    except CalamineError as error:
        cause = type(error).__name__
        raise Unreadable(f"it is damaged, has a password, or is no workbook ({cause})") from None
    first_line = sheet.start[0] + 1 if sheet.start else 1
    return [Row(line, list(map(_text, row))) for line, row in enumerate(values, first_line)]


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _chosen(workbook: CalamineWorkbook, wanted: str | None) -> str:
    sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        choices = [s.name for s in sheets if s.name.casefold() == wanted.casefold()]
    else:
        shown = (s.name for s in sheets if s.visible == SheetVisibleEnum.Visible)
        choices = [name for name in shown if _sheet(workbook, name).height]
    if len(choices) == 1:
        return choices[0]
    if not (choices or wanted):
        raise Unreadable("it is empty")
    names = ", ".join(f"`{name}`" for name in choices or [s.name for s in sheets])
    problem = "it has several sheets" if choices else f"it has no sheet `{wanted}`"
    raise Unreadable(f"{problem}; choose among {names} with {{sheet}}")


def _text(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float() if value.is_integer() and abs(value) <= 2**53:
            return str(int(value))
        case float():
            return f"{Decimal(f'{value:.{_DIGITS}g}'):f}"
        case CellError():
            return value.value
        case datetime():
            return value.isoformat(" ")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
