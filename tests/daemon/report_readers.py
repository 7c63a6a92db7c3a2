"""Each report read back, by a library that did not write it, as rows of text."""

import csv
import io
import re
from collections import defaultdict
from html.parser import HTMLParser

import openpyxl
import pypdf
from markdown_it import MarkdownIt

HEADER = ["Direction", "Depth", "Object", "Mapping", "Path", "Indirect"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.rows, self.tags, self._in_cell = [], [], False
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._in_cell:
            self.rows[-1][-1] += data


def read_csv(data):
    assert data.startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in rows for cell in row)
    return [[cell.removeprefix("'") for cell in row] for row in rows]


def read_markdown(data):
    return Page(MarkdownIt("commonmark").enable("table").render(data.decode())).rows


def read_text(data):
    header, rule, *lines = data.decode().partition("\n\n")[2].splitlines()
    spans = [dashes.span() for dashes in re.finditer("-+", rule)]
    return [[line[start:end].strip() for start, end in spans] for line in (header, *lines)]


def read_workbook(data):
    sheet = openpyxl.load_workbook(io.BytesIO(data)).active
    assert {cell.data_type for row in sheet for cell in row} <= {"s", "n"}
    return [[str(cell.value or "") for cell in row] for row in sheet]


def read_pdf(data):
    """By where each piece of text stands: the header tells the columns, a direction starts a row."""
    rows = [HEADER]
    for page in pypdf.PdfReader(io.BytesIO(data)).pages:
        header, *lines = _lines_from_the_header(page)
        for line in lines:
            cells = [line.get(x, "") for x in header]
            if cells[0]:
                rows.append(cells)
            else:
                rows[-1] = [start + rest for start, rest in zip(rows[-1], cells, strict=True)]
    return rows


def _lines_from_the_header(page):
    cmaps = {name: _characters(font) for name, font in page["/Resources"]["/Font"].items()}
    lines = defaultdict(dict)
    for operands, operator in page.get_contents().operations:
        if operator == b"Tf":
            characters = cmaps[operands[0]]
        elif operator == b"Td":
            x, y = operands
        elif operator == b"Tj":
            codes = re.findall("....", operands[0].original_bytes.hex().upper())
            lines[y][x] = "".join(characters[code] for code in codes)
    downwards = [lines[y] for y in sorted(lines, reverse=True)]
    return downwards[[[*line.values()] for line in downwards].index(HEADER) :]


def _characters(font):
    pairs = re.findall(r"<(\w{4})> <(\w+)>", font["/ToUnicode"].get_data().decode())
    return {code: bytes.fromhex(text).decode("utf-16-be", "replace") for code, text in pairs}


READERS = {
    "lineage.html": lambda data: Page(data.decode()).rows,
    "lineage.csv": read_csv,
    "lineage.md": read_markdown,
    "lineage.txt": read_text,
    "lineage.xlsx": read_workbook,
    "lineage.pdf": read_pdf,
}


def table_of(rows):
    def marks(row):
        return ", ".join(row.paths), ", ".join(row.through) or ("yes" if row.indirect else "")

    return [HEADER, *([r.direction, str(r.depth), r.object, r.mapping, *marks(r)] for r in rows)]
