"""From a file's bytes to its columns and rows."""

import gzip
import zlib
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from winze_daemon.sandbox.files import delimited
from winze_daemon.sandbox.files.asides import data_rows
from winze_daemon.sandbox.files.cells import Row, lines
from winze_daemon.sandbox.files.header import column_names, find_header
from winze_daemon.sandbox.files.objects import objects_of
from winze_daemon.sandbox.files.options import FORMATS, PACKED, Options, Unreadable, suffix_of

MAX_BYTES = 100 << 20


class Layout(Struct, frozen=True):
    # By position among a row's cells. None for JSON, of which each row is one cell.
    columns: dict[int, str] | None
    # What a row's number counts.
    counts: str = "line"
    notes: list[str] = []


def read(file: Path, options: Options, expected: Collection[str]) -> tuple[Layout, list[Row]]:
    """A row that has one of the names `expected`, in lower case, is known to be the header."""
    suffix = suffix_of(file.name) or ""
    data, format = _unpacked(file, suffix), FORMATS.get(suffix.removesuffix(PACKED))
    if format == "parquet":
        raise Unreadable("Parquet is packed already; take it out of the .gz")
    if format == "workbook":
        from winze_daemon.sandbox.files import workbook

        return _table(workbook.rows_of(data, options.sheet), options, expected)
    text = _decoded(data, options.encoding)
    if format == "json" or (format is None and text.lstrip().startswith(("{", "["))):
        counts, objects = objects_of(text)
        return Layout(None, counts), objects
    delimiter = options.delimiter or ("\t" if suffix.startswith(".tsv") and "\t" in text else None)
    return _table(delimited.rows_of(text, delimiter), options, expected)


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
    except LookupError:
        raise Unreadable(f"there is no encoding `{encoding}`; {remedy}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Unreadable(f"line {line} is not {encoding or 'UTF-8'} text; {remedy}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Unreadable(f"line {line} holds a NUL character; remove that, or {remedy}")
    return text.lstrip("\ufeff")


def _table(
    rows: list[Row], options: Options, expected: Collection[str]
) -> tuple[Layout, list[Row]]:
    start, notes = find_header(rows, options, expected), []
    if titles := [row for row in rows[:start] if not row.is_blank]:
        remedy = "" if options.header_line else "; {header_line} says where the table starts"
        notes.append(f"{lines(titles)}: left out as a title{remedy}")
    header, below = (None, rows[start:]) if options.no_header else (rows[start], rows[start + 1 :])
    if options.keep_all:
        body = [row for row in below if not row.is_blank]
    else:
        body = data_rows(header, below, notes)
    columns = column_names(header, body, notes)
    if short := [row for row in body if len(row.cells) <= max(columns)]:
        remedy = "if one in the middle is missing, add its delimiter"
        notes.append(f"{lines(short)}: too few cells, so the last columns are NULL; {remedy}")
    return Layout(columns, notes=notes), body
