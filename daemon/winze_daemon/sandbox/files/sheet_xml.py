"""What calamine does not tell of a sheet: formulas that have no result, and leading zeros."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from winze_daemon.sandbox.files.options import Unreadable

# A cell's row and column, from 0.
Place = tuple[int, int]

_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
# As for a postcode: `00000`, or `00000\-0000`.
_ZEROS = re.compile(r"0[-0 ]*0")


class SheetXml:
    def __init__(self, data: bytes, name: str) -> None:
        with ZipFile(io.BytesIO(data)) as archive:
            book = fromstring(archive.read("xl/workbook.xml"))
            links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            [sheet] = (s for s in book.iterfind(".//{*}sheet") if s.get("name") == name)
            [id] = (value for key, value in sheet.items() if key.endswith("}id"))
            [target] = (link.attrib["Target"] for link in links if link.get("Id") == id)
            self._xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
            has_styles = "xl/styles.xml" in archive.namelist()
            self._styles = fromstring(archive.read("xl/styles.xml") if has_styles else "<none/>")
        asked = (part.get("fullCalcOnLoad") for part in book.iterfind("{*}calcPr"))
        self._awaits_calculation = any(value in ("1", "true") for value in asked)

    def check_formulas(self) -> None:
        """A library cannot calculate. openpyxl saves no result, and XlsxWriter saves 0 for each."""
        zeros: dict[int, Place] = {}
        calculated = set()
        for place, cell in self._cells() if _FORMULA.search(self._xml) else ():
            if cell.find("{*}f") is None:
                continue
            result = cell.findtext("{*}v")
            if not result and cell.get("t") not in ("str", "inlineStr"):
                raise _not_calculated(place)
            if result == "0" and self._awaits_calculation:
                zeros.setdefault(place[1], place)
            else:
                calculated.add(place[1])
        if places := [place for column, place in zeros.items() if column not in calculated]:
            raise _not_calculated(min(places))

    def zero_formats(self) -> dict[Place, str]:
        """For each cell that shows a number with leading zeros."""
        codes = {
            format.get("numFmtId"): re.sub(r'[\\"]', "", format.get("formatCode", ""))
            for format in self._styles.iterfind("{*}numFmts/{*}numFmt")
        }
        by_style = {
            str(number): code
            for number, style in enumerate(self._styles.iterfind("{*}cellXfs/{*}xf"))
            if _ZEROS.fullmatch(code := codes.get(style.get("numFmtId"), ""))
        }
        styles = ((place, cell.get("s", "0")) for place, cell in self._cells())
        return {place: by_style[s] for place, s in styles if s in by_style} if by_style else {}

    def _cells(self) -> Iterator[tuple[Place, Element]]:
        """A row or a cell that does not say where it is follows the one before."""
        line = 0
        for _, row in iterparse(io.BytesIO(self._xml)):
            if row.tag.rpartition("}")[2] == "row":
                line, column = int(row.get("r", line + 1)), 0
                for cell in row:
                    column = _column_number(cell.get("r", "")) or column + 1
                    yield (line - 1, column - 1), cell
                row.clear()


def _column_number(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _not_calculated(place: Place) -> Unreadable:
    return Unreadable(
        f"the formula at line {place[0] + 1}, column {place[1] + 1} was never calculated; "
        "open the workbook in Excel and save it, or write values in place of formulas"
    )
