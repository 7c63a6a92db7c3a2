"""The reports that are a table in plain text: CSV, Markdown and aligned columns."""

import csv
import io
import re

from winze_daemon.render.lineage.wording import COLUMNS, cells, summary, title, visible, width
from winze_protocol.messages import Lineage


def write_csv(lineage: Lineage) -> bytes:
    text = io.StringIO()
    rows = ((*row[:2], *map(_not_a_formula, row[2:])) for row in cells(lineage))
    csv.writer(text).writerows([COLUMNS, *rows])
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def write_markdown(lineage: Lineage) -> bytes:
    rows = [COLUMNS, ("---", "--:", "---", "---")]
    for direction, depth, *names in cells(lineage):
        object, mapping = (_code(name).replace("|", r"\|") for name in names)
        rows.append((direction, str(depth), object, mapping))
    heading = f"# Lineage of {_code(visible(lineage.root))}"
    return _lines(heading, "", summary(lineage), "", *(f"| {' | '.join(row)} |" for row in rows))


def write_text(lineage: Lineage) -> bytes:
    rows = [COLUMNS, *([*map(str, row)] for row in cells(lineage))]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * count for count in widths])
    table = (
        f"{way:<{widths[0]}}  {depth:>{widths[1]}}  {name}{' ' * (widths[2] - width(name))}  {by}"
        for way, depth, name, by in rows
    )
    return _lines(title(lineage), summary(lineage), "", *table)


def _not_a_formula(name: str) -> str:
    """A name's own apostrophe is doubled, so that a program can always drop the first."""
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@'")) else name


def _code(text: str) -> str:
    """Only in a code span is GitHub sure to see no markup, mention, link or emoji."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text.strip("` ") != text and text.strip() else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
