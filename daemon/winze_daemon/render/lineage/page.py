"""The HTML report: one file that loads nothing and runs nothing."""

from html import escape
from pathlib import Path
from string import Template

from winze_daemon.render.lineage import svg
from winze_daemon.render.lineage.wording import COLUMNS, cells, error_lines, summary, title
from winze_protocol.messages import Lineage
from winze_protocol.text import printable


def write(lineage: Lineage) -> bytes:
    anchors: dict[str, str] = {}
    rows = []
    for number, (row, values) in enumerate(zip(lineage.rows, cells(lineage), strict=True), 1):
        anchors.setdefault(row.object, f"#row-{number}")
        data = "".join(f"<td>{escape(str(value))}</td>" for value in values)
        rows.append(f'<tr id="row-{number}">{data}</tr>')
    page = Template(Path(__file__).with_name("page.html").read_text("utf-8")).substitute(
        title=escape(title(lineage)),
        root=escape(printable(lineage.root)),
        summary=summary(lineage),
        errors="".join(f'<p class="error">{escape(line)}</p>\n' for line in error_lines(lineage)),
        drawing=svg.draw(lineage, anchors.get),
        legend="".join(f'<li style="--key: {c}">{kind}</li>' for kind, c in svg.COLOURS.items()),
        columns="".join(f'<th scope="col">{name}</th>' for name in COLUMNS),
        rows="\n".join(rows),
    )
    return page.encode()
