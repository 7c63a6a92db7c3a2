"""A dbt project, from its manifest and its catalog."""

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import join, normpath
from typing import Any, TypeVar, cast

import msgspec
from msgspec import structs

from winze_engine.syntax.projects import dbt_files as dbt
from winze_engine.syntax.projects.dbt_metrics import metric_reads, semantic_model_sql
from winze_engine.syntax.projects.dbt_paths import FRESHNESS_SOURCE, TABLES, files_of, has_notice
from winze_engine.syntax.projects.nodes import PASTED_IN, Kind, Node, Project, Stored, Unusable
from winze_selectors import Ref

T = TypeVar("T")

NOT_COMPILED = "the manifest lacks its compiled SQL, which `dbt compile` writes"

_OLDEST_SCHEMA = 12
_DIALECTS = {"sqlserver": "tsql", "synapse": "tsql", "glue": "spark"}
_VERSION_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


def read_catalog(data: bytes) -> dbt.Catalog:
    return _decoded(data, dbt.Catalog, "catalog")


def read_manifest(data: bytes, catalog: dbt.Catalog | None, folder: str) -> Project:
    """`folder` is the dbt project's, from the model's."""
    manifest = _decoded(data, dbt.Manifest, "manifest")
    version = re.search(r"/manifest/v(\d{1,4})\.json", manifest.metadata.dbt_schema_version)
    if version is None:
        raise Unusable("is another of dbt's files, and not its manifest")
    if int(version[1]) < _OLDEST_SCHEMA:
        raise Unusable("was written by a dbt older than 1.8")
    reader = _Reader(manifest, catalog or dbt.Catalog(), folder)
    adapter = manifest.metadata.adapter_type or ""
    try:
        nodes = _with_short_names(list(reader.nodes()))
    except msgspec.ValidationError as error:
        raise Unusable(f"has a metric whose `input_measures` are not dbt's ({error})") from None
    dialect, name = _DIALECTS.get(adapter, adapter), manifest.metadata.project_name
    return Project("dbt", dialect, nodes, files_of(manifest), name)


def _decoded(data: bytes, type: type[T], noun: str) -> T:
    try:
        return dbt.decode(data, type)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Unusable(f"is not a whole dbt {noun} ({error})") from None


class _Reader:
    def __init__(self, manifest: dbt.Manifest, catalog: dbt.Catalog, folder: str) -> None:
        self._manifest, self._folder = manifest, folder
        self._stored = catalog.nodes | catalog.sources
        self._groups = {group.name: _owner(group.owner) for group in manifest.groups.values()}

    def nodes(self) -> Iterator[Node]:
        """Each under a name that no other has."""
        manifest = self._manifest
        # These only stand for other nodes. They come first, so that those have the last word.
        stand_ins = {i: s for i, s in manifest.sources.items() if s.source_name == FRESHNESS_SOURCE}
        for id, source in stand_ins.items():
            name = f"{FRESHNESS_SOURCE}.{source.name}"
            yield self._node(id, source, "source", name, is_generated=True)
        for id, table in manifest.nodes.items():
            if table.resource_type in TABLES:
                yield self._table(id, table)
        for id, source in manifest.sources.items():
            if id in stand_ins:
                continue
            name = f"{source.source_name}.{source.name}"
            stored = Stored.of(
                source.database, source.schema or "", source.identifier or source.name
            )
            yield self._node(id, source, "source", name, stored=stored, **self._columns(id, source))
        for id, model in manifest.semantic_models.items():
            sql = semantic_model_sql(model, manifest)
            yield self._node(id, model, "semantic_model", f"semantic_model.{model.name}", sql=sql)
        for id, metric in manifest.metrics.items():
            reads = metric_reads(metric, manifest)
            yield self._node(id, metric, "metric", f"metric.{metric.name}", reads=reads)
        for id, exposure in manifest.exposures.items():
            about = {"exposure_kind": exposure.type, "url": exposure.url}
            node = self._node(id, exposure, "exposure", f"exposure.{exposure.name}", **about)
            yield structs.replace(node, owner=_owner(exposure.owner) or node.owner)

    def _node(self, id: str, of: dbt.Resource, kind: Kind, unique: str, **more: Any) -> Node:
        config, package = of.config or dbt.Config(), of.package_name
        is_own = package == (self._manifest.metadata.project_name or package)
        folder = self._folder if is_own else join(self._folder, "dbt_packages", package)
        metas = (of.meta, config.meta, of.source_meta if isinstance(of, dbt.Table) else None)
        owner = next((meta["owner"] for meta in metas if meta and meta.get("owner")), None)
        return Node(
            id=id,
            ref=Ref("dbt", package, unique),
            kind=kind,
            name=unique if kind == "source" else of.name,
            file=normpath(join(folder, of.original_file_path.replace("\\", "/"))),
            owner=_words(owner) or self._groups.get(config.group or ""),
            description=of.description or None,
            parents=tuple(of.depends_on.nodes),
            **more,
        )

    def _table(self, id: str, table: dbt.Table) -> Node:
        config, kind = table.config or dbt.Config(), cast("Kind", table.resource_type)
        sql, why_no_sql = table.compiled_code, None
        if table.language == "python":
            sql, why_no_sql = None, "it is written in Python"
        elif not sql and kind != "seed":
            why_no_sql = NOT_COMPILED
        is_ephemeral, identifier = config.materialized == "ephemeral", table.alias or table.name
        renamed = config.snapshot_meta_column_names or {}
        keeps_rows = config.materialized in ("incremental", "snapshot")
        key = config.unique_key if keeps_rows else None
        deleted = ("dbt_is_deleted",) if config.hard_deletes == "new_record" else ()
        version_columns = (*_VERSION_COLUMNS, *deleted) if kind == "snapshot" else ()
        node = self._node(
            id,
            table,
            kind,
            id.split(".", 2)[-1] if table.version is not None else table.name,
            stored=None
            if is_ephemeral
            else Stored.of(table.database, table.schema or "", identifier),
            cte=(PASTED_IN + identifier).casefold() if is_ephemeral else None,
            sql=sql or None,
            why_no_sql=why_no_sql,
            keeps_rows=keeps_rows,
            key=tuple(re.findall(r"\w+", str(key or "").casefold())),
            version_columns=tuple(renamed.get(name) or name for name in version_columns),
            is_generated=has_notice(table),
            **self._columns(id, table),
        )
        is_older = table.version is not None and str(table.version) != str(table.latest_version)
        return structs.replace(node, name=node.ref.table) if is_older else node

    def _columns(self, id: str, table: dbt.Table) -> dict[str, Any]:
        if stored := self._stored.get(id):
            ordered = sorted(stored.columns.items(), key=lambda pair: pair[1].index)
            # Snowflake writes every plain name in capitals.
            types = {n.lower() if n.isupper() else n: column.type for n, column in ordered if n}
            return {"columns": types, "has_all_columns": True}
        seeded = table.config.column_types if table.config else None
        types = {name: str(type) for name, type in (seeded or {}).items()}
        documented = {name: column.data_type for name, column in table.columns.items()}
        return {"columns": {name: type for name, type in (types | documented).items() if name}}


def _owner(owner: dbt.Owner | None) -> str | None:
    return _words(owner.name) or _words(owner.email) if owner else None


def _words(value: object) -> str | None:
    """People write an owner as text, as a list or as a map."""
    if isinstance(value, dict):
        value = value.get("name") or value.get("email")
    if isinstance(value, list):
        return ", ".join(map(str, value)) or None
    return str(value) if value else None


def _with_short_names(nodes: list[Node]) -> dict[str, Node]:
    """Each goes by its bare name too, and by that first, if no table or other node has it."""

    def bare(node: Node) -> tuple[str, str]:
        return node.ref.schema, node.name.partition(".")[2] if node.kind == "source" else node.name

    claims, named = Counter(map(bare, nodes)), {}
    for node in nodes:
        package, name = bare(node)
        if name != node.ref.table and (node.kind in TABLES or claims[package, name] == 1):
            node = structs.replace(node, ref=Ref("dbt", package, name), aliases=(node.ref,))
        named[node.id] = node
    return named
