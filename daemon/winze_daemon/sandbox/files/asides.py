"""The rows below a header that are no data: units, totals, a footer, the header again."""

import re
from collections.abc import Sequence
from decimal import Decimal

from winze_daemon.sandbox.files.cells import (
    ROWS_SEEN,
    Row,
    amount,
    holds_values,
    is_number,
    is_value,
    is_word,
    lines,
    names_values,
)
from winze_daemon.sandbox.files.options import Unreadable

_MOST_TOTALS, _MOST_FOOTER_ROWS = 3, 20
# Among fewer rows, one may be the sum of the others by chance.
_ENOUGH_ROWS = 3
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totaal|totale|sum|summe|suma?|gesamt(summe)?|razem|итого|合計|总计)"
    r"( ?[:(].*| (général|general|geral|for .*|of .*))?",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].*|.{0,8}[%/°$€£¥²³µ].{0,8}|[kmcnd]?(m|g|l|s|w|wh|v|a|pa|hz|j|n|b|mol)[23]?|[A-Z]{3}"
    r"|t|h|min|sec|in|ft|mi|lbs?|oz|ha|mph|rpm|ppm|bar|psi|pcs|units?|count|percent|deg ?[cf]?"
    r"|(second|minute|hour|day|week|month|year)s?|[KMG]?[BWVAJN]h?|k?Pa|hPa|k?Hz|m?L|[CFK]"
)


def data_rows(header: Row | None, rows: list[Row], notes: list[str]) -> list[Row]:
    """Each row that is left out gets a note, as does one that only may be no data."""

    def leave_out(found: Sequence[Row], what: str) -> None:
        if found:
            notes.append(f"{lines(found)}: left out as {what}; {{keep_all}} keeps every row")
            gone = {row.line for row in found}
            body[:] = [row for row in body if row.line not in gone]

    def doubt(found: Sequence[Row], what: str) -> None:
        if found:
            remedy = "if so, delete it from the file, or leave it out with `where`"
            notes.append(f"{lines(found)}: kept, but may be {what}; {remedy}")

    body = [row for row in rows if not row.is_blank]
    if header and len(header.filled) > 1:
        leave_out([row for row in body if row.cells == header.cells], "the header again")
    if body and len((header or body[0]).filled) > 1:
        leave_out(_footer(rows, body), "a footer")
    _check_is_one_table(rows, body)
    if header and _is_text_above_numbers(body):
        (leave_out if _has_only_units(body) else doubt)(body[:1], "a row of units")
    leave_out(_totals(body), "totals of the other rows")
    if labelled := list(filter(_is_labelled, body)):
        leave_out(_subtotals(body), "totals of the rows above")
        labelled = list(filter(_is_labelled, body))
    doubt(labelled or _unlabelled_sum(body), "a row of totals")
    return body


def _footer(rows: list[Row], body: list[Row]) -> list[Row]:
    """The last rows, if each is a remark: words in its first cell, and little or nothing more."""
    width = max(len(row.filled) for row in body[:ROWS_SEEN])
    start = len(body)
    while start > max(len(body) - _MOST_FOOTER_ROWS, 1) and _is_remark(body[start - 1], width):
        start -= 1
    blanks = {row.line for row in rows[-3 * _MOST_FOOTER_ROWS :] if row.is_blank}
    for index in range(start, len(body)):
        above, row = body[:index][-ROWS_SEEN:], body[index]
        is_apart = row.line - 1 in blanks and above[-1].line - 1 not in blanks
        if is_apart or (len(row.filled) == 1 and _stands_out(row.at(0), above)):
            return body[index:]
    return []


def _stands_out(text: str, above: list[Row]) -> bool:
    """From the first column, as a name that has nothing beside it does not."""
    if not any(map(str.isalnum, text)):
        return len(text) > 2
    others = [row.at(0) for row in above]
    is_longer = text.count(" ") > max(other.count(" ") for other in others) + 1
    has_label = ": " in text and not any(": " in other for other in others)
    return " " in text and (is_longer or has_label or holds_values(above, 0))


def _check_is_one_table(rows: list[Row], body: list[Row]) -> None:
    blanks = {row.line for row in rows if row.is_blank} if len(rows) > len(body) else set()
    for index, row in enumerate(body[1:-1] if blanks else (), 1):
        is_apart = row.line - 1 in blanks and body[index - 1].line - 1 not in blanks
        if not is_apart or _is_labelled(row):
            continue
        above, following = body[max(index - ROWS_SEEN, 0) : index], body[index + 1]
        # Its title may come first.
        heads = [row] if len(row.filled) > 1 else [following]
        if any(len(head.filled) > 1 and names_values(head, above) for head in heads):
            raise Unreadable(
                f"another table seems to start at line {row.line}; "
                "give each table a file of its own, or say {keep_all} if there is only one"
            )


def _is_remark(row: Row, width: int) -> bool:
    most = 2 if width > 3 else 1
    is_words = bool(row.at(0)) and not is_value(row.at(0))
    return is_words and row.filled[-1] < most <= width - 1


def _number_columns(rows: Sequence[Row]) -> list[int]:
    columns = []
    for position in range(max((len(row.cells) for row in rows), default=0)):
        cells = [cell for row in rows if (cell := row.at(position))]
        known = [cell for cell in cells if is_word(cell) or is_value(cell)]
        if known and all(map(is_number, known)):
            columns.append(position)
    return columns


def _is_text_above_numbers(body: list[Row]) -> bool:
    if len(body) < 2 or any(is_value(cell.strip()) for cell in body[0].cells):
        return False
    cells = (body[0].at(position) for position in _number_columns(body[1:ROWS_SEEN]))
    return any(map(is_word, cells))


def _has_only_units(body: list[Row]) -> bool:
    """It says nothing in a column of text, where a row of data would have its name."""
    first, numbers = body[0], _number_columns(body[1:ROWS_SEEN])
    others = (first.at(position) for position in first.filled if position not in numbers)
    are_units = all(_UNIT.fullmatch(first.at(p)) for p in numbers if is_word(first.at(p)))
    return len(body[1].filled) > 1 and are_units and all(cell[0] in "([" for cell in others)


def _is_labelled(row: Row) -> bool:
    label = next(filter(None, map(str.strip, row.cells)))
    return len(row.cells) > 1 and _TOTAL.fullmatch(label) is not None


def _totals(body: list[Row]) -> list[Row]:
    """The first row and the last few, if they are marked as totals and are the sums of the rest."""
    ends = [*body[:1], *body[1:][-_MOST_TOTALS:]]
    marked = [row for row in ends if _is_labelled(row)]
    if not marked:
        marked = [row for row in (body[-1:] + body[:1]) if _has_only_numbers(row, body)][:1]
    if not marked:
        return []
    rest = [row for row in body if row not in marked and not _is_labelled(row)]
    is_chance = len(rest) <= _ENOUGH_ROWS and not _is_labelled(marked[0])
    return [row for row in marked if rest and _columns_summed(row, rest, every=is_chance)]


def _subtotals(body: list[Row]) -> list[Row]:
    found, start = [], 0
    for index, row in enumerate(body):
        if _is_labelled(row):
            if _columns_summed(row, body[start:index]):
                found.append(row)
            start = index + 1
    return found


def _has_only_numbers(row: Row, body: list[Row]) -> bool:
    """And lacks a cell that every other row has. Digits in the first column are rather its id."""
    if len(body) < 3 or row.at(0).isdigit():
        return False
    if not all(is_number(row.at(position)) for position in row.filled):
        return False
    blank = set(range(len(body[1].cells))) - set(row.filled)
    return any(all(other.at(position) for other in body if other is not row) for position in blank)


def _unlabelled_sum(body: list[Row]) -> list[Row]:
    """With a label in a language that `_TOTAL` lacks, or with none and only some sums."""
    if len(body) <= _ENOUGH_ROWS:
        return []
    last = body[-1]
    numbers = [position for position in last.filled if is_number(last.at(position))]
    others = (last.at(position) for position in last.filled if position not in numbers)
    # A date or an address is a row's own, and to add up every row is slow.
    if any(map(is_value, others)):
        return []
    every = not _has_only_numbers(last, body)
    return [last] if numbers and _columns_summed(last, body[:-1], every) else []


def _columns_summed(total: Row, rows: list[Row], every: bool = False) -> bool:
    numbers = (position for position in total.filled if is_number(total.at(position)))
    verdicts = (
        any(_is_sum(total, rows, position, point) for point in ".,") for position in numbers
    )
    return all(verdicts) if every else any(verdicts)


def _is_sum(total: Row, rows: list[Row], position: int, point: str) -> bool:
    stated, found = amount(total.at(position), point), Decimal()
    for row in rows:
        found += amount(row.at(position), point) or 0
    if not stated:
        return False
    # Each of the rows may have been rounded to the total's decimals.
    decimals = -int(stated.as_tuple().exponent)
    slack = Decimal(len(rows)).sqrt() / 10**decimals if decimals else 0
    return abs(stated - found) <= min(slack, abs(stated) / 100)
