"""The Excel report."""

import io
from datetime import datetime
from typing import Any

from winze_daemon.render.lineage.wording import COLUMNS, cells, error_lines, summary, title
from winze_engine import BadRequest, with_checkpoints
from winze_protocol.messages import Lineage
from winze_protocol.text import width

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_WIDEST_COLUMN = 100
# A workbook must have a date, and the real one would make its bytes differ on every run.
_CREATED = datetime(2000, 1, 1)


def write(lineage: Lineage) -> bytes:
    from xlsxwriter import Workbook

    file, rows = io.BytesIO(), cells(lineage)
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": title(lineage), "created": _CREATED})
        heading = book.add_format({"bold": True, "font_color": "white", "bg_color": "#3F4FC4"})
        sheet = book.add_worksheet("Lineage")
        sheet.write_row(0, 0, COLUMNS, heading)
        for number, row in enumerate(with_checkpoints(rows), 1):
            for column, value in enumerate(row):
                _put(sheet, number, column, value)
        for column, values in enumerate(zip(COLUMNS, *rows, strict=True)):
            widest = max(width(str(value)) for value in values)
            sheet.set_column(column, column, min(widest + 4, _WIDEST_COLUMN))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(COLUMNS) - 1)

        about = book.add_worksheet("Query")
        about.set_column(0, 0, _WIDEST_COLUMN)
        for number, line in enumerate((title(lineage), summary(lineage), *error_lines(lineage))):
            _put(about, number, 0, line)
        if lineage.errors:
            about.activate()
    return file.getvalue()


def _put(sheet: Any, row: int, column: int, value: object) -> None:
    if not isinstance(value, str):
        failed = sheet.write_number(row, column, value)
    elif value.startswith("<r>"):  # `write_string` would take it for ready-made XML.
        failed = sheet.write_rich_string(row, column, value[0], value[1], value[2:])
    else:
        failed = sheet.write_string(row, column, value)
    if failed:
        raise BadRequest("Excel cannot hold this many rows or so long a name; use lineage.csv")
