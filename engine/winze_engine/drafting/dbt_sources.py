"""The sources that a dbt project declares, from its manifest and its catalog."""

from typing import Any

import msgspec
from msgspec import Struct, structs

from winze_engine.diagnostics import BadRequest
from winze_engine.drafting import hints, names
from winze_engine.drafting.catalogs import Catalog, typed_table
from winze_engine.syntax.projects.dbt_files import decode
from winze_engine.syntax.projects.dbt_paths import FRESHNESS_SOURCE
from winze_engine.syntax.specs.sources import SourceSpec

_UNIQUE = ("unique", "unique_combination_of_columns")


class _Source(Struct):
    source_name: str
    name: str
    schema: str
    database: str | None = None
    identifier: str | None = None
    description: str = ""


class _Test(Struct):
    name: str
    kwargs: dict[str, Any] = {}


class _Parents(Struct):
    nodes: list[str] = []


class _Config(Struct):
    where: Any = None


class _Node(Struct):
    name: str
    resource_type: str
    depends_on: _Parents = msgspec.field(default_factory=_Parents)
    test_metadata: _Test | None = None
    config: _Config = msgspec.field(default_factory=_Config)


class _Metadata(Struct):
    adapter_type: str | None = None


class _Manifest(Struct):
    metadata: _Metadata
    sources: dict[str, _Source]
    nodes: dict[str, _Node]


class _Stored(Struct):
    type: str
    index: int = 0


class _Relation(Struct):
    columns: dict[str, _Stored]


class _DbtCatalog(Struct):
    sources: dict[str, _Relation]


def dbt_catalog(manifest_json: bytes, catalog_json: bytes) -> Catalog:
    try:
        manifest = decode(manifest_json, _Manifest)
        catalog = decode(catalog_json, _DbtCatalog)
    except msgspec.DecodeError as error:
        raise BadRequest(f"cannot read dbt's files: {error}. Run `dbt docs generate`") from None
    keys = _tested_keys(manifest)
    tables, stored = [], {}
    for id, source in sorted(manifest.sources.items()):
        if source.source_name == FRESHNESS_SOURCE:
            continue
        found = catalog.sources[id].columns if id in catalog.sources else {}
        types = {name: found[name].type for name in sorted(found, key=lambda n: found[n].index)}
        spec = SourceSpec(
            source=(source.source_name, source.name), description=source.description or None
        )
        table = typed_table(source.source_name, source.name, spec, types)
        key = [name for part in keys.get(id, ()) for name in types if name.lower() == part.lower()]
        is_whole = len(key) == len(keys.get(id, ()))
        tables.append(structs.replace(table, known_key=tuple(key) if is_whole else ()))
        stored[f"{source.source_name}.{source.name}"] = SourceSpec(
            source.database, source.schema, source.identifier or source.name
        )
    models = (node for node in manifest.nodes.values() if node.resource_type != "test")
    taken = frozenset(node.name.lower() for node in models)
    return Catalog(tables, "dbt", manifest.metadata.adapter_type, taken, stored)


def _tested_keys(manifest: _Manifest) -> dict[str, list[str]]:
    """The best of each source's."""
    found = []
    for _, node in sorted(manifest.nodes.items()):
        test, parents = node.test_metadata, node.depends_on.nodes
        # With `where`, it says nothing of the other rows.
        if test and len(parents) == 1 and test.name in _UNIQUE and not node.config.where:
            parts = test.kwargs.get("combination_of_columns") or [test.kwargs.get("column_name")]
            found.append((parents[0], [str(part).strip('"') for part in parts]))
    return dict(sorted(found, key=lambda pair: _rank(pair[1])))


def _rank(key: list[str]) -> tuple[bool, bool]:
    first = names.tidy_name(key[0], "field")
    return first == "id", hints.is_id(first) and not key[0].startswith("_")
