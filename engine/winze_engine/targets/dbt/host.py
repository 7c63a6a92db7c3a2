"""The names in a team's dbt project, as far as its files say."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from posixpath import normpath
from typing import Any

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.metrics.periods import DATE_UNITS
from winze_engine.syntax.yaml.positions import text_of
from winze_engine.syntax.yaml.tree import Unparsable, read_documents
from winze_engine.targets.host import Host, Name, Project, host_of

PROJECT_FILE = "dbt_project.yml"
# A model of this name is the time spine, without saying so.
LEGACY_SPINE = "metricflow_time_spine"
# What a name can be in a semantic model. It must be the same in all of them.
CATEGORY, DAY = "categorical dimension", "time dimension by day"
ELEMENTS = (CATEGORY, DAY, "dimension of another type", "join key", "measure", "custom grain")

_DEFAULT_FOLDERS = {
    "model-paths": ["models"],
    "seed-paths": ["seeds"],
    "snapshot-paths": ["snapshots"],
    "macro-paths": ["macros"],
    "test-paths": ["tests"],
}
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_BLOCK = re.compile(r"\{%-?\s*(macro|snapshot)\s+(\w+)")
_DECLARES = re.compile(
    rb"\b(sources|exposures|snapshots|versions|metrics|semantic_models|time_spine)\W*:"
)


def names_in(path: str, data: bytes) -> Iterator[Name]:
    file = PurePosixPath(path)
    if file.suffix in (".sql", ".py", ".csv"):
        # What it is depends on its folder.
        yield "file", file.stem
    if file.suffix == ".sql":
        yield from _BLOCK.findall(_COMMENT.sub("", text_of(data)))
    elif path == PROJECT_FILE:
        settings = _document(path, data)
        for setting, default in _DEFAULT_FOLDERS.items():
            folders = settings.get(setting)
            for folder in folders if isinstance(folders, list) else default:
                yield setting, normpath(str(folder))
    elif file.suffix in (".yml", ".yaml") and _DECLARES.search(data):
        yield from _declared(_document(path, data))


def _document(path: str, data: bytes) -> dict[str, Any]:
    """A file that cannot be read is for dbt to report."""
    with suppress(Unparsable):
        for document in read_documents(path, data):
            return document.root if isinstance(document.root, dict) else {}
    return {}


def _declared(document: dict[str, Any]) -> Iterator[Name]:
    for source in _entries(document, "sources"):
        for table in _entries(source, "tables"):
            yield "source", f"{source['name']}.{table['name']}"
            stored = source.get("schema", source["name"]), table.get("identifier", table["name"])
            yield "source_table", ".".join(map(str, stored))
    yield from (("exposure", entry["name"]) for entry in _entries(document, "exposures"))
    yield from (("snapshot", entry["name"]) for entry in _entries(document, "snapshots"))
    for model in _entries(document, "models"):
        if "versions" in model:
            yield "versioned", model["name"]
        yield from _spine_names(model)
    for metric in _entries(document, "metrics"):
        yield from _metric_names(metric)
    for model in _entries(document, "semantic_models"):
        yield "semantic model", model["name"]
        yield "join key", str(model.get("primary_entity", ""))
        yield from (("join key", entity["name"]) for entity in _entries(model, "entities"))
        yield from ((_type_of(entry), entry["name"]) for entry in _entries(model, "dimensions"))
        for measure in _entries(model, "measures"):
            yield "measure", measure["name"]
            yield from _metric_names(measure) if measure.get("create_metric") else ()


def _spine_names(model: dict[str, Any]) -> Iterator[Name]:
    spine = model.get("time_spine")
    if not isinstance(spine, dict):
        return
    grains = {column["name"]: column.get("granularity") for column in _entries(model, "columns")}
    if grains.get(str(spine.get("standard_granularity_column"))) not in DATE_UNITS[1:]:
        yield "time spine", model["name"]
    yield from (
        ("custom grain", grain["name"]) for grain in _entries(spine, "custom_granularities")
    )


def _metric_names(metric: dict[str, Any]) -> Iterator[Name]:
    """Labels must differ too, and each of winze's is its metric's name."""
    yield from (("metric", str(metric[key])) for key in ("name", "label") if key in metric)


def _type_of(dimension: dict[str, Any]) -> str:
    given = dimension.get("type_params")
    grain = given.get("time_granularity") if isinstance(given, dict) else None
    types = {("categorical", "none"): CATEGORY, ("time", "day"): DAY}
    found = types.get((str(dimension.get("type")).lower(), str(grain).lower()))
    return found if found and not dimension.get("is_partition") else "dimension of another type"


def _entries(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    listed = holder.get(key)
    entries = listed if isinstance(listed, list) else []
    return [e for e in entries if isinstance(e, dict) and isinstance(e.get("name"), str)]


def names_within(project: Project, kind: str, *settings: str) -> Iterator[tuple[str, str]]:
    """The names of a kind whose files are where dbt looks for those."""
    folders = [folder for setting in settings for folder in folders_of(project, setting)]
    for name, path in project.of_kind(kind):
        if any(PurePosixPath(path).is_relative_to(folder) for folder in folders):
            yield name, path


def folders_of(project: Project, setting: str) -> list[str]:
    return [folder for folder, _ in project.of_kind(setting)] or _DEFAULT_FOLDERS[setting]


def names_its_schemas(host: Host) -> bool:
    """Whether the team has a `generate_schema_name`, by that name or for dbt to dispatch to."""
    return any(
        name.rpartition("__")[2] == "generate_schema_name"
        for project in filter(None, (host.own, host.outer))
        for name, _ in names_within(project, "macro", "macro-paths")
    )


@query
def semantic_names(index: Index) -> frozenset[Name]:
    """Apart, so that a change to the team's other files leaves winze's semantic models alone."""
    host = host_of(index)
    return frozenset(
        (kind, name)
        for project in filter(None, (host.own, host.outer))
        for kind in ("metric", "semantic model", *ELEMENTS)
        for name, _ in names_within(project, kind, "model-paths")
    )


def has_a_time_spine(index: Index) -> bool:
    """One of days or of something shorter."""
    host = host_of(index)
    return any(
        kind == "time spine" or name == LEGACY_SPINE
        for project in filter(None, (host.own, host.outer))
        for kind in ("time spine", "file")
        for name, _ in names_within(project, kind, "model-paths", "seed-paths")
    )
