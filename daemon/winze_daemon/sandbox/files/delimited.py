"""Text with a delimiter between its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from winze_daemon.sandbox.files.cells import Row, lines
from winze_daemon.sandbox.files.options import Unreadable

# Where two fit equally well, the first is the rarer in a value.
_DELIMITERS = "\t;|,"
_NO_DELIMITER = "\0"
_ROWS_TRIED, _CHARACTERS_TRIED = 200, 10_000
# Excel's way to say which it is.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;]*(?=[\r\n])', re.IGNORECASE)


def rows_of(text: str, delimiter: str | None, notes: list[str]) -> list[Row]:
    csv.field_size_limit(max(len(text) + 1, csv.field_size_limit()))
    if declared := _SEP_LINE.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    delimiter = delimiter or _likeliest_delimiter(text)
    if delimiter == "\t" and (rows := _a_row_to_a_line(text)):
        return rows
    rows = list(_parsed(text, delimiter))
    if joined := [row for row in rows if _may_be_several(row, delimiter)]:
        remedy = 'if they are rows of their own, write a quote inside a cell as `""`'
        notes.append(f"{lines(joined)}: quotes make one row of several whole lines; {remedy}")
    if delimiter == _NO_DELIMITER and _shares_a_mark(rows):
        notes.append("every line: read as one column; if it has more, name the {delimiter}")
    return rows


def _may_be_several(row: Row, delimiter: str) -> bool:
    """As where a ditto mark opens a quote, and the next one closes it."""
    parts = delimiter.join(row.cells).split("\n")
    return len(parts) > 1 and all(part.count(delimiter) == len(row.cells) - 1 > 0 for part in parts)


def _shares_a_mark(rows: list[Row]) -> bool:
    texts = [row.at(0) for row in rows[:_ROWS_TRIED] if not row.is_blank]
    marks = set(re.findall(r"\W", texts[0])) if len(texts) > 2 else set()
    return any(len({text.count(mark) for text in texts}) == 1 for mark in marks)


def _has_spaces(text: str, delimiter: str) -> bool:
    """After its delimiters: before a cell's opening quote, or as a rule."""
    start, mark = text[:_CHARACTERS_TRIED], re.escape(delimiter)
    is_the_rule = f"{delimiter} " in start and not re.search(f'{mark}[^ "\r\n{mark}]', start)
    return is_the_rule or re.search(f'{mark} +"[^"\r\n{mark}]', text) is not None


def _parsed(text: str, delimiter: str, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        strict=strict,
        skipinitialspace=_has_spaces(text, delimiter),
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise Unreadable(
            f"a quote in the row at line {line} is not closed at the end of its cell; "
            'close it, and write a quote inside a cell as `""`'
        ) from None


def _likeliest_delimiter(text: str) -> str:
    """The one that gives the most rows the same number of cells."""

    def fit(delimiter: str) -> int:
        rows = (row for row in _parsed(text, delimiter, strict=False) if not row.is_blank)
        widths = [len(row.cells) for row in islice(rows, _ROWS_TRIED)]
        split = Counter(width for width in widths if width > 1)
        # One value with a comma in it does not make two columns of a list.
        is_stray = split.total() == 1 and widths[0] == 1
        return 0 if is_stray else max(split.values(), default=0)

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=lambda delimiter: fits[delimiter])
    return best if fits[best] else _NO_DELIMITER


def _a_row_to_a_line(text: str) -> list[Row] | None:
    """Most programs write tabs without quoting, so a quote there must not swallow a line."""
    written = list(enumerate((line.rstrip("\r\n") for line in io.StringIO(text, newline="")), 1))
    usual = Counter(line.count("\t") for _, line in written if line.strip()).most_common(1)
    # A cell that does go on in the next line leaves one of the two with too few tabs.
    if any(line.count('"') % 2 and line.count("\t") != usual[0][0] for _, line in written):
        return None
    return [Row(number, _cells(line)) for number, line in written]


def _cells(line: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter="\t", strict=True), [])
    return line.split("\t")
