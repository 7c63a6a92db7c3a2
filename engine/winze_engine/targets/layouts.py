"""A table's partitions and clustering, as each database has them and each tool asks for them."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.types import DATE, TIMESTAMP
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.text.layout import call

# On BigQuery and on Databricks alike.
_MOST_CLUSTERING_COLUMNS = 4
# Delta keeps statistics for a table's first columns, and can cluster by no other.
_COLUMNS_WITH_STATISTICS = 32
_FOR_ALL_COLUMNS = "delta.dataSkippingNumIndexedCols"


class Part(Struct, frozen=True):
    """A column that rows are grouped by, or its `hour`, `day`, `month` or `year`."""

    column: str
    # `bool`, `date` or `timestamp`. No other kind of type matters here.
    kind: str
    unit: str | None = None


class Wanted(Struct, frozen=True):
    dialect: Dialect
    # What the model says in `partition_by`. A database gives that, or refuses it.
    partitions: Sequence[Part]
    # What a run looks rows up by. A database takes as many of these as it has room for.
    found_by: Sequence[Part] = ()
    # Empty for a helper table.
    columns: Sequence[str] = ()


class Layout(Struct, frozen=True):
    # Properties of a model, as SQL, and keys of a model's config.
    sqlmesh: dict[str, str] = {}
    dbt: dict[str, Any] = {}


def unarranged(wanted: Wanted) -> Layout:
    return Layout()


def in_folders(wanted: Wanted) -> Layout:
    """A unit needs a table format that plain Spark does not have."""
    names = [wanted.dialect.identifier(part.column) for part in wanted.partitions if not part.unit]
    if not names or len(names) == len(wanted.columns):
        return Layout()
    return Layout({"partitioned_by": call("", names)}, {"partition_by": names})


def on_iceberg(wanted: Wanted) -> Layout:
    dialect, sqlmesh, properties = wanted.dialect, {}, {}
    timed = [part.column for part in wanted.partitions if part.unit]
    if repeated := [column for column in timed if timed.count(column) > 1]:
        message = f"{dialect.name} cannot partition by two units of `{repeated[0]}`"
        raise Invalid("engine-limit", message, "keep the shorter one")
    if wanted.partitions:
        names = [(dialect.identifier(part.column.lower()), part.unit) for part in wanted.partitions]
        transforms = [f"{unit}({name})" if unit else name for name, unit in names]
        sqlmesh["partitioned_by"] = call("", transforms)
        properties["partitioning"] = f"ARRAY[{dialect.strings(transforms)}]"
    if wanted.found_by and not wanted.columns:
        # Each write makes files of its own, so only a whole build needs this.
        properties["sorted_by"] = f"ARRAY[{dialect.strings(p.column for p in wanted.found_by)}]"
        sqlmesh["physical_properties"] = f"(sorted_by = {properties['sorted_by']})"
    return Layout(sqlmesh, {"properties": properties} if properties else {})


def on_bigquery(wanted: Wanted) -> Layout:
    """It partitions by one time, and clusters by the rest."""
    dialect, sqlmesh, dbt = wanted.dialect, {}, dict[str, Any]()
    time = next((part for part in wanted.partitions if part.unit or part.kind == "date"), None)
    if time:
        name, unit = dialect.identifier(time.column), time.unit or "day"
        type = dialect.type_name(DATE if time.kind == "date" else TIMESTAMP)
        is_whole = time.kind == "date" and unit == "day"
        sqlmesh["partitioned_by"] = name if is_whole else f"{type}_TRUNC({name}, {unit.upper()})"
        dbt["partition_by"] = {"field": name, "data_type": type.lower(), "granularity": unit}
    others = [part for part in wanted.partitions if part is not time]
    if names := _clustering(wanted, others):
        sqlmesh["clustered_by"], dbt["cluster_by"] = call("", names), names
    return Layout(sqlmesh, dbt)


def on_delta(wanted: Wanted) -> Layout:
    """Plain columns are partitions. Anything else is liquid clustering, which needs no unit."""
    if wanted.partitions and not any(part.unit for part in wanted.partitions):
        return in_folders(wanted)
    names = _clustering(wanted, wanted.partitions, cannot="bool")
    if not names:
        return Layout()
    sqlmesh, dbt = {"clustered_by": call("", names)}, dict[str, Any](liquid_clustered_by=names)
    if not 0 < len(wanted.columns) <= _COLUMNS_WITH_STATISTICS:
        sqlmesh["physical_properties"] = f"('{_FOR_ALL_COLUMNS}' = '-1')"
        dbt["tblproperties"] = {_FOR_ALL_COLUMNS: "-1"}
    return Layout(sqlmesh, dbt)


def on_snowflake(wanted: Wanted) -> Layout:
    """It charges for keeping a table clustered, so only the model can ask for that."""
    names = [(wanted.dialect.identifier(part.column), part.unit) for part in wanted.partitions]
    keys = [f"DATE_TRUNC('{unit.upper()}', {name})" if unit else name for name, unit in names]
    return Layout({"clustered_by": call("", keys)}, {"cluster_by": keys}) if keys else Layout()


def _clustering(wanted: Wanted, asked: Sequence[Part], cannot: str | None = None) -> list[str]:
    for part in asked:
        if part.kind == cannot:
            message = f"{wanted.dialect.name} cannot cluster by `{part.column}`, a {part.kind}"
            raise Invalid("engine-limit", message, "take it out of `partition_by`")
    if len({part.column for part in asked}) > _MOST_CLUSTERING_COLUMNS:
        message = f"{wanted.dialect.name} clusters by at most {_MOST_CLUSTERING_COLUMNS} columns"
        raise Invalid("engine-limit", message, "keep those that queries filter by most")
    parts = [*asked, *(part for part in wanted.found_by if part.kind != cannot)]
    names = dict.fromkeys(wanted.dialect.identifier(part.column) for part in parts)
    return list(names)[:_MOST_CLUSTERING_COLUMNS]
