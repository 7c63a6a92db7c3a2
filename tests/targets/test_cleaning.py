"""Several days in the life of a cleaned entity, in the real tools."""

import pytest

from tests.runners import Stopped, anywhere

MODEL = """
spec_version: 1
entities:
  stock:
    grain: one row per article
    key: [id]
    materialization: MATERIALIZATION
    partition_by: [size]
    fields:
      id: {type: string}
      version: {type: int}
      size: {type: int}
      note: {type: string}
    dedupe: {keep: latest_by, field: version, tie_break: [_load_id]}
    quarantine: {retention: 30d, redact: [$.secret]}
    quality: [{rule: expression, name: is_small, expr: size < 50, on_fail: flag}]
---
mapping_version: 1
source: north
target: stock
key: {id: {from: $.id}}
fields:
  version: {from: $.v, transform: [to_int]}
  size: {from: $.size, transform: [to_int], quality: [{rule: range, min: 0, on_fail: quarantine}]}
  note: {from: $.note}
---
mapping_version: 1
source: south
target: stock
key: {id: {from: $.doc.id}}
fields:
  version: {from: $.doc.v, transform: [to_int]}
  size: {from: $.doc.n, transform: [to_int], quality: [{rule: range, min: 0, on_fail: quarantine}]}
"""
INGESTION = ["_load_id:INT", "_ingested_at:TIMESTAMP", "_source_row_id"]


class Days:
    def __init__(self, runner, keeps_history):
        self.warehouse, self.keeps_history = runner.warehouse, keeps_history
        self.north, self.south, self.ever = {}, {}, set()

    def load(self, load_id, north=(), south=(), gone=()):
        """Rows are keyed by their ids, which say what is special about them."""
        for rows, arrivals in ((self.north, north), (self.south, south)):
            for row_id, *values in arrivals:
                rows[row_id] = (*values, load_id, "2024-01-01 00:00:00", row_id)
            for row_id in gone:
                rows.pop(row_id, None)
        self.ever |= {*self.north, *self.south}
        north_rows = [("hush", *row) for row in self.north.values()]
        self.warehouse.load("north", ["secret", "id", "v", "size", "note", *INGESTION], north_rows)
        self.warehouse.load("south", ["doc", *INGESTION], list(self.south.values()))

    def entity(self):
        columns = "_source_row_id, size, _quality_flags, _quality_ok"
        rows = self.warehouse.rows(f"SELECT {columns} FROM silver.stock")
        assert all(ok == (not flags) for _, _, flags, ok in rows)
        assert len(rows) == len({row[0] for row in rows})
        return {row_id: (size, *flags) for row_id, size, flags, _ in rows}

    def rejects(self):
        columns = "_source_row_id, failed_rules, resolved_at"
        rows = self.warehouse.rows(f"SELECT {columns} FROM silver.stock__reject")
        assert len(rows) == len({row[0] for row in rows})
        return {row_id: "resolved" if at else " ".join(rules) for row_id, rules, at in rows}

    def counts(self, rule):
        columns = "rows_evaluated, rows_failed, rows_quarantined, rows_deduplicated"
        query = f"SELECT {columns} FROM gold.mart_data_quality AS q WHERE q.rule = '{rule}'"
        return tuple(self.warehouse.rows(query)[0])

    def expect(self, entity, rejects, superseded):
        """Each row that counts is in the entity, an open reject, or superseded: just one of those."""
        assert (self.entity(), self.rejects()) == (entity, rejects)
        held_back = [row_id for row_id, rules in rejects.items() if rules != "resolved"]
        in_bronze = sorted(self.ever if self.keeps_history else [*self.north, *self.south])
        assert sorted(r for r in [*entity, *held_back, *superseded] if r in in_bronze) == in_bronze
        evaluated, _, quarantined, deduplicated = self.counts("(entity)")
        assert (evaluated + deduplicated, deduplicated) == (len(in_bronze), len(superseded))
        assert quarantined == len(set(held_back) & set(in_bronze))


def doc(id, version, size):
    return f'{{"id": "{id}", "v": {version}, "n": "{size}"}}'


@anywhere("dbt-duckdb", "sqlmesh-postgres", "dbt-bigquery")
def test_every_bronze_row_is_accounted_for_day_after_day(runner):
    account_day_after_day(runner, "full")


@pytest.mark.slow
@anywhere("sqlmesh-duckdb", "dbt-postgres")
def test_so_is_every_archived_row(runner):
    account_day_after_day(runner, "incremental_by_partition")


def account_day_after_day(runner, materialization):
    model = MODEL.replace("MATERIALIZATION", materialization)
    keeps_history = materialization != "full"
    days = Days(runner, keeps_history)

    days.load(
        9,
        north=[
            ("a1", "a", 1, "1", "old"),
            ("a2", "a", 2, "2", None),
            ("big", "b", 1, "70", None),
            ("worded", "c", 1, "many", None),
            ("keyless1", None, 1, "1", None),
            ("keyless2", None, 1, "-1", None),
        ],
        south=[("s1", doc("s", 1, 5)), ("negative", doc("t", 1, -1)), ("unsized", doc("u", 1, ""))],
    )
    runner.deploy(model)
    entity = {"a2": (2,), "big": (70, "is_small"), "s1": (5,), "unsized": (None,)}
    rejects = {
        "worded": "size_coercible",
        "negative": "size_range_min",
        "keyless1": "key_not_null",
        "keyless2": "key_not_null size_range_min",
    }
    days.expect(entity, rejects, ["a1"])
    assert days.counts("size_range_min") == (8, 2, 2, 0)
    assert days.counts("is_small") == (8, 1, 0, 0)
    times = (
        "SELECT first_seen, last_seen FROM silver.stock__reject WHERE _source_row_id = 'negative'"
    )

    # Load 10 repeats `s` and outranks load 9, a late row is older than `a2`, and four rows leave.
    days.load(
        10,
        north=[("late", "a", 0, "9", None), ("worded2", "d", 1, "many", None)],
        south=[("repeat", doc("s", 1, 6))],
        gone=["a1", "a2", "worded", "keyless1", "unsized"],
    )
    runner.run()
    entity = {"big": (70, "is_small"), "repeat": (6,)}
    entity |= {"a2": (2,), "unsized": (None,)} if keeps_history else {"late": (9,)}
    rejects["worded2"] = "size_coercible"
    superseded = ["s1", "late", "a1"] if keeps_history else ["s1"]
    days.expect(entity, rejects, superseded)
    [(first_seen, last_seen)] = runner.warehouse.rows(times)
    assert (last_seen - first_seen).days == 1

    # The row that would win the dedupe hides the collision from the finished entity.
    days.load(11, south=[("collision", doc("a" if keeps_history else "b", 7, 1))], gone=["late"])
    with pytest.raises(Stopped, match="stock_source_collision"):
        runner.run()
    assert (days.entity(), days.rejects()) == (entity, rejects)

    days.load(12, gone=["collision"])
    days.ever.remove("collision")
    entity.pop("late", None)
    if keeps_history:
        erasing = "erase: [\"_source_row_id = 'collision'\"]\n    dedupe:"
        model = model.replace("dedupe:", erasing)
    runner.deploy(
        model.replace("$.size, transform: [", "$.size, transform: [{enum_map: [many, 40]}, ")
    )
    entity["worded2"], rejects["worded2"] = (40,), "resolved"
    if keeps_history:
        entity["worded"], rejects["worded"] = (40,), "resolved"
    days.expect(entity, rejects, superseded)

    runner.run()
    days.expect(entity, rejects, superseded)
    [raw] = runner.warehouse.json(
        f"SELECT {runner.warehouse.json_text('raw')} FROM silver.stock__reject "
        "WHERE _source_row_id = 'worded'"
    )
    raw = {name.lower(): value for name, value in raw.items()}
    assert (raw["size"], "secret" in raw) == ("many", False)

    for days_later in (31, 1):
        runner.run(days_later)
        assert days.entity() == entity
        assert days.rejects() == {row_id: rejects[row_id] for row_id in ("negative", "keyless2")}
