"""The stages in which a source's values are worked out. Each adds columns to the one before."""

import re

from winze_engine.sql.dialects.dialect import Dialect
from winze_engine.sql.dialects.parts import Spread
from winze_engine.sql.query import Stage
from winze_engine.sql.text.quoting import is_plain, shorten

# The depths from one list's elements to the next one's. No value needs so many layers.
LEVEL = 1_000_000
# After all the others.
LAST = 100 * LEVEL

_LONGEST_TAG = len("__timestamp99")


class Layers:
    """Columns by depth. One may use those of any lesser depth, and at depth 0 the row `src`."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._lines: dict[int, list[str]] = {0: []}
        self._joins: dict[int, str] = {}
        self._owners: set[str] = set()

    def at(self, depth: int) -> list[str]:
        return self._lines.setdefault(depth, [])

    def spread(self, depth: int, rows: Spread) -> None:
        self.at(depth).append(rows.columns)
        self._joins[depth] = rows.join

    def owner(self, name: str) -> str:
        """The start of `<name>__<tag>`, made so that no such name needs quotes."""
        if not is_plain(name + "__"):
            name = re.sub("^(?![a-z])|[^a-z0-9]+", "_", name.lower())
        limit = self._dialect.max_name_bytes
        while (owner := shorten(name, limit and limit - _LONGEST_TAG)) in self._owners:
            name += "_"
        self._owners.add(owner)
        return owner

    def identifier(self, name: str) -> str:
        return self._dialect.identifier(shorten(name, self._dialect.max_name_bytes))

    def _stage_name(self, prefix: str, purpose: str) -> str:
        """It must not hide `<prefix>__text`, the column of a field with its source's name."""
        return self.identifier(
            f"{prefix}__{purpose}{'_rows' if self._dialect.prefers_tables else ''}"
        )

    def stages(self, prefix: str, relation_sql: str) -> list[Stage]:
        name, fence = self._stage_name(prefix, "text"), self._dialect.fence
        comment = "Takes each value that is needed from its column."
        read = self._lines[0] or ["1 AS _row"]
        first = Stage.of(name, comment, read, f"{relation_sql} AS src", fence)
        return [first, *self.after(prefix, first.name)]

    def after(self, prefix: str, previous: str) -> list[Stage]:
        """Those from depth 1 on, over a stage that has what they use."""
        stages: list[Stage] = []
        last = max(depth for depth in self._lines if depth < LAST)
        for depth, lines in sorted(self._lines.items())[1:]:
            name, comment = _purpose(depth, lines, is_last=depth == last)
            name = self._stage_name(prefix, name)
            if any(stage.name == name for stage in stages):
                column = re.findall(r"\w+", lines[0].rpartition(" AS ")[2])[-1]
                name = self._stage_name(prefix, column)
            join = self._joins.get(depth, "")
            columns = [f"{previous}.*" if join else "*", *lines]
            stages.append(Stage.of(name, comment, columns, previous, join, self._dialect.fence))
            previous = name
        return stages


def _purpose(depth: int, lines: list[str], is_last: bool) -> tuple[str, str]:
    """The name and the comment of a stage, from the tags that end the names of its columns."""
    if depth == LAST:
        return "selected", "Which rows are left out: by `where`, or for a list with no elements."
    if depth % LEVEL == 0:
        return "elements", "A row for each element of the list, or one if it has none."
    if is_last:
        return "typed", "Gives each value its type. One that cannot be read is NULL here."
    tags = {line.rpartition("__")[2].rstrip("0123456789") for line in lines}
    if "json" in tags:
        return "parsed", "Parses the JSON. What is malformed is NULL here."
    if tags == {"text"}:
        return "extracted", "Works out the text that is to be cast."
    if not tags.isdisjoint(("int", "decimal", "bool", "date", "timestamp")):
        return "cast", "Casts the values that later stages build on."
    return "calculated", "Works out a part of a calculation, exactly."
