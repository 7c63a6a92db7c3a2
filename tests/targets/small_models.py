"""Entities keyed by `id`, and their sources, in a line each."""

INGESTION = ["_load_id", "_ingested_at", "_source_row_id"]


def load(runner, table, columns, rows, load_id="first"):
    tracked = [
        (*row, load_id, "2024-01-01T00:00:00Z", f"{load_id}{n}") for n, row in enumerate(rows)
    ]
    runner.warehouse.load(table, [*columns, *INGESTION], tracked)


def entity(name, fields, extra=""):
    return (
        f"---\nspec_version: 1\nentities:\n  {name}: "
        f"{{grain: g, key: [id], fields: {{id: {{type: string}}, {fields}}}, {extra}}}\n"
    )


def mapping(source, target, fields):
    return (
        f"---\nmapping_version: 1\nsource: {source}\ntarget: {target}\n"
        f"key: {{id: {{from: $.id}}}}\nfields: {{{fields}}}\n"
    )


def flags(runner, table):
    rows = runner.warehouse.rows(f"SELECT id, _quality_flags FROM silver.{table}")
    return {id: " ".join(fired) for id, fired in rows}
