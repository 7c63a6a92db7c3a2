"""An entity `thing` of one source, with what a test varies in a line each."""

from tests.targets.small_models import entity, mapping

INCREMENTAL = "materialization: incremental_by_key"
QUARANTINE = "quarantine: {retention: 30d}"
DEDUPE = "dedupe: {keep: latest_by, field: v}"
N = "n: {from: $.n, transform: [to_int]}"


def thing(*keys, fields="n: {type: int}", read=N, source="src", declared=None):
    """`declared` has the keys of the source's declaration."""
    text = entity("thing", fields, ", ".join(keys)) + mapping(source, "thing", read)
    if declared is not None:
        text += f"---\nsources_version: 1\nsources: {{{source}: {{{declared}}}}}\n"
    return text


def versioned(*keys, **options):
    fields, read = "n: {type: int}, v: {type: int}", f"{N}, v: {{from: $.v}}"
    return thing(INCREMENTAL, DEDUPE, *keys, fields=fields, read=read, **options)


def deliver(runner, day, *rows, columns=("id", "n"), table="src"):
    """The loader truncates, and its ids start again."""
    tracked = [(*row, day, f"2024-01-{day:02}", number) for number, row in enumerate(rows)]
    runner.warehouse.load(table, [*columns, "_load_id", "_ingested_at", "_source_row_id"], tracked)


def rows(runner, column="n", table="thing"):
    found = runner.warehouse.rows(f"SELECT id, {column} FROM silver.{table}")
    assert len(found) == len(dict(found))
    return dict(found)


def raw_rows(runner, condition="TRUE"):
    """Of the rejects, with names in lower case, which on Snowflake they are not."""
    raw = runner.warehouse.json_text("raw")
    found = runner.warehouse.json(f"SELECT {raw} FROM silver.thing__reject WHERE {condition}")
    return [{name.lower(): value for name, value in row.items()} for row in found]


def rejects(runner, condition="resolved_at IS NULL"):
    """By key, the value of `n`."""
    return sorted((row["id"], row["n"]) for row in raw_rows(runner, condition))


def everything_stored(runner, *schemas):
    """As one text, to search for what must be nowhere."""
    tables = runner.warehouse.rows("SELECT table_schema, table_name FROM information_schema.tables")
    return str(
        [
            runner.warehouse.rows(f'SELECT * FROM "{schema}"."{table}"')
            for schema, table in tables
            if schema in schemas
        ]
    )
