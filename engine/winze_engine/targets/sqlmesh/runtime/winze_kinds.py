"""The kinds of model that winze adds to SQLMesh."""

import inspect
import json
from collections.abc import Collection
from dataclasses import dataclass
from hashlib import md5
from uuid import uuid4

from sqlglot import exp
from sqlmesh import CustomMaterialization
from sqlmesh.core.constants import PROD
from sqlmesh.core.model.meta import GrantsTargetLayer
from sqlmesh.core.scheduler import Scheduler
from sqlmesh.utils.errors import SQLMeshError

from .winze_patches import apply_patch
from .winze_tables import Tables
from .winze_writes import Write

# What a write needs of all that SQLMesh passes along.
_RENDERED_WITH = ("snapshot", "snapshots", "deployability_index", "execution_time")
# By table, the last plan that wrote it.
_WRITTEN_BY = {}


@dataclass
class Occasion:
    """Why a table is written. The defaults are for a deployment that SQLMesh does without a run."""

    is_production: bool = True
    # The names of all the run's models.
    models: Collection[str] = ()
    from_scratch: bool = False


def this_run(from_scratch):
    """SQLMesh tells a model nothing of its environment, but the scheduler that calls it knows."""
    frame = inspect.currentframe()
    while frame := frame.f_back:
        scheduler = frame.f_locals.get("self")
        if isinstance(scheduler, Scheduler) and "environment_naming_info" in frame.f_locals:
            is_production = frame.f_locals["environment_naming_info"].name == PROD
            models = {snapshot.name for snapshot in scheduler.snapshots.values()}
            return Occasion(is_production, models, from_scratch)
    raise SQLMeshError("winze cannot tell whether this version of SQLMesh is running production")


def grant_again(kind, write):
    """A table that is replaced loses its grants."""
    if write.model.grants:
        given, table = write.render_kwargs, write.db.sql(write.table)
        is_live = given["deployability_index"].is_deployable(given["snapshot"])
        kind._apply_grants(write.model, table, GrantsTargetLayer.PHYSICAL, is_live)


class Replace(CustomMaterialization):
    """A whole table that keeps its old rows until the new ones are written."""

    NAME = "winze_replace"

    def insert(self, table_name, query_or_df, model, is_first_insert, render_kwargs, **kwargs):
        write = Write(self.adapter, table_name, model, render_kwargs)
        write.rewrite()
        grant_again(self, write)


class FollowsTheArchive:
    """A promotion or a change in place would show old rows, so each writes the table again."""

    def insert(self, table_name, query_or_df, model, is_first_insert, render_kwargs, **kwargs):
        write = Write(self.adapter, table_name, model, render_kwargs)
        self.write(write, this_run(from_scratch=is_first_insert))
        _WRITTEN_BY[table_name] = self.adapter.correlation_id

    def create(self, table_name, model, is_table_deployable, render_kwargs, **kwargs):
        super().create(table_name, model, is_table_deployable, render_kwargs, **kwargs)
        # Where production has no views, the tables that read this one change before a backfill.
        is_live = is_table_deployable and not model.virtual_environment_mode.is_full
        if is_live and not model.columns_to_types_:
            self.catch_up(self.outside_a_run(table_name, model, render_kwargs | kwargs))

    def delete(self, name, **kwargs):
        """Outside its own schemas another version may use the table, and SQLMesh would stop."""
        table = exp.to_table(name)
        if table.db == kwargs["physical_schema"]:
            super().delete(name, **kwargs)
            self.adapter.drop_table(state_of(Tables(self.adapter), table))

    def promote(self, table_name, view_name, model, environment, **kwargs):
        if environment == PROD and self.is_stale(table_name):
            self.catch_up(self.outside_a_run(table_name, model, kwargs))
        super().promote(table_name, view_name, model, environment, **kwargs)

    def migrate(self, target_table_name, source_table_name, snapshot, **kwargs):
        if target_table_name != snapshot.table_name():
            super().migrate(target_table_name, source_table_name, snapshot, **kwargs)
        elif self.is_stale(target_table_name):
            given = kwargs | {"snapshot": snapshot}
            self.catch_up(self.outside_a_run(target_table_name, snapshot.model, given))

    def is_stale(self, table_name):
        return _WRITTEN_BY.get(table_name, "") != self.adapter.correlation_id

    def outside_a_run(self, table_name, model, given):
        render_kwargs = {key: given.get(key) for key in _RENDERED_WITH}
        return Write(
            self.adapter, table_name, model, render_kwargs | {"engine_adapter": self.adapter}
        )

    def catch_up(self, write):
        self.adapter.execute(write.model.render_pre_statements(**write.render_kwargs))
        self.write(write, Occasion())
        self.adapter.execute(write.model.render_post_statements(**write.render_kwargs))


class Keep(FollowsTheArchive, CustomMaterialization):
    """The model's table is the next batch of an archive, to which only production adds it."""

    NAME = "winze_keep"

    def write(self, write, occasion):
        db, options = write.db, write.options
        own, own_run = db.home(db.named(options["own"]))
        home, last = db.home(write.kept(options["former"] or options["name"]))
        if not last:
            home, last = own, own_run
        if not occasion.is_production and last.get("table") == write.table.name:
            # Production shares this table, and must not show rows that it has not archived.
            return
        stray = db.stray(own, home, last)
        if last and last["own"] != options["own"] and last["model"] in occasion.models:
            raise SQLMeshError(
                f"{home.name} is the archive of {last['model']} and of {write.model.name}, as one "
                "source was renamed from the other. Give the new source a name that was never used."
            )
        # A first deployment may have been stopped, and production gone on as it was.
        opened, has_switched = write.opened(last)
        is_scrubbed = last.get("scrub") == options["scrub"]
        replaces = bool(options["replaces"] or not is_scrubbed or stray or opened)
        follows = [last.get("batch", 0), stray.get("batch", 0)]
        notes = {key: options[key] for key in ("own", "scrub", "redaction")} | {
            "model": write.model.fqn,
            "home": home.name,
            "follows": follows,
            # A run may be killed before it has emptied the archive that it took in.
            "joined": [stray["build"], stray["batch"]] if stray else last.get("joined"),
            "table": write.table.name,
            "has_switched": has_switched,
            "replaces": replaces,
            "build": uuid4().hex if replaces else last["build"],
        }
        kept = db.joined(home, last["batch"], own) if stray else db.sql(home)
        write.rewrite(
            kept=kept if last else None,
            opened=opened,
            is_opening=str(bool(opened)),
            batch=str(sum(follows) + 1),
            notes=db.text(json.dumps(notes)),
            replaces=str(replaces),
            redacts_anew=str(last.get("redaction") != options["redaction"]),
        )
        if occasion.is_production:
            db.store(write.table, options.get("layout", ""))
            if options["obsolete"]:
                db.drop_if_a_table(db.named(options["obsolete"]))

    def catch_up(self, write):
        db, options = write.db, write.options
        is_upgrade = options["obsolete"] and db.exists(db.named(options["obsolete"]))
        if not (options["opens"] or is_upgrade):
            # A development run made this batch, and production now shows its rows.
            db.store(write.table, options.get("layout", ""))
        if options["is_repeatable"] or is_upgrade or not db.last_run(write.table):
            super().catch_up(write)


class Patch(FollowsTheArchive, CustomMaterialization):
    """Built whole if its SQL or an input's old rows have changed, else from the inputs' new rows.

    `_winze_build` names the whole build, and `_winze_patch` counts on from it. An entity has no
    room for those two, so it has them in a table beside it.
    """

    NAME = "winze_patch"

    def write(self, write, occasion):
        db, options = write.db, write.options
        inputs = [write.table_of(name) for name in options["inputs"]]
        # Plain Spark tables cannot lose a row.
        if not inputs or self.adapter.dialect == "spark":
            write.rewrite(previous=None, since=None, build=None)
            return
        builds = [
            db.seen_through(table)[1] if options["reads_archive"] else progress(db, table)[0]
            for table in inputs
        ]
        recipe = md5(f"{write.model.data_hash}{inputs}{builds}".encode()).hexdigest()
        state = state_of(db, write.table) if options["is_published"] else write.table
        build, since = progress(db, state)
        may_patch = build.startswith(recipe) and not occasion.from_scratch
        if may_patch and self.is_intact(write, state):
            known = {"previous": db.sql(write.table), "since": str(since), "build": db.text(build)}
            # An entity also loses the keys that now have no row to publish.
            staged = f"{db.sql(inputs[0])} WHERE _winze_patch > {since}"
            changed = staged if options["is_published"] else None
            with write.query(**known) as query:
                apply_patch(db, write.table, query, options, changed)
        else:
            build = recipe + uuid4().hex
            write.rewrite(previous=None, since=None, build=db.text(build))
            grant_again(self, write)
        if options["is_published"]:
            text = exp.cast(exp.Literal.string(build), "text").sql(self.adapter.dialect)
            db.create(
                state,
                f"SELECT {text} AS _winze_build, COALESCE(MAX(_winze_patch), -1) AS _winze_patch, "
                f"(SELECT COUNT(*) FROM {db.sql(write.table)}) AS _winze_rows "
                f"FROM {db.sql(inputs[0])}",
            )

    def is_intact(self, write, state):
        """SQLMesh may have dropped the entity since, or made it anew."""
        db = write.db
        if state is write.table:
            return True
        count = f"SELECT COUNT(*) FROM {db.sql(write.table)}"
        same = f"SELECT 1 FROM {db.sql(state)} WHERE _winze_rows = ({count})"
        return db.exists(write.table) and bool(self.adapter.fetchone(same))


def state_of(db, table):
    return db.with_suffix(table, "__done")


def progress(db, table):
    """In two steps, since some databases charge for a whole column in spite of a LIMIT."""
    name, fetch = db.sql(table), db.adapter.fetchone
    if "_winze_build" not in db.columns(table):
        return "", None
    (patch,) = fetch(f"SELECT MAX(_winze_patch) FROM {name}")
    if patch is None:
        return "", None
    return fetch(f"SELECT _winze_build FROM {name} WHERE _winze_patch = {patch} LIMIT 1")[0], patch
