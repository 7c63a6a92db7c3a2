"""The parts of a query that only a run can know, which each target's runtime fills in.

Each has a default that makes the query right for a first run.
"""

import json
from collections.abc import Collection, Mapping

from winze_engine.model.values.types import INT, STRING
from winze_engine.sql.context import Context, Sql
from winze_engine.sql.query import Stage
from winze_engine.sql.text.layout import named, select
from winze_selectors import Relation

# In a template for `each_column`: the column, and its name as text.
COLUMN, NAME = "src._winze_column", "'_winze_name'"
# Where a dialect `lists_columns`, a run makes JSON of a nested `COLUMN`. This stays as it is.
STORED = "src._winze_stored"


def no_rows(name: str, types: Mapping[str, str]) -> Stage:
    columns = [named(f"CAST(NULL AS {type})", column) for column, type in types.items()]
    return Stage(name, "Stands in for a table that is not there yet.", [select(columns, "LIMIT 0")])


def archive(keeper: Relation, context: Context) -> str:
    """All that a `Keep` model has kept. In development that includes a batch that is not stored."""
    return context.slot("archive", context.before_alias(keeper), keeper)


def old_rejects(entity: str, kept_name: str, default: str, context: Context) -> str:
    """The rejects that only a table of format 1 has, with no dependency on that."""
    return context.slot("old_rejects", default, Relation.helper(entity, "reject"), kept_name)


def rejects(name: str, default: str, context: Context) -> str:
    """The kept table of that name, with no dependency on the model that writes it."""
    return context.slot("rejects", default, name)


def each_column(source: Relation, skipped: Collection[str], template: str, context: Context) -> str:
    """The template, for each column that the source has now. `skipped` are in lower case."""
    return context.each_column(source, json.dumps(sorted(skipped)), template)


def among(column: str, numbers: Stage, context: Context) -> str:
    """That the column has a number that an earlier stage gives. It may be left as TRUE.

    A run asks for the numbers first, since a database skips blocks only for constants.
    """
    return context.slot("among", "TRUE", column, numbers.name)


# --- Of a `Keep` model


def kept(default: str, context: Context) -> str:
    """Its batches so far."""
    return context.slot("kept", default)


def opened(default: str, context: Context) -> str:
    """The table that it `opens`, as long as something other than an archive gives that its rows."""
    return context.slot("opened", default)


def is_opening(context: Context) -> str:
    """Whether there is such a table. As a constant it spares every later run a read."""
    return context.slot("is_opening", "FALSE")


def each_opened_column(template: str, context: Context) -> str:
    return context.slot("each_opened_column", "''", Sql(template))


def batch(context: Context) -> str:
    return context.dialect.cast(context.slot("batch", "1"), INT)


def notes(context: Context) -> str:
    """What the runtime is to find in the batch's row of the kind `run`."""
    return context.dialect.cast(context.slot("notes", "NULL"), STRING)


def latest_day(context: Context) -> str:
    """That of its last run, as text. As a constant it lets a database skip older blocks."""
    return context.slot("latest_day", "'1000-01-01'")


def replaces(context: Context) -> str:
    """Whether this batch takes the place of all the others."""
    return context.slot("replaces", "FALSE")


def redacts_anew(context: Context) -> str:
    return context.slot("redacts_anew", "FALSE")


# --- Of a `Patch` model


def previous(default: str, context: Context) -> str:
    """The table as it stands, if it is only being patched."""
    return context.slot("previous", default)


def since(context: Context) -> str:
    """The last patch that it has, or -1."""
    return context.slot("since", "-1")


def build(context: Context) -> str:
    return context.dialect.cast(context.slot("build", "''"), STRING)
