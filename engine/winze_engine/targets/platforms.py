"""How each database stores a table and shares it. How it spells SQL is in `sql/dialects`."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from winze_engine.targets import layouts
from winze_engine.targets.layouts import Layout, Wanted


class Platform(Struct, frozen=True, kw_only=True):
    layout: Callable[[Wanted], Layout]
    # It reads only the blocks that a condition on constants can match.
    skips_blocks: bool = False
    # It computes a CTE anew wherever one is read, and refuses a plan that has grown too large.
    repeats_ctes: bool = False
    # What stands before AS in the CREATE TABLE of an archive.
    archive_layout: str = ""
    # Who grants: winze's macros, the tool, or the rules of a server that SQL cannot reach.
    grants: Literal["by_winze", "by_the_tool", "outside_sql", "no_roles"]
    privilege: str = "select"
    # A role is named as text that starts with one of these, and not as an identifier.
    role_prefixes: tuple[str, ...] = ()
    # How a Python step's rows get there: as a frame that SQLMesh casts, by an upload of their
    # texts, or as constants, which stay in its history of queries.
    takes_rows: Literal["as_a_frame", "by_upload", "as_constants"] = "as_a_frame"


PLATFORMS = {
    "duckdb": Platform(layout=layouts.unarranged, grants="no_roles"),
    "postgres": Platform(layout=layouts.unarranged, grants="by_winze"),
    "spark": Platform(layout=layouts.in_folders, grants="no_roles"),
    "trino": Platform(
        layout=layouts.on_iceberg,
        skips_blocks=True,
        repeats_ctes=True,
        archive_layout="WITH (partitioning = ARRAY['kind'])",
        grants="outside_sql",
        takes_rows="as_constants",
    ),
    "databricks": Platform(
        layout=layouts.on_delta,
        skips_blocks=True,
        repeats_ctes=True,
        archive_layout="CLUSTER BY (kind, batch)",
        grants="by_the_tool",
        takes_rows="as_constants",
    ),
    "bigquery": Platform(
        layout=layouts.on_bigquery,
        skips_blocks=True,
        repeats_ctes=True,
        archive_layout="CLUSTER BY kind, batch",
        grants="by_the_tool",
        privilege="roles/bigquery.dataViewer",
        role_prefixes=("user:", "group:", "serviceAccount:", "domain:"),
        takes_rows="by_upload",
    ),
    "snowflake": Platform(
        layout=layouts.on_snowflake, skips_blocks=True, grants="by_the_tool", takes_rows="by_upload"
    ),
}
