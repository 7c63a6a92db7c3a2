"""The tables that winze keeps history in. SQLMesh knows nothing of them, so it cannot drop them."""

import json
from uuid import uuid4

from sqlglot import exp
from sqlmesh.core.dialect import schema_


def beside(table, name):
    return exp.table_(name, table.db, table.catalog or None, quoted=True)


class Tables:
    """The warehouse, in plain SQL."""

    def __init__(self, adapter):
        self.adapter = adapter

    def sql(self, table):
        return table.sql(self.adapter.dialect, identify=True)

    def text(self, value):
        return exp.Literal.string(value).sql(self.adapter.dialect)

    def table(self, name):
        return exp.to_table(name, dialect=self.adapter.dialect)

    def exists(self, table):
        def is_listed(name):
            return bool(
                self.adapter.get_data_objects(schema_(table.db, table.catalog or None), {name})
            )

        if is_listed(table.name):
            return True
        if self.adapter.SUPPORTS_TRANSACTIONS or not is_listed(table.name + "__next"):
            return False
        # A run was killed in the middle of `replace`.
        self.take_over(table)
        return True

    def drop_if_a_table(self, table):
        found = self.adapter.get_data_object(table)
        if found and found.type.is_table:
            self.adapter.drop_table(table)

    def columns(self, table):
        return list(self.adapter.columns(table)) if self.exists(table) else []

    def replace(self, table, query, **properties):
        """The old rows stay until the new ones are written, with or without transactions."""
        adapter, following = self.adapter, beside(table, table.name + "__next")
        exists = self.exists(table)
        if exists and adapter.dialect == "postgres":
            # To drop it would drop the views on it.
            adapter.ctas(following, query.limit(0), **properties)
            has_its_shape = [*adapter.columns(following).items()] == [
                *adapter.columns(table).items()
            ]
            adapter.drop_table(following)
            if has_its_shape:
                adapter.execute(f"TRUNCATE {self.sql(table)}")
                self.append(table, query)
                return
        if not exists:
            adapter.ctas(table, query, **properties)
            return
        adapter.drop_table(following)
        adapter.ctas(following, query, **properties)
        adapter.drop_table(table, cascade=adapter.dialect == "postgres")
        self.take_over(table)
        if adapter.dialect == "spark" and properties.get("partitioned_by"):
            # Not every catalog moves the partitions along with their table.
            adapter.execute(
                exp.Command(
                    this="MSCK", expression=f"REPAIR TABLE {self.sql(table)} SYNC PARTITIONS"
                )
            )

    def take_over(self, table):
        following = beside(table, table.name + "__next")
        # Spark takes no catalog in the new name.
        self.adapter.rename_table(following, exp.table_(table.name, table.db, quoted=True))

    def append(self, table, query):
        self.adapter.execute(exp.insert(query, table))


class Archives(Tables):
    """Tables of batches. Each batch has one row of the kind `run`, with notes."""

    def last_run(self, table):
        last = f"SELECT batch, notes FROM {self.sql(table)} WHERE kind = 'run' ORDER BY batch DESC"
        row = self.adapter.fetchone(f"{last} LIMIT 1") if self.exists(table) else None
        return json.loads(row[1]) | {"batch": row[0]} if row else {}

    def home(self, table):
        """Where the rows are that go by a name. After a rename, its own table only says where."""
        run = self.last_run(table)
        if run and run["home"] != table.name:
            return self.home(beside(table, run["home"]))
        return table, run

    def joined(self, first, batches, second):
        """A source that ran under its new name before the rename was declared has two archives."""
        return (
            f"(SELECT * FROM {self.sql(first)} UNION ALL SELECT kind, batch + {batches}, "
            f"row_no + {batches << 32}, archived_at, digest, raw, notes, held_since + {batches}, "
            f"latest_day FROM {self.sql(second)})"
        )

    def seen_through(self, latest):
        """What a model has kept, with its batch if that is not stored, and its `build`."""
        run = self.last_run(latest)
        home = beside(self.table(run["own"]), run["home"]) if run else None
        stored = self.last_run(home) if run else {}
        if stored and stored["batch"] >= run["batch"]:
            return self.sql(home), stored["build"]
        if stored and not run["replaces"]:
            both = f"(SELECT * FROM {self.sql(home)} UNION ALL SELECT * FROM {self.sql(latest)})"
            return both, uuid4().hex
        return self.sql(latest), uuid4().hex

    def store(self, latest):
        """Unless the archive has moved on since the batch was made."""
        run = self.last_run(latest)
        if not run:
            return
        own = self.table(run["own"])
        home = beside(own, run["home"])
        stray, stray_run = self.home(own)
        found = [self.last_run(home), stray_run if stray.name != home.name else {}]
        if [before.get("batch", 0) for before in found] != run["follows"]:
            return
        self.create_schema(home)
        rows = exp.select("*").from_(latest)
        (self.replace if run["replaces"] else self.append)(home, rows)
        if stray.name != home.name:
            # Whatever the source is called from now on, it finds these rows.
            self.replace(stray, rows.where("kind = 'run'"))

    def create_schema(self, table):
        if not self.exists(table):
            if self.adapter.dialect == "postgres":
                # Two at once would fail, so models take turns.
                self.adapter.execute("SELECT PG_ADVISORY_XACT_LOCK(HASHTEXT('winze archive'))")
            self.adapter.create_schema(schema_(table.db, table.catalog or None))
