"""From a file's bytes to its columns and rows."""

import gzip
import json
import re
import zlib
from collections.abc import Collection
from pathlib import Path

from msgspec import structs

from winze_daemon.sandbox.files import delimited
from winze_daemon.sandbox.files.asides import data_rows
from winze_daemon.sandbox.files.cells import ROWS_SEEN, Number, Row, holds_values, lines
from winze_daemon.sandbox.files.header import column_names, find_header
from winze_daemon.sandbox.files.layout import Layout
from winze_daemon.sandbox.files.objects import objects_of
from winze_daemon.sandbox.files.options import FORMATS, PACKED, Options, Unreadable, suffix_of

MAX_BYTES = 100 << 20


_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')


def read(file: Path, options: Options, expected: Collection[str]) -> tuple[Layout, list[Row]]:
    """A row that has one of the names `expected`, in lower case, is known to be the header."""
    suffix = suffix_of(file.name) or ""
    data, format = _unpacked(file, suffix), FORMATS.get(suffix.removesuffix(PACKED))
    if format == "parquet":
        raise Unreadable("Parquet is packed already; take it out of the .gz")
    notes: list[str] = []
    if format == "workbook":
        from winze_daemon.sandbox.files import workbook

        rows = workbook.rows_of(data, options.sheet, notes)
        return _with_numbers(*_table(rows, options, expected, notes))
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise Unreadable("it is packed, and not text; end its name in .xlsx or .gz, or unpack it")
    text = _decoded(data, options.encoding)
    is_vague = format is None or suffix.startswith(".txt")
    if format == "json" or (is_vague and _STARTS_AS_JSON.match(text)):
        counts, objects = objects_of(text)
        return Layout(None, counts), objects
    delimiter = options.delimiter or ("\t" if suffix.startswith(".tsv") and "\t" in text else None)
    return _table(delimited.rows_of(text, delimiter, notes), options, expected, notes)


def _unpacked(file: Path, suffix: str) -> bytes:
    try:
        with gzip.open(file) if suffix.endswith(PACKED) else file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Unreadable("it is damaged, or not packed with gzip") from None
    if len(data) > MAX_BYTES:
        raise Unreadable(f"a sample has at most {MAX_BYTES >> 20} MB; take a part of it")
    return data


def _decoded(data: bytes, encoding: str | None) -> str:
    remedy = "name its encoding with {encoding}, such as windows-1252 or utf-16"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Unreadable(f"line {line} is not {encoding or 'UTF-8'} text; {remedy}") from None
    except (LookupError, ValueError):
        raise Unreadable(f"there is no encoding `{encoding}`; {remedy}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Unreadable(f"line {line} holds a NUL character; remove that, or {remedy}")
    return text.lstrip("\ufeff")


def _table(
    rows: list[Row], options: Options, expected: Collection[str], notes: list[str]
) -> tuple[Layout, list[Row]]:
    start = find_header(rows, options, expected)
    if titles := [row for row in rows[:start] if not row.is_blank]:
        remedy = "" if options.header_line else "; {header_line} says where the table starts"
        notes.append(f"{lines(titles)}: left out as a title{remedy}")
    header, below = (None, rows[start:]) if options.no_header else (rows[start], rows[start + 1 :])
    if options.keep_all:
        body = [row for row in below if not row.is_blank]
    else:
        body = data_rows(header, below, notes)
    columns = column_names(header, body, notes)
    is_guessed = not (expected or options.header_line)
    has_values = any(holds_values(body[:ROWS_SEEN], position) for position in columns)
    if header and is_guessed and body and not has_values:
        # Among words alone, nothing tells a name from a value.
        notes.append(f"{lines([header])}: taken for the header; if it is data, say {{no_header}}")
    if len(columns) == 1 and body:
        # With no delimiter to show it, a row whose one value is missing is a blank line.
        gaps = [row for row in below if row.is_blank and (row.cells or row.line < body[-1].line)]
        if options.keep_all:
            body = sorted([*body, *(Row(row.line, [""] * len(body[0].cells)) for row in gaps)])
        elif gaps:
            notes.append(f"{lines(gaps)}: left out as blank; {{keep_all}} keeps every row")
    if short := [row for row in body if len(row.cells) <= max(columns)]:
        remedy = "if one in the middle is missing, add its delimiter"
        notes.append(f"{lines(short)}: too few cells, so the last columns are NULL; {remedy}")
    return Layout(columns, notes=notes), body


def _with_numbers(layout: Layout, rows: list[Row]) -> tuple[Layout, list[Row]]:
    columns = layout.columns or ()
    positions = [p for p in columns if any(isinstance(row.cells[p], Number) for row in rows)]
    for row in rows:
        for position in positions:
            if (cell := row.cells[position]) and not isinstance(cell, Number):
                row.cells[position] = json.dumps(cell, ensure_ascii=False)
    return structs.replace(layout, with_numbers=positions), rows
