"""A hotel's warehouse, built by the files that winze 0.1.0 wrote (format 1)."""

import json
import re
from pathlib import Path

FORMAT_1 = Path(__file__).parent / "format_1"
MODEL = (FORMAT_1 / "model.yaml").read_text(encoding="utf-8")

INGESTION = ["_load_id", "_ingested_at", "_source_row_id"]
BOOKING = ["ref", "changed", "nights", "price", "extras", "card"]
COLUMNS = {
    "desk": BOOKING,
    "portal": BOOKING,
    "guests": ["name", "age"],
    "rooms": ["code", "wing"],
}
TABLES = ["booking", "booking__reject", "room", "guest", "guest__reject"]
CARD = "4111-1111"
# These come again under the same row id, which is how the release resolves a reject.
ROW_IDS = {"mended": "mended", "Cy": "cy"}


def booking(ref, day, nights, price="80.00", extras=None):
    return (ref, f"2024-03-{day:02}T10:30:00.123456Z", nights, price, extras, CARD)


FIRST = {
    "desk": [
        booking("left", 5, 2, "120.50", '{"cot": true, "tip": 1.10, "for": ["Zoë", null]}'),
        booking("long", 5, 40, "-0.05", '"12"'),
        booking("changed", 1, 1),
        booking("wordy", 1, "3 nights", "33.30", '{"pets": 2}'),
        booking("mended", 1, "two"),
        booking("spoiled", 1, 1),
        booking("outdated", 1, "one"),
    ],
    "portal": [booking("web", 5, 7, None, "[]"), booking("twin", 1, 1), booking("TWIN", 2, 2)],
    "guests": [("Ann", 30), ("Bob", "old"), ("Cy", "young"), ("Eve", "n/a")],
    "rooms": [("r1", "east"), ("r2", "east"), ("r3", ""), ("r4", None), ("r5", ' "O\'Hara" ')],
}
SECOND = {
    "desk": [
        booking("changed", 2, 4),
        booking("mended", 1, 2),
        booking("outdated", 2, 1),
        booking(None, 2, 1),
    ],
    "portal": [booking("free", 2, 1, "gratis")],
    "guests": [("Ann", 30), ("Cy", 9)],
    "rooms": [("r2", "west")],
}
# This one is still in the sources at the upgrade.
THIRD = {
    "desk": [
        booking("here", 3, 30, extras='{"late": 23}'),
        booking("stuck", 3, "many"),
        booking("left", 1, 9),
        booking("spoiled", 3, "none"),
    ],
    "portal": [booking("online", 3, 1)],
    "guests": [("Ann", 31), ("Di", "?"), ("Eve", 40)],
    "rooms": [("r6", "north")],
}


def load(runner, number, **rows):
    """Empties every source, and loads these rows."""
    for source, columns in COLUMNS.items():
        own = rows.get(source, [])
        if source != "rooms":
            columns = [*columns, *INGESTION]
            delivery = (f"load{number}", f"2024-04-{number:02}T00:00:00Z")
            own = [
                (*row, *delivery, ROW_IDS.get(row[0], f"{number}-{n}")) for n, row in enumerate(own)
            ]
        runner.warehouse.load(source, columns, own)


def deploy_release(runner, earlier=False):
    stack = f"{runner.target}.{runner.warehouse.dialect}"
    for name in [stack, f"earlier.{stack}"] if earlier else [stack]:
        bundle = (FORMAT_1 / f"{name}.txt").read_text(encoding="utf-8")
        _, *parts = re.split(r"(?:\A|\n)==== (.+)\n", bundle)
        for path, content in zip(parts[::2], parts[1::2], strict=True):
            (runner.project / path).parent.mkdir(parents=True, exist_ok=True)
            (runner.project / path).write_text(content, encoding="utf-8", newline="\n")
    apply(runner)


def apply(runner):
    if runner.target == "dbt":
        runner.invoke("build")
    else:
        runner.plan()


def build_with_release(runner):
    load(runner, 1, **FIRST)
    deploy_release(runner)
    load(runner, 2, **SECOND)
    runner.run()
    load(runner, 3, **THIRD)
    runner.run()


def rows_of(runner, table):
    """With every column, by name."""
    warehouse = runner.warehouse
    if warehouse.dialect == "spark":
        warehouse.rows(f"REFRESH TABLE silver.{table}")
        names = [row[0] for row in warehouse.rows(f"SHOW COLUMNS IN silver.{table}")]
    else:
        catalog = "SELECT column_name FROM information_schema.columns WHERE table_schema = 'silver'"
        names = [name for (name,) in warehouse.rows(f"{catalog} AND table_name = '{table}'")]
    documents = {"raw", "key_values"}
    selected = [warehouse.json_text(n) if n in {*documents, "extras"} else n for n in names]
    return [
        {n: json.loads(v) if n in documents else v for n, v in zip(names, row, strict=True)}
        for row in warehouse.rows(f"SELECT {', '.join(selected)} FROM silver.{table}")
    ]


def by(key, rows):
    keyed = {row[key]: row for row in rows}
    assert len(keyed) == len(rows), f"`{key}` is repeated in {rows}"
    return keyed


def contents(runner):
    """Each table's rows by their key. A run may move `last_seen` of what the sources still hold."""
    keys = {"booking": "ref", "room": "code", "guest": "name"}
    tables = {t: by(keys.get(t, "reject_id"), rows_of(runner, t)) for t in TABLES}
    for rejects in (tables["booking__reject"], tables["guest__reject"]):
        for reject in rejects.values():
            reject["is_resolved"] = reject.pop("resolved_at") is not None
            if reject["_load_id"] == "load3":
                del reject["last_seen"]
    return tables


def rejected_keys(rejects, resolved):
    chosen = (row for row in rejects.values() if row["is_resolved"] == resolved)
    return {part for row in chosen for part in row["key_values"].values()}


def to_be_kept(runner):
    """What the release has built, which is checked so that no comparison with it is an empty one."""
    built = contents(runner)
    bookings = "left long changed mended spoiled outdated web twin TWIN here online"
    assert set(built["booking"]) == set(bookings.split())
    assert built["booking"]["long"]["_quality_flags"] == ["stay_is_short"]
    assert len(built["room"]) == 6
    rejects = built["booking__reject"]
    still_open = {"wordy", "free", None, "stuck", "spoiled", "outdated"}
    assert rejected_keys(rejects, resolved=False) == still_open
    assert rejected_keys(rejects, resolved=True) == {"mended"}
    assert CARD not in str(rejects)
    assert rejected_keys(built["guest__reject"], resolved=False) == {"Bob", "Di", "Eve"}
    assert rejected_keys(built["guest__reject"], resolved=True) == {"Cy"}
    # Two changes of meaning. Where a key's latest version is a reject, the older row goes.
    del built["booking"]["spoiled"]
    # A reject that a later row of its key supersedes is resolved, which the release left open.
    for reject in [*rejects.values(), *built["guest__reject"].values()]:
        if reject["key_values"] in ({"ref": "outdated"}, {"name": "Eve"}):
            reject["is_resolved"] = True
        # The release had no lists, and so no such column.
        reject["element"] = None
    return built
