"""Which files a manifest was made from, and which of them are winze's."""

import re
from posixpath import normpath

from winze_engine.syntax.notice import NOTICE
from winze_engine.syntax.projects import dbt_files as dbt
from winze_engine.syntax.projects.nodes import Files

TABLES = ("model", "snapshot", "seed")
FRESHNESS_SOURCE = "winze_freshness"
# A manifest has no text of a YAML file, so winze's are told by their paths.
GENERATED_YAML = re.compile(r"models/(?:semantic/)?(exposure|metric|mart)s/(\w+)\.yml$")


def has_notice(table: dbt.Table) -> bool:
    return NOTICE in (table.raw_code or "")[:200]


def files_of(manifest: dbt.Manifest) -> dict[str, Files]:
    """By package."""
    files: dict[str, Files] = {}

    def add(package: str, path: str, is_needed: bool) -> None:
        if package not in files:
            files[package] = Files()
        path = normpath(path.replace("\\", "/"))
        files[package].known.add(path)
        if is_needed:
            files[package].needed.add(path)

    for table in manifest.nodes.values():
        is_needed = table.resource_type in TABLES and not has_notice(table)
        add(table.package_name, table.original_file_path, is_needed)
        if table.patch_path:
            package, _, path = table.patch_path.partition("://")
            add(package, path, is_needed)
    for source in manifest.sources.values():
        add(source.package_name, source.original_file_path, not _may_be_generated(source))
    for section in (manifest.exposures, manifest.metrics, manifest.semantic_models):
        for one in section.values():
            path = one.original_file_path
            add(one.package_name, path, not GENERATED_YAML.match(path))
    for versions in (manifest.disabled or {}).values():
        for disabled in versions:
            add(disabled.package_name, disabled.original_file_path, False)
    return files


def _may_be_generated(source: dbt.Table) -> bool:
    path = f"models/{source.source_name}/{source.name.casefold()}.yml"
    return source.source_name in ("bronze", FRESHNESS_SOURCE) and source.original_file_path == path
