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

    def quoted(self, name):
        return exp.to_identifier(name, quoted=True).sql(self.adapter.dialect)

    def folded(self, name):
        """As the database stores a name that has no quotes."""
        return name.upper() if self.adapter.dialect == "snowflake" else name

    def table(self, name):
        """One that SQLMesh has named, which it does in the case that is stored."""
        return exp.to_table(name, dialect=self.adapter.dialect)

    def view(self, model):
        """SQLMesh names it in lower case wherever the database ignores case."""
        return self.named(model.lower() if self.adapter.dialect in ("duckdb", "spark") else model)

    def named(self, name):
        """One that a model's SQL names, in the case in which the database lists it."""
        table = self.table(name)
        for part in table.parts:
            if self.adapter.dialect in ("databricks", "trino"):
                part.set("this", part.name.lower())
            elif not part.quoted:
                part.set("this", self.folded(part.name))
        return table

    def with_suffix(self, table, suffix):
        return beside(table, table.name + self.folded(suffix))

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
        return list(map(str.lower, self.adapter.columns(table))) if self.exists(table) else []

    def create(self, table, select, layout=""):
        """The same as `replace`, from SQL as text. `layout` stands before AS."""
        if self.adapter.dialect in ("postgres", "spark"):
            self.replace_in_steps(table, exp.maybe_parse(select, dialect=self.adapter.dialect))
        else:
            self.adapter.execute(f"CREATE OR REPLACE TABLE {self.sql(table)} {layout} AS {select}")

    def replace(self, table, query, **properties):
        """The old rows stay until the new ones are written, with or without transactions."""
        if self.adapter.dialect in ("postgres", "spark"):
            self.replace_in_steps(table, query, **properties)
            return
        try:
            self.adapter.ctas(table, query, replace=True, **properties)
        except Exception as error:
            # BigQuery's words. Only a table that can be built again changes its layout.
            if "Cannot replace a table with a different partitioning spec" not in str(error):
                raise
            self.adapter.drop_table(table)
            self.adapter.ctas(table, query, **properties)

    def replace_in_steps(self, table, query, **properties):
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

    def stray(self, own, home, last):
        """The last run of the archive `own`, unless that is `home` or has been joined to it."""
        table, run = self.home(own)
        is_joined = run and last.get("joined") == [run["build"], run["batch"]]
        return {} if table.name == home.name or is_joined else run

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
        home = beside(self.named(run["own"]), run["home"]) if run else None
        stored = self.last_run(home) if run else {}
        if stored and stored["batch"] >= run["batch"]:
            return self.sql(home), stored["build"]
        if stored and not run["replaces"]:
            both = f"(SELECT * FROM {self.sql(home)} UNION ALL SELECT * FROM {self.sql(latest)})"
            return both, uuid4().hex
        return self.sql(latest), uuid4().hex

    def store(self, latest, layout):
        """Unless the archive has moved on since the batch was made."""
        run = self.last_run(latest)
        if not run:
            return
        own = self.named(run["own"])
        home = beside(own, run["home"])
        last = self.last_run(home)
        found = [last, self.stray(own, home, last)]
        if [before.get("batch", 0) for before in found] != run["follows"]:
            return
        self.create_schema(home)
        rows = f"SELECT * FROM {self.sql(latest)}"
        if not last and self.adapter.dialect not in ("postgres", "spark"):
            # If the archive is there and was not seen, this fails and replaces nothing.
            self.adapter.execute(f"CREATE TABLE {self.sql(home)} {layout} AS {rows}")
        elif run["replaces"]:
            self.create(home, rows, layout)
        else:
            self.adapter.execute(f"INSERT INTO {self.sql(home)} {rows}")
        stray, _ = self.home(own)
        if stray.name != home.name:
            # Whatever the source is called from now on, it finds these rows.
            self.create(stray, f"{rows} WHERE kind = 'run'", layout)

    def create_schema(self, table):
        if not self.exists(table):
            if self.adapter.dialect == "postgres":
                # Two at once would fail, so models take turns.
                self.adapter.execute("SELECT PG_ADVISORY_XACT_LOCK(HASHTEXT('winze archive'))")
            self.adapter.create_schema(schema_(table.db, table.catalog or None))
