"""Adds rows to a table in place of those that have the same keys."""

from datetime import date, timedelta

from sqlglot import exp

from .winze_stages import is_among

_MOST_RANGES = 60


def apply_patch(db, table, query, options, changed=None):
    """`changed` follows FROM, and has the keys that lose their rows. By default the query's do."""
    key = options["key"]
    if not key:
        db.append(table, query)
        return
    # The query may read the table, and is needed twice.
    rows = db.with_suffix(table, "__rows")
    db.adapter.drop_table(rows)
    db.adapter.ctas(rows, query, exists=False)
    keys = f"SELECT DISTINCT {', '.join(key)} FROM {changed or db.sql(rows)}"
    if db.adapter.dialect == "postgres":
        db.adapter.execute(f"DELETE FROM {db.sql(table)} WHERE ({', '.join(key)}) IN ({keys})")
        db.append(table, exp.select("*").from_(rows))
    elif bounds := stale_bounds(db, table, keys, options):
        db.adapter.execute(merge(db, table, rows, keys, key, bounds))
    else:
        db.append(table, exp.select("*").from_(rows))
    db.adapter.drop_table(rows)


def stale_bounds(db, table, keys, options):
    """A condition on constants that the rows to delete meet, by which a database skips the rest.

    It is empty if there are no such rows.
    """
    same = " AND ".join(f"stale.{part} = changed.{part}" for part in options["key"])

    def distinct(columns):
        stale = f"{db.sql(table)} AS stale JOIN ({keys}) AS changed ON {same}"
        return db.adapter.fetchall(f"SELECT DISTINCT {columns} FROM {stale}")

    if not options["is_published"]:
        columns = ["stale._winze_patch", "stale._winze_batch"]
        values = zip(*distinct(", ".join(columns)), strict=True)
        return " AND ".join(map(is_among, columns, values))
    if time := options.get("dated_by"):
        days = [day for (day,) in distinct(f"CAST(stale.{time} AS DATE)")]
        return days and is_on(f"stale.{time}", days)
    return distinct("1") and "TRUE"


def is_on(time, days):
    """A range for each of the latest days, and one for all before those."""
    known = sorted(filter(None, days))
    spans = [(day, day) for day in known[-_MOST_RANGES:]]
    if earlier := known[:-_MOST_RANGES]:
        spans.append((earlier[0], earlier[-1]))
    ranges = [
        f"{time} >= DATE '{first}'"
        + ("" if last == date.max else f" AND {time} < DATE '{last + timedelta(days=1)}'")
        for first, last in spans
    ]
    if None in days:
        ranges.append(f"{time} IS NULL")
    return f"({' OR '.join(ranges)})"


def merge(db, table, rows, keys, key, bounds):
    """One statement, so that a kill leaves all of it or none. A new row matches no old one."""
    columns = list(map(db.quoted, db.adapter.columns(rows)))
    aliases = [f"_winze_stale_{number}" for number in range(len(key))]
    new = ["TRUE AS _winze_is_new", *(f"NULL AS {alias}" for alias in aliases), *columns]
    old = ["FALSE", *key, *["NULL"] * len(columns)]
    same = [f"stale.{part} = fresh.{alias}" for part, alias in zip(key, aliases, strict=True)]
    return f"""MERGE INTO {db.sql(table)} AS stale
USING (
  SELECT {", ".join(new)} FROM {db.sql(rows)}
  UNION ALL SELECT {", ".join(old)} FROM ({keys}) AS changed
) AS fresh
ON {" AND ".join(same)} AND {bounds}
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND fresh._winze_is_new THEN INSERT ({", ".join(columns)})
  VALUES ({", ".join(f"fresh.{column}" for column in columns)})"""
