"""Orders whose lines are in a list, and what each kind of entity must make of them, in Python."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

START = datetime(2024, 1, 1)
TRACKING = ["_load_id", "_ingested_at", "_source_row_id"]
COLUMNS = {
    "orders": ["id", "seen", "status", "lines", "op", *TRACKING],
    "till": ["id", "seen", "status", "line", "n", "op", *TRACKING],
}


@dataclass(frozen=True)
class Model:
    kind: str = "full"
    dedupes: bool = True
    # A line's own id is the key, so that it can move to another order.
    has_line_ids: bool = False
    # With a source that has a row for each line.
    is_merged: bool = False

    @property
    def keeps_versions(self):
        return self.kind == "versions"

    def __str__(self):
        order, seen = "order_id: {from: $.id}", "seen: {from: $.seen}," * self.dedupes
        rule = "quality: [{rule: range, min: 0, on_fail: quarantine}]"

        def mapping(source, selection, line, n):
            key, fields = (line, f"{order},") if self.has_line_ids else (f"{order}, {line}", "")
            return f"""---
mapping_version: 1
source: {source}
target: line
{selection}
key: {{{key}}}
fields: {{{fields} {seen} n: {{from: {n}, {rule}}}, shop: {{value: {source}}}}}
"""

        text = f"""
sources_version: 1
sources: {{orders: {{deleted_when: $.op = 'D'}}, till: {{deleted_when: $.op = 'D'}}}}
---
spec_version: 1
entities:
  line:
    grain: one line of an order
    key: [{"line" if self.has_line_ids else "order_id, line"}]
    materialization: {"full" if self.kind == "full" else "incremental_by_key"}
    scd: {"type2" if self.keeps_versions else "type1"}
    {"dedupe: {keep: latest_by, field: seen}" * self.dedupes}
    quarantine: {{retention: 999d}}
    fields:
      order_id: {{type: string}}
      line: {{type: int}}
      n: {{type: int}}
      shop: {{type: string}}
      {"seen: {type: timestamp}" * self.dedupes}
"""
        where = "where: $.status <> 'test'"
        line = "line: {from: $line.id}" if self.has_line_ids else "line: {position_of: line}"
        lists = (
            f"{where} AND $line.n IS DISTINCT FROM '0'\neach: {{line: $.lines}}\nper: [order_id]"
        )
        text += mapping("orders", lists, line, "$line.n")
        return text + mapping("till", where, "line: {from: $.line}", "$.n") * self.is_merged


@dataclass(frozen=True)
class Version:
    """One row of a source. `lines` are pairs of an id and `n`, or None where there is no list."""

    source: str
    order: str
    seen: datetime
    status: str | None
    lines: tuple | None
    is_deletion: bool
    number: int

    @property
    def arrived(self):
        return START + timedelta(days=100, minutes=self.number)

    def row(self):
        lines = json.dumps({"a": 1} if self.lines is None else [{"id": i, "n": n} for i, n in self.lines])  # fmt: skip
        values = self.lines[0] if self.source == "till" else [lines]
        op = "D" if self.is_deletion else "U"
        tracking = (self.number, self.arrived, self.number)
        return (self.order, self.seen, self.status, *values, op, *tracking)


class Shop:
    def __init__(self, random, model):
        self.random, self.model = random, model
        self.versions, self.purged = [], 0
        self._minutes = random.sample(range(100_000), 1000)

    def load(self, count):
        for _ in range(count):
            version = self._draw()
            while self._has_a_line_twice([*self.versions, version]):
                version = self._draw()
            self.versions.append(version)

    def send_in_order(self):
        self._minutes.sort(reverse=True)

    def purge(self):
        self.purged = len(self.versions)

    def write(self, warehouse):
        for table, columns in COLUMNS.items():
            held = self.versions[self.purged :]
            warehouse.load(table, columns, [v.row() for v in held if v.source == table])

    def _draw(self):
        pick = self.random.choice
        order, values = pick("abc"), [1, 1, 1, 1, 2, 2, 0, -1, "x"]
        lines = tuple(
            (i, pick(values)) for i in self.random.sample(range(1, 7), pick([0, 1, 2, 3]))
        )
        version = Version(
            "orders",
            order,
            START + timedelta(minutes=self._minutes.pop()),
            pick(["ok"] * 8 + ["test", None]),
            pick([lines] * 12 + [None]),
            self.random.random() < 0.1,
            len(self.versions) + 1,
        )
        if self.model.is_merged and self.random.random() < 0.3:
            return replace(version, source="till", lines=((pick([11, 12]), pick(values)),))
        earlier = [v for v in self.versions if (v.source, v.order) == ("orders", order) and v.lines]
        if earlier and self.random.random() < 0.4:
            return replace(version, lines=earlier[-1].lines[: pick([1, 2, 3])])
        return version

    def _has_a_line_twice(self, versions):
        """That would stop a run."""
        latest = (history[-1] for history in self._histories(versions))
        keys = [key for version in latest for key, _ in self._elements(version)]
        return len(keys) != len(set(keys))

    def _histories(self, versions):
        by_parent = {}
        for version in sorted(versions, key=self._time):
            parent = self._key(version, 0) if version.source == "till" else version.order
            by_parent.setdefault(parent, []).append(version)
        return by_parent.values()

    def _time(self, version):
        return version.seen if self.model.dedupes else version.arrived

    def _key(self, version, index):
        id = version.lines[index][0]
        if self.model.has_line_ids:
            return (id,)
        return version.order, id if version.source == "till" else index + 1

    def _elements(self, version):
        """Those that `where` keeps, as a key and `n`."""
        if version.is_deletion or version.status != "ok":
            return []
        return [
            (self._key(version, index), n)
            for index, (_, n) in enumerate(version.lines or ())
            if n != 0 or version.source == "till"
        ]

    def current(self):
        """Each order, line, `n` and shop."""
        return sorted(
            (version.order, key[-1], n, version.source)
            for *_, version in self._histories(self.versions)
            for key, n in self._elements(version)
            if is_sound(n)
        )

    def open_rejects(self):
        """Each source's row, and which of its elements."""
        found = []
        for history in self._histories(self.versions):
            for version in history[-1:]:
                if version.lines is None and not version.is_deletion:
                    found.append((str(version.number), None))
                for key, n in self._elements(version):
                    index = [self._key(version, i) for i in range(len(version.lines))].index(key)
                    element = str(index + 1) if version.source == "orders" else None
                    found += [(str(version.number), element)] * (not is_sound(n))
        return sorted(found, key=repr)

    def counts(self):
        counts = Counter()
        for version in self.versions:
            if version.is_deletion:
                counts["deleted"] += len(version.lines or [None])
            elif version.lines == ():
                counts["empty"] += 1
            for _, n in version.lines or () if not version.is_deletion else ():
                is_false = version.status == "test" or (n == 0 and version.source == "orders")
                counts["filtered"] += is_false or version.status is None
                counts["filtered_null"] += not is_false and version.status is None
        return [counts[name] for name in ("deleted", "filtered", "filtered_null", "empty")]

    def spans(self):
        """The same as `current`, with when each held. A line must stay with one order."""
        spans = []
        for history in self._histories(self.versions):
            ends = [*map(self._time, history[1:]), None]
            before = {}
            for version, end in zip(history, ends, strict=True):
                now = {}
                for key, n in self._elements(version):
                    row = (version.order, key[-1], n, version.source)
                    if row in before and not self.model.dedupes:
                        now[row] = before[row]
                        now[row][-1] = end
                    elif is_sound(n):
                        now[row] = [*row, self._time(version), end]
                        spans.append(now[row])
                before = now
        return sorted(map(tuple, spans), key=repr)


def is_sound(n):
    return n != "x" and n >= 0


def check(warehouse, shop):
    model, columns = shop.model, "order_id, line, n, shop"
    is_current = "WHERE valid_to IS NULL" * model.keeps_versions
    assert (
        sorted(warehouse.rows(f"SELECT {columns} FROM silver.line {is_current}")) == shop.current()
    )
    if model.keeps_versions and not model.has_line_ids:
        spans = warehouse.sorted(f"SELECT {columns}, valid_from, valid_to FROM silver.line")
        assert spans == shop.spans()
    elif model.keeps_versions:
        spans = warehouse.rows("SELECT line, valid_from, valid_to FROM silver.line")
        spans.sort(key=lambda span: (span[0], span[1], span[2] or datetime.max))
        for (line, _, end), (next_line, start, _) in pairwise(spans):
            assert line != next_line or end <= start, "two versions of a line hold at once"
