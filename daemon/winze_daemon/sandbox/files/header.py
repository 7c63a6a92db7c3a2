"""Which row names the columns, and what each is then called."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import islice

from winze_daemon.sandbox.files.cells import (
    ROWS_SEEN,
    Row,
    holds_values,
    is_identifier,
    is_value,
    is_word,
    lines,
    names_values,
    numbered,
)
from winze_daemon.sandbox.files.layout import MAX_COLUMNS
from winze_daemon.sandbox.files.options import Options, Unreadable

_YEAR_OR_DAY = re.compile(r"(19|20)[0-9]{2}(-[0-9]{2}){0,2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{2,4}")


def find_header(rows: list[Row], options: Options, expected: Collection[str]) -> int:
    """Its index, or without one that of the first row of data. `expected` are in lower case."""
    if options.header_line:
        for index, row in enumerate(rows):
            if row.line == options.header_line and not row.is_blank:
                return index
        raise Unreadable(f"no row starts at line {options.header_line}; mend {{header_line}}")
    filled = list(islice((i for i, row in enumerate(rows) if not row.is_blank), ROWS_SEEN))
    if not filled:
        raise Unreadable("it is empty")
    start = _after_titles(rows, filled)
    if not options.no_header:
        start = _after_groups(rows, [index for index in filled if index >= start])
    header, below = rows[start], [rows[index] for index in filled if index > start]
    is_expected = any(_tidied(cell).lower() in expected for cell in header.cells)
    if options.no_header or is_expected:
        return start
    if _looks_like_data(header, below):
        raise Unreadable(
            f"the row at line {header.line} looks like data, and not like a header; "
            f"say {{no_header}}, or {{header_line}} {header.line} if it does name the columns"
        )
    titles = [rows[index] for index in filled if index < start]
    is_plain = (
        not titles
        or rows[start - 1].is_blank
        or any(holds_values(below, position) for position in header.filled)
        or (len(header.filled) > 2 and len(titles[-1].filled) == 1)
    )
    if not is_plain:
        raise Unreadable(
            f"line {titles[-1].line} could be a title or the header, with fewer cells than "
            f"line {header.line}; say which with {{header_line}}, or name another {{delimiter}}"
        )
    return start


def _after_groups(rows: list[Row], filled: list[int]) -> int:
    """A row that names groups of columns leaves gaps, under which the next has the names."""
    upper, *others = (rows[index] for index in filled)
    if not others or all(map(upper.at, names_values(others[0], others[1:]))):
        return filled[0]
    if set(upper.filled) <= set(others[0].filled):
        return filled[1]
    raise Unreadable(
        f"{lines([upper, others[0]])} each name some of the columns; "
        "put the names in one row, or choose one with {header_line}"
    )


def _after_titles(rows: list[Row], filled: list[int]) -> int:
    """A title has far fewer cells than the table, or has fewer and stands apart from it."""
    extents = {index: rows[index].filled[-1] + 1 for index in filled}
    common = Counter(extent for extent in extents.values() if extent > 1)
    width = max(common, key=lambda extent: (common[extent], extent), default=1)
    first_wide = next(index for index in filled if extents[index] >= width)
    gaps = [index for index in range(first_wide) if rows[index].is_blank and index > filled[0]]
    start = filled[0]
    if gaps and not any(map(is_value, map(str.strip, rows[gaps[-1] + 1].cells))):
        start = gaps[-1] + 1
    for index in filled[filled.index(start) :]:
        row = rows[index]
        is_narrow = extents[index] == 1 < width or 2 * extents[index] <= width >= 4
        is_comment = row.at(0).startswith("#") and extents[index] < width
        if not (is_narrow or is_comment):
            return index
    return start


def _looks_like_data(header: Row, below: list[Row]) -> bool:
    valued = [p for p in header.filled if is_value(header.at(p)) and holds_values(below, p)]
    # As in a table with a column for each year, or one whose columns pandas has numbered.
    are_periods = all(_YEAR_OR_DAY.fullmatch(header.at(position)) for position in valued)
    names = [header.at(position) for position in valued]
    is_a_series = len(set(names)) == len(names) > 1 and valued[-1] - valued[0] < len(valued)
    is_numbering = names == list(map(str, range(max(len(names), 2))))
    if any(is_identifier(name) for name in names):
        return True
    if is_numbering or any(is_word(header.at(p)) and holds_values(below, p) for p in header.filled):
        return False
    # Among words alone, the one sign is a name that is also a value of its column.
    others = [row for row in below if row.cells != header.cells]
    if not valued and any(row.at(p) == header.at(p) for row in others for p in header.filled):
        return True
    is_wide = are_periods and is_a_series and not _YEAR_OR_DAY.fullmatch(below[0].at(valued[0]))
    return bool(valued) and not is_wide


def column_names(header: Row | None, body: list[Row], notes: list[str]) -> dict[int, str]:
    """By position. One with no name and no values is only a stray delimiter."""
    width = len(header.cells) if header else max(len(row.cells) for row in body)
    if header and (wide := [row for row in body if "".join(row.cells[width:]).strip()]):
        raise Unreadable(
            f"{lines(wide)}: more cells than the {width} of the header at line {header.line}; "
            "quote each value that holds the delimiter, name every column, "
            "or give another {header_line} or {delimiter}"
        )
    if width > MAX_COLUMNS:
        raise Unreadable(f"it has {width} columns, and a sample has at most {MAX_COLUMNS}")
    written = {p: _tidied(header.at(p)) if header else "" for p in range(width)}
    taken, seen, names = {name.lower() for name in written.values()}, set(), {}
    for position, name in written.items():
        if not (name or any(row.at(position) for row in body)):
            continue
        if name and name.lower() not in seen:
            names[position] = name
        else:
            names[position] = _free(name or f"column_{position + 1}", taken)
        seen.add(name.lower())
    if header and (unnamed := [p for p in names if not written[p]]):
        which = numbered("column", [position + 1 for position in unnamed])
        outcome = f"named by position, as in `{names[unnamed[0]]}`"
        notes.append(f"{which}: no name at line {header.line}, so {outcome}")
    if repeated := [p for p in names if written[p] and names[p] != written[p]]:
        which = numbered("column", [position + 1 for position in repeated])
        notes.append(f"{which}: the name of an earlier column, so with a number after it")
    return names


def _tidied(name: str) -> str:
    return re.sub(r" *[\x00-\x1f\x7f-\x9f\u2028\u2029]+ *", " ", name).strip()


def _free(name: str, taken: set[str]) -> str:
    free, number = name, 1
    while free.lower() in taken:
        number += 1
        free = f"{name}_{number}"
    taken.add(free.lower())
    return free
