"""The PDF report. Lines are placed one by one, so a row can be taller than a page."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, zip_longest

from winze_daemon.render.lineage.wording import COLUMNS, cells, error_lines, summary, title
from winze_engine import with_checkpoints
from winze_protocol.messages import Lineage
from winze_protocol.text import printable, spelt

# In points, on A4.
_MARGIN, _TOP, _BOTTOM, _FOOT = 48, 56, 786, 812
_WIDTHS = (64, 37, 178, 102, 68, 50)
_WIDTH = sum(_WIDTHS)
_PADDING, _LEADING = 6, 12

_INK, _MUTED, _ACCENT, _RULE, _BAND = "#1B1F2A", "#626A7C", "#3F4FC4", "#DFE2EA", "#EEF0FB"
_ALARM = "#B3261E"
_FONTS = {"": "SourceSansPro-Regular.ttf", "B": "SourceSansPro-Semibold.ttf"}
# The real date would make the bytes differ on every run.
_CREATED = datetime(2000, 1, 1, tzinfo=UTC)
_WORD = re.compile(r"[^.:/_ ]+[.:/_ ]*|.")
_SPELT_NOTE = r"A character that the font lacks is shown by its Unicode number, as in \u6f22."


def write(lineage: Lineage) -> bytes:
    document = _Document(title(lineage))
    document.paragraph("LINEAGE", "B", 9, _ACCENT)
    document.paragraph(printable(lineage.root), "B", 17, _INK)
    document.paragraph(summary(lineage), "", 10.5, _MUTED)
    for line in error_lines(lineage):
        document.paragraph(line, "B", 9.5, _ALARM)
    rows = [[*map(str, row)] for row in cells(lineage)]
    if any(
        document.in_font(text) != text for text in with_checkpoints(chain([title(lineage)], *rows))
    ):
        document.paragraph(_SPELT_NOTE, "", 8.5, _MUTED)
    document.table(rows)
    return bytes(document.pdf.output())


class _Document:
    def __init__(self, title: str) -> None:
        from importlib.resources import files

        from fpdf import FPDF

        self.pdf = FPDF(unit="pt", format="A4")
        # Or fpdf2 2.8.1 puts the number of pages in place of `{nb}` in a name.
        self.pdf.alias_nb_pages("")
        self.pdf.set_title(title)
        self.pdf.set_creation_date(_CREATED)
        for style, name in _FONTS.items():
            self.pdf.add_font("text", style, str(files("font_source_sans_pro") / "files" / name))
        self._y: float = _TOP
        self._turn_page()

    def paragraph(self, text: str, style: str, size: float, colour: str) -> None:
        self._use(style, size, colour)
        for line in list(self._wrapped(text, _WIDTH)):
            if self._y + size > _BOTTOM:
                self._turn_page()
                self._use(style, size, colour)
            self.pdf.text(_MARGIN, self._y + size, line)
            self._y += size * 1.25
        self._y += 4

    def table(self, rows: list[list[str]]) -> None:
        self._y += 12
        self._head()
        for row in with_checkpoints(rows):
            wrapped = (
                self._wrapped(t, w - 2 * _PADDING) for t, w in zip(row, _WIDTHS, strict=True)
            )
            lines = list(zip_longest(*wrapped, fillvalue=""))
            self._make_room(min(len(lines), 10) * _LEADING + _PADDING)
            self._y += _PADDING / 2
            for line in lines:
                self._make_room(_LEADING)
                self._line(line)
            self._y += _PADDING / 2 + 1
            self.pdf.line(_MARGIN, self._y, _MARGIN + _WIDTH, self._y)

    def in_font(self, text: str) -> str:
        known = self.pdf.current_font.cmap  # type: ignore[union-attr]
        return "".join(c if ord(c) in known else spelt(c) for c in text)

    def _head(self) -> None:
        self.pdf.rect(_MARGIN, self._y, _WIDTH, _LEADING + 8, style="F")
        self._y += 4
        self._use("B", 9, _ACCENT)
        self._line(COLUMNS)
        self._y += 4
        self._use("", 9, _INK)

    def _line(self, texts: Sequence[str]) -> None:
        for column, text in enumerate(texts):
            if text:
                self.pdf.text(_MARGIN + sum(_WIDTHS[:column]) + _PADDING, self._y + 9, text)
        self._y += _LEADING

    def _make_room(self, height: float) -> None:
        if self._y + height > _BOTTOM:
            self._turn_page()
            self._head()

    def _turn_page(self) -> None:
        self.pdf.add_page()
        self.pdf.set_draw_color(_RULE)
        self.pdf.set_fill_color(_BAND)
        self._use("", 8, _MUTED)
        self.pdf.text(_MARGIN, _FOOT, f"winze · page {self.pdf.page_no()}")
        self._y = _TOP

    def _use(self, style: str, size: float, colour: str) -> None:
        self.pdf.set_font("text", style, size)
        self.pdf.set_text_color(colour)

    def _wrapped(self, text: str, room: float) -> Iterator[str]:
        """Breaks between the parts of a selector where it can, and anywhere where it must."""
        measure = self.pdf.get_string_width
        line, used = "", 0.0
        for word in _WORD.findall(self.in_font(text)):
            for piece in [word] if measure(word) <= room else word:
                if used + (more := measure(piece)) > room:
                    yield line
                    line, used = "", 0
                line, used = line + piece, used + more
        yield line
