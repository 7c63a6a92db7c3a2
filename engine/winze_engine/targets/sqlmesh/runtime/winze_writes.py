"""Fills in the slots of a model's query, and writes its rows."""

import json
import re
from contextlib import contextmanager

from sqlglot import exp
from sqlmesh.core.dialect import normalize_model_name
from sqlmesh.core.macros import RuntimeStage

from .winze_stages import AMONG, stages_run
from .winze_tables import Archives, beside

# All are found before any is filled in, since a column's name may look like one.
_BLANK = re.compile(r"(src[.]_winze_stored|src[.]_winze_column|'_winze_name')")
# The types that Trino cannot cast to text, and what it can make of each.
_WITHOUT_TEXT = dict.fromkeys(("row", "array", "map"), "CAST({} AS JSON)") | {
    "varbinary": "TO_HEX({})"
}


class Write:
    """One write of one model's table."""

    def __init__(self, adapter, table_name, model, render_kwargs):
        self.adapter, self.model = adapter, model
        self.db = Archives(adapter)
        self.table = self.db.table(table_name)
        self.options = json.loads(model.custom_materialization_properties["options"])
        self.columns = {}
        self.render_kwargs = render_kwargs | {"runtime_stage": RuntimeStage.EVALUATING}

    @contextmanager
    def query(self, **known):
        """`known` has the SQL for some kinds of slot. The others are looked up, once each."""
        found, self.known = {}, known

        def fill(evaluator, kind, args):
            if kind not in known and (kind, args) not in found:
                found[kind, args] = getattr(self, f"slot_{kind}")(evaluator, *args)
            return known[kind] if kind in known else found[kind, args]

        query = self.model.render_query_or_raise(**self.render_kwargs, winze_fill=fill)
        with stages_run(self.db, query, self.options.get("stored", []), self.table):
            yield query

    def rewrite(self, **known):
        with self.query(**known) as query:
            self.replace(query)

    def slot_among(self, evaluator, column, stage):
        is_whole_build = self.known.get("since", "") is None
        return None if is_whole_build else f"{AMONG}({column.name}, '{stage.name}')"

    def replace(self, query):
        model = self.model
        self.db.replace(
            self.table,
            query,
            target_columns_to_types=model.columns_to_types_,
            table_format=model.table_format,
            storage_format=model.storage_format,
            partitioned_by=model.partitioned_by,
            clustered_by=model.clustered_by,
            table_properties=model.render_physical_properties(**self.render_kwargs),
            table_description=model.description,
            column_descriptions=model.column_descriptions,
        )

    def snapshot(self, name):
        fqn = normalize_model_name(name, self.model.default_catalog, self.model.dialect)
        return self.render_kwargs["snapshots"].get(fqn)

    def table_of(self, name):
        snapshot = self.snapshot(name)
        is_shared = self.render_kwargs["deployability_index"].is_representative(snapshot)
        return self.db.table(snapshot.table_name(is_shared))

    def kept(self, name):
        """Beside the model's own."""
        return beside(self.db.named(self.options["own"]), self.db.folded(name))

    def slot_archive(self, evaluator, model):
        return self.db.seen_through(self.table_of(model.name))[0]

    def slot_latest_day(self, evaluator):
        latest = f"SELECT MAX(latest_day) FROM {self.known['kept']} AS kept WHERE kind = 'run'"
        day = self.known["kept"] and self.adapter.fetchone(latest)[0]
        return day and self.db.text(str(day))

    def slot_rejects(self, evaluator, name):
        table = self.kept(name.name)
        return self.db.sql(table) if self.db.exists(table) else None

    def slot_old_rejects(self, evaluator, model, kept):
        """Format 1 is in use for as long as its ledger is there."""
        db, view, kept = self.db, self.db.view(model.name), self.kept(kept.name)
        ledger = beside(view, view.name.removesuffix("__reject") + "__ledger")
        is_kept = db.exists(kept)
        table = self.published(model.name) if not is_kept or db.exists(ledger) else None
        if not (table and is_kept):
            return table and db.sql(table)
        same = "kept.reject_id = old_one.reject_id AND kept._load_id = old_one._load_id"
        is_new = f"NOT EXISTS (SELECT 1 FROM {db.sql(kept)} AS kept WHERE {same})"
        return f"(SELECT * FROM {db.sql(table)} AS old_one WHERE {is_new})"

    def opened(self, last):
        """The table whose rows are opening rows, and whether an archive has ever built it."""
        if not self.options["opens"]:
            return None, True
        entity, staged = self.options["opens"]
        columns = self.db.columns(self.db.view(staged))
        has_switched = last.get("has_switched") or "_winze_build" in columns
        is_format_1 = "_winze_origin" in columns
        table = self.published(entity) if not (last and has_switched) or is_format_1 else None
        return table and self.db.sql(table), has_switched

    def published(self, name):
        db, view = self.db, self.db.view(name)
        # Format 1 logged which version held the history, since a revert could show an older one.
        log = beside(view, f"winze_log__{view.name.lower()}")
        log.set("db", exp.to_identifier(f"sqlmesh__{view.db}", quoted=True))
        builds = f"SELECT MAX(build), MIN(build), stored_as FROM {db.sql(log)} GROUP BY stored_as"
        logged = self.adapter.fetchall(builds) if db.exists(log) else []
        # A build has a rising number, and a promotion has 0.
        latest_first = sorted(map(tuple, logged), reverse=True)
        used = [beside(log, name) for last, first, name in latest_first if last and not first]
        return next(filter(db.exists, [*used, view]), None)

    def slot_each_opened_column(self, evaluator, template):
        return self.known["opened"] and self.each_column(self.known["opened"], [], template)

    def slot_each_column(self, evaluator, source, skipped, template):
        rows = name = source.sql(self.adapter.dialect)
        snapshot = self.snapshot(name)
        if snapshot and snapshot.is_embedded:
            query = snapshot.model.render_query_or_raise(**self.render_kwargs)
            rows = query.subquery().sql(self.adapter.dialect)
        elif snapshot and not snapshot.is_symbolic:
            rows = self.db.sql(self.table_of(name))
        return self.each_column(rows, json.loads(skipped.name), template)

    def each_column(self, rows, skipped, template):
        """The template, for each column that is not among `skipped`, in lower case."""
        if rows not in self.columns:
            self.columns[rows] = self.readable_columns(rows)
        pieces = _BLANK.split(template.sql(self.model.dialect))

        def filled(name, value):
            blanks = {
                "src._winze_stored": f"src.{self.db.quoted(name)}",
                "src._winze_column": value,
                "'_winze_name'": self.db.text(name),
            }
            return "".join(blanks.get(piece, piece) for piece in pieces)

        columns = self.columns[rows].items()
        return ", ".join(
            filled(name, value) for name, value in columns if name.lower() not in skipped
        )

    def readable_columns(self, rows):
        """By name, SQL for each column as a template can read it."""
        no_rows = f"SELECT * FROM {rows} AS src LIMIT 0"
        names = self.adapter.fetchdf(no_rows).columns
        values = {name: f"src.{self.db.quoted(name)}" for name in names}
        if self.adapter.dialect != "trino":
            return values
        types = ", ".join(f"TYPEOF({value})" for value in values.values())
        one_row = f"(SELECT 1) AS one LEFT JOIN ({no_rows}) AS src ON TRUE"
        found = self.adapter.fetchone(f"SELECT {types} FROM {one_row}")
        return {
            name: _WITHOUT_TEXT.get(type.partition("(")[0], "{}").format(value)
            for (name, value), type in zip(values.items(), found, strict=True)
        }
