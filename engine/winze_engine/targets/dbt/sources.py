"""The sources that a dbt project declares, and their freshness."""

from typing import Any

from winze_engine.incremental.index import Index, Key
from winze_engine.model.archives import first_read_by
from winze_engine.model.sources.mappings import Freshness, mapping
from winze_engine.model.sources.rates import rate_table
from winze_engine.model.sources.sources import DbtSource, InTable, Source, source_named
from winze_engine.sql.context import Context
from winze_engine.sql.entities.ingestion import former_columns
from winze_engine.sql.query import Query, Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.syntax.declarations import RATE_TABLE
from winze_engine.syntax.projects.dbt_paths import FRESHNESS_SOURCE
from winze_engine.targets.artifacts import Artifacts, sealed
from winze_engine.targets.yaml_text import dump, without_jinja
from winze_selectors import Relation

# What all the sources that winze declares are called in dbt, whichever schemas they are in.
SOURCE_NAME = "bronze"


def source_files(key: Key, context: Context) -> Artifacts:
    """dbt takes each source table once, so the first declaration that reads one declares it."""
    index = context.index
    entries: dict[str, list[dict[str, Any]]] = {}
    for name in _declared_by(index, key):
        readers = mapping.linked(index, "readers", name.casefold())
        wishes = [m.freshness for m in readers if m.freshness and m.source.name == name]
        if entry := _entry(source_named(index, name), wishes, context):
            entries.setdefault(name.casefold(), []).append(entry)
    files = Artifacts()
    for folded, declared in entries.items():
        text = dump({"version": 2, "sources": declared})
        files |= sealed(f"models/{declared[0]['name']}/{folded}.yml", text)
    return files


def _declared_by(index: Index, key: Key) -> list[str]:
    if key == RATE_TABLE and (rates := rate_table(index, key[1])) and not rates.entity:
        return [rates.relation.name]
    return first_read_by(index, key)


def _entry(source: Source, wishes: list[Freshness], context: Context) -> dict[str, Any] | None:
    table: dict[str, Any] = {
        "name": source.name,
        "description": source.description and without_jinja(source.description),
    }
    entry: dict[str, Any] = {"name": SOURCE_NAME}
    if isinstance(source.origin, InTable):
        stored = context.location(Relation.source(source.name))
        entry |= {"database": stored.database, "schema": stored.schema}
        # dbt quotes it, so it must be as the database stores it.
        is_folded = context.dialect.folds_up and stored.table.islower()
        exact = stored.table.upper() if is_folded else stored.table
        table["identifier"] = exact if exact != source.name else None
        table["quoting"] = {"identifier": True}
    elif isinstance(source.origin, DbtSource) and wishes:
        # The team's own source cannot be added to, so a second one stands for its freshness.
        entry["name"] = FRESHNESS_SOURCE
    else:
        return None
    if wishes:
        freshness = {
            "warn_after": {"count": min(wish.warn_hours for wish in wishes), "period": "hour"},
            "error_after": {"count": min(wish.error_hours for wish in wishes), "period": "hour"},
        }
        table["config"] = {
            "loaded_at_query": _last_arrival(source, context),
            "freshness": freshness,
        }
    return entry | {"tables": [table]}


def _last_arrival(source: Source, context: Context) -> str:
    """The time is read as dedupe reads it, since dbt takes nothing but a timestamp."""
    ingestion = source.ingestion
    assert ingestion.loaded_at
    table = "{{ this }}" if isinstance(source.origin, InTable) else context.source(source.name)
    extraction = Extraction(context.dialect, table, source.columns)
    arrival = extraction.read("arrival", ingestion.loaded_at, ingestion.time_chain)
    stages = extraction.stages("loaded")
    latest = Stage.of(
        "latest", "The last arrival, in UTC.", [f"MAX({arrival.sql})"], stages[-1].name
    )
    return Query([*stages, latest], reads=()).sql


def sure_columns(index: Index, name: str) -> list[str]:
    """Those that a source must have, for the model to read it."""
    source = source_named(index, name)
    columns = {path.column for path in (*source.ingestion.paths, *source.deletion_paths)}
    for reader in mapping.linked(index, "readers", name.casefold()):
        columns |= {path.column for path in reader.paths}.difference(former_columns(reader))
    return sorted(columns.union(source.columns or ()).difference(source.optional))
