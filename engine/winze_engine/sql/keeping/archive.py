"""The form of an archive, which does not depend on the model. docs/history.md describes it."""

from winze_engine.model.values.types import DATE, INT, STRING, TIMESTAMP, VARIANT
from winze_engine.sql.context import Context
from winze_engine.sql.keeping import slots
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars import archived_rows, reading
from winze_engine.sql.text.layout import case, named
from winze_engine.sql.text.quoting import plain_stem, shorten

# A row that came, and a note that it has gone from its source.
ROW, LEFT = "'row'", "'left'"
# A row that was only in a reject table, and an opening row of which the source has the original.
RECOVERED, RESOLVED, SHADOWED = "'recovered'", "'resolved'", "'shadowed'"
# The one row of each batch that describes the batch.
RUN = "'run'"

EVENT_COLUMNS = {
    "kind": STRING,
    "batch": INT,
    "row_no": INT,
    "archived_at": TIMESTAMP,
    "digest": INT,
    "raw": VARIANT,
    "notes": STRING,
}
# Only a run has these: the first batch whose rows the source may still hold, and its newest day.
COLUMNS = EVENT_COLUMNS | {"held_since": INT, "latest_day": DATE}
NO_ARCHIVE = "no_archive"
ONE_ROW = "(SELECT 1 AS one) AS once"

_ROWS_IN_A_BATCH = 2**32
# With room for a suffix, and for the one that a rewrite adds.
_LONGEST_STEM = 40


def kept_name(owner: str, suffix: str) -> str:
    return f"{shorten(plain_stem(owner), _LONGEST_STEM)}__{suffix}"


def no_archive(context: Context) -> Stage:
    return slots.no_rows(NO_ARCHIVE, {n: context.dialect.type_name(t) for n, t in COLUMNS.items()})


def kept(context: Context) -> str:
    return f"{slots.kept(NO_ARCHIVE, context)} AS kept"


def event(context: Context, **values: str) -> list[str]:
    """The columns of a row of this batch. Those that are not given are NULL."""
    values = {"batch": slots.batch(context), "archived_at": context.now} | values
    return [
        named(values.get(name) or context.dialect.cast("NULL", type), name)
        for name, type in COLUMNS.items()
    ]


def row_no(context: Context, is_read_twice: bool) -> str:
    """No other row of the archive has it.

    A database may compute a stage once for each reader, and must then number its rows alike.
    """
    order = f"kind, {context.dialect.text('raw', VARIANT)}" if is_read_twice else "kind"
    return f"{slots.batch(context)} * {_ROWS_IN_A_BATCH} + ROW_NUMBER() OVER (ORDER BY {order})"


def raw_row(names: str, texts: str, context: Context) -> str:
    return context.dialect.raw_of.format(names, texts)


def text_template(context: Context) -> str:
    return reading.text(context.dialect, slots.COLUMN)


def note_template(context: Context) -> str:
    dialect = context.dialect
    note = archived_rows.note(dialect, slots.COLUMN, slots.NAME)
    if not dialect.lists_columns:
        return note
    is_struct = f"{slots.STORED} IS NOT NULL AND {dialect.has_struct.format(slots.STORED)}"
    return case([(is_struct, f"'{archived_rows.STRUCT}' || LOWER({slots.NAME})")], note)


def joined_notes(notes: str, context: Context) -> str:
    dialect = context.dialect
    return f"NULLIF({dialect.join_list.format(dialect.list_of.format(notes))}, '')"


def with_run(events: str, conditions: list[str], run: Select) -> Stage:
    comment = "The batch, with the row that describes it."
    return Stage("batch", comment, [Select(list(COLUMNS), events, conditions), run])
