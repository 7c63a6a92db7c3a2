"""Adds rows to a table in place of those that have the same keys."""

from sqlglot import exp

from .winze_stages import is_among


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
        first = min(filter(None, days), default="9999-12-31")
        return days and f"(stale.{time} >= CAST('{first}' AS DATE) OR stale.{time} IS NULL)"
    return distinct("1") and "TRUE"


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
