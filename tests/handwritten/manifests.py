"""Manifests in the form that dbt writes, for tests that need no dbt."""

import json
import re

from tests.support import engine_of
from winze_engine.syntax.projects.dbt import read_catalog, read_manifest
from winze_engine.syntax.projects.nodes import Projects

SETTINGS = "dbt: {manifest: target/manifest.json}\n"


def manifest_of(models, sources=(), adapter="duckdb", **sections):
    """Each model is its SQL, in which `raw.x` is a source and `main.x` a model, or a node's keys."""
    nodes = {}
    for name, given in models.items():
        keys = given if isinstance(given, dict) else {"compiled_code": given}
        named = re.findall(r"\b(raw|main)\.(\w+)", keys.get("compiled_code") or "")
        parents = [
            f"source.shop.raw.{t}" if schema == "raw" else f"model.shop.{t}"
            for schema, t in named
            if t != name
        ]
        nodes[f"model.shop.{name}"] = {
            **_resource(name, "model", "main", f"models/{name}.sql"),
            "depends_on": {"nodes": parents},
            **keys,
        }
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "project_name": "shop",
        "adapter_type": adapter,
    }
    declared = {
        f"source.shop.raw.{name}": _resource(name, "source", "raw", "models/sources.yml")
        | {"source_name": "raw"}
        for name in sources
    }
    return json.dumps({"metadata": metadata, "nodes": nodes, "sources": declared, **sections})


def _resource(name, kind, schema, path):
    return {
        "name": name,
        "package_name": "shop",
        "resource_type": kind,
        "database": "dw",
        "schema": schema,
        "original_file_path": path,
    }


def catalog_of(sources):
    def columns(names):
        return {name: {"type": "INTEGER", "index": i} for i, name in enumerate(names.split())}

    return json.dumps(
        {"sources": {f"source.shop.raw.{n}": {"columns": columns(c)} for n, c in sources.items()}}
    )


def engine_with(manifest, catalog=None, files=None):
    engine = engine_of({"winze.yaml": SETTINGS} | (files or {}))
    stored = catalog and read_catalog(catalog.encode())
    engine.set_projects(Projects((read_manifest(manifest.encode(), stored, "."),)))
    return engine


def objects(lineage, indirect=None):
    """Short names, such as `orders.id`."""
    rows = (row for row in lineage["rows"] if indirect in (None, row.get("indirect", False)))
    return {row["object"].split(".", 2)[-1] for row in rows}
