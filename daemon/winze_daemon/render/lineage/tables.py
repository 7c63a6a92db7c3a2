"""The reports that are a table in plain text: CSV, Markdown and aligned columns."""

import csv
import io
import re
from collections.abc import Sequence

from winze_daemon.render.lineage.wording import (
    COLUMNS,
    HAS_ERRORS,
    cells,
    error_cells,
    error_lines,
    summary,
    title,
)
from winze_protocol.messages import Lineage
from winze_protocol.spreadsheets import not_a_formula
from winze_protocol.text import printable, width


def write_csv(lineage: Lineage) -> bytes:
    text = io.StringIO()
    errors = [
        ("error", "", place, f"{HAS_ERRORS} {why}", "", "") for place, why in error_cells(lineage)
    ]
    rows = ((*row[:2], *map(not_a_formula, row[2:])) for row in [*errors, *cells(lineage)])
    csv.writer(text).writerows([COLUMNS, *rows])
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def write_markdown(lineage: Lineage) -> bytes:
    rows: list[Sequence[str]] = [COLUMNS, ("---", "--:", "---", "---", "---", "---")]
    for direction, depth, *names, influence in cells(lineage):
        spans = (name and _code(name).replace("|", r"\|") for name in names)
        rows.append((direction, str(depth), *spans, influence))
    head = [f"# Lineage of {_code(printable(lineage.root))}", "", summary(lineage), ""]
    if errors := error_cells(lineage):
        head += [
            f"**{HAS_ERRORS}**",
            "",
            *(f"- {_code(at)}: {_code(why)}" for at, why in errors),
            "",
        ]
    return _lines(*head, *(f"| {' | '.join(row)} |" for row in rows))


def write_text(lineage: Lineage) -> bytes:
    rows = [COLUMNS, *([*map(str, row)] for row in cells(lineage))]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * count for count in widths])

    def aligned(way: str, depth: str, *others: str) -> str:
        texts = (way, depth.rjust(widths[1]), *others)
        padded = (
            text + " " * (room - width(text)) for text, room in zip(texts, widths, strict=True)
        )
        return "  ".join(padded).rstrip()

    table = (aligned(*row) for row in rows)
    return _lines(title(lineage), summary(lineage), *error_lines(lineage), "", *table)


def _code(text: str) -> str:
    """Only in a code span is GitHub sure to see no markup, mention, link or emoji."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text.strip("` ") != text and text.strip() else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
