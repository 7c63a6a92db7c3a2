"""A model that is edited, and three loaders that deliver to it, each in its own way."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import duckdb

from tests.support import engine_of
from tests.warehouses import Warehouse
from winze_engine.model.privacy import Privacy
from winze_engine.preview.script import ScriptWriter
from winze_selectors import Relation

VALUES = ["id", "seen", "n", "tag", "owner", "card"]
COLUMNS = {
    "log": [*VALUES, "op", "_load_id", "_ingested_at", "_source_row_id"],
    "mirror": [*VALUES, "_fivetran_synced", "_fivetran_deleted:BOOLEAN"],
    "snapshot": VALUES,
    "owners": ["id"],
}
START = datetime(2024, 1, 1)


@dataclass(frozen=True)
class Model:
    is_incremental: bool = True
    keeps_versions: bool = False
    upper_key: bool = False
    tag: str | None = "tag"
    log: str = "log"
    least: int = 0
    reads_words: bool = False
    redacts: bool = False
    table: str = "item"

    def edited(self, random):
        name, choices = random.choice(
            [
                ("is_incremental", [True, False]),
                ("keeps_versions", [True, False]),
                ("upper_key", [True, False]),
                ("tag", ["tag", "label", None]),
                ("log", ["log", "journal"]),
                ("least", [0, 2, -9]),
                ("reads_words", [True, False]),
                ("redacts", [True, False]),
                ("table", ["item", "dim_item"]),
            ]
        )
        return replace(
            self, **{name: random.choice([c for c in choices if c != getattr(self, name)])}
        )

    def __str__(self):
        tag_field = {
            "tag": "tag: {type: string}",
            "label": "label: {type: string, renamed_from: tag}",
            None: "",
        }[self.tag]
        text = f"""
sources_version: 1
sources:
  {self.log}: {{table: log, deleted_when: "$.op = 'D'"{", renamed_from: log" * (self.log != "log")}}}
  mirror: {{loader: fivetran}}
  snapshot: {{deleted_when: absent}}
---
spec_version: 1
entities:
  owner: {{grain: g, key: [id], fields: {{id: {{type: string}}}}}}
  item:
    grain: g
    key: [id]
    table: {self.table}
    materialization: {"incremental_by_key" if self.is_incremental else "full"}
    scd: {"type2" if self.has_versions else "type1"}
    fields:
      id: {{type: string}}
      seen: {{type: timestamp}}
      n: {{type: int}}
      owner: {{type: string}}
      {tag_field}
    dedupe: {{keep: latest_by, field: seen}}
    quarantine: {{retention: 999d, redact: [{"$.card" * self.redacts}]}}
    quality: [{{rule: referential, via: owned, on_missing: unknown_member}}]
relationships: [{{name: owned, from: item, to: owner, via: {{owner: id}}, cardinality: many_to_one}}]
---
{{mapping_version: 1, source: owners, target: owner, key: {{id: {{from: $.id}}}}}}
"""
        return text + "".join(map(self._mapping, (self.log, "mirror", "snapshot")))

    @property
    def has_versions(self):
        return self.is_incremental and self.keeps_versions

    def _mapping(self, source):
        tag = f"{self.tag}: {{from: $.tag, quality: [{{rule: unique, on_fail: flag}}]}}"
        return f"""---
mapping_version: 1
source: {source}
target: item
key: {{id: {{from: $.id, transform: [{"upper" * self.upper_key}]}}}}
fields:
  seen: {{from: $.seen}}
  owner: {{from: $.owner}}
  n:
    from: $.n
    transform: [{"{enum_map: [many, 40]}, " * self.reads_words}to_int]
    quality: [{{rule: range, min: {self.least}, on_fail: quarantine}}]
  {tag if self.tag else ""}
"""


class Loaders:
    """`held` is what each table has now, and `purged` what it has lost that still counts."""

    def __init__(self, random):
        self.random = random
        self.held = {table: [] for table in COLUMNS}
        self.purged = {table: [] for table in COLUMNS}
        self._loads, self._next_id = 0, 1
        self._minutes = random.sample(range(100_000), 10_000)

    def load(self):
        self._loads += 1
        for deliver in (self._append, self._update_in_place, self._snapshot, self._owners):
            deliver()

    def purge(self):
        """Some rows, or all, after which the ids start again."""
        share = self.random.choice([0.5, 1])
        for table in ("log", "mirror"):
            rows, self.held[table] = self.held[table], []
            for row in rows:
                (self.purged if self.random.random() < share else self.held)[table].append(row)
        if not self.held["log"]:
            self._next_id = 1

    def write(self, warehouse, with_purged=False):
        for table, columns in COLUMNS.items():
            warehouse.load(table, columns, self.held[table] + self.purged[table] * with_purged)

    @property
    def _now(self):
        return START + timedelta(days=100 + self._loads)

    def _values(self, prefix, seen=None):
        pick = self.random.choice
        # Two versions never share a time, and those of one key come in any order.
        seen = seen or START + timedelta(minutes=self._minutes.pop())
        id = pick([prefix, prefix, prefix.upper()]) + pick("123")
        n = pick([1, 3, 3, 5, 5, -1, "many", None])
        return (id, seen, n, pick([*"pqrstuvw", None]), pick(["ann", "bo", "cy", None]), "hush")

    def _append(self):
        for _ in range(self.random.randint(0, 4)):
            row = (*self._values("a"), self.random.choice("UUUUD"))
            if self.random.random() < 0.2 and (earlier := self.held["log"] + self.purged["log"]):
                row = self.random.choice(earlier)[:-3]
            self.held["log"].append((*row, self._loads, self._now, self._next_id))
            self._next_id += 1

    def _update_in_place(self):
        held = self.held["mirror"]
        if held and self.random.random() < 0.3:
            # A bulk delete leaves the clock as it was.
            held.append((*held.pop(self.random.randrange(len(held)))[:-1], True))
        for minute in range(self.random.randint(0, 2)):
            id, *values = self._values("m", self._now + timedelta(minutes=minute))
            for rows in (held, self.purged["mirror"]):
                rows[:] = [row for row in rows if row[0] != id.lower()]
            held.append((id.lower(), *values, self._now, False))

    def _snapshot(self):
        rows = [row for row in self.held["snapshot"] if self.random.random() < 0.7]
        self.held["snapshot"] = rows + [self._values("s") for _ in range(self.random.randint(0, 2))]

    def _owners(self):
        self.held["owners"] = [
            (name,) for name in ("ann", "bo", "cy") if self.random.random() < 0.7
        ]


class InMemory(Warehouse):
    """A first build, by the SQL of a preview, which reads the sources and has no archive."""

    def __init__(self, model, loaders):
        self.connection = duckdb.connect()
        loaders.write(self, with_purged=model.is_incremental)
        if model.log != "log":
            self.rows(f"ALTER TABLE bronze.log RENAME TO {model.log}")
        engine = engine_of(str(model))
        assert engine.diagnostics() == []
        writer = ScriptWriter(engine.index, Privacy([]))
        writer.build(Relation.entity("item"))
        for statement in writer.script.statements:
            self.rows(statement.sql)

    def rows(self, sql):
        return self.connection.execute(sql).fetchall()
