"""Libraries and sibling models: other folders, read as data and never changed."""

from collections.abc import Callable
from pathlib import PurePosixPath, PureWindowsPath
from posixpath import normpath
from typing import TypeVar

from msgspec import structs

from winze_engine.diagnostics import Invalid, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.settings import settings_of
from winze_engine.model.values.time_formats import parse_zone
from winze_engine.syntax.documents import SETTINGS_FILE
from winze_engine.syntax.specs.settings import SchemasSpec, Settings
from winze_selectors import Ref

T = TypeVar("T")


def path_from_model(path: str) -> str:
    """The path in its one spelling. Whoever reads the disk checks what only the disk can tell."""
    if PurePosixPath(path).is_absolute() or PureWindowsPath(path).anchor or path[:1] == "~":
        reason = "is absolute, so it would not hold in another checkout"
    elif "\\" in path or "\0" in path:
        reason = "has a backslash, where a path has `/`"
    else:
        return normpath(path)
    raise _bad_path(path, reason)


def folder_of(path: str, is_library: bool) -> str:
    folder = path_from_model(path)
    if ".." in path.split("/") and not is_library:
        raise _bad_path(path, "leads through a parent folder, which only a library's path may")
    if folder == ".":
        raise _bad_path(path, "is this model itself")
    return folder


def _bad_path(path: str, reason: str) -> Invalid:
    return Invalid("bad-folder", f"`{path}` {reason}", "write a path from this model's folder")


def project_paths(spec: Settings) -> dict[tuple[str, str], str]:
    """Where the team's own projects are, by the keys that say so."""
    paths = {
        ("dbt", "manifest"): spec.dbt.manifest if spec.dbt else None,
        ("dbt", "catalog"): spec.dbt.catalog if spec.dbt else None,
        ("sqlmesh", "project"): spec.sqlmesh.project if spec.sqlmesh else None,
    }
    return {keys: path for keys, path in paths.items() if path is not None}


def _if_valid(read: Callable[..., T], *args: object) -> T | None:
    """The mistake is reported where the path is written."""
    try:
        return read(*args)
    except Invalid:
        return None


def wanted_projects(index: Index) -> dict[tuple[str, str], str]:
    paths = project_paths(settings_of(index)).items()
    return {keys: checked for keys, path in paths if (checked := _if_valid(path_from_model, path))}


def _open(index: Index, path: str, is_library: bool) -> Index:
    other = index.external(folder_of(path, is_library))
    if isinstance(other, str):
        raise Invalid("bad-folder", f"`{path}` {other}", "name a model's folder in this repository")
    return other


@resolver("settings")
def settings(index: Index, name: str, spec: Settings, found: Findings) -> Settings:
    for alias, path in spec.libraries.items():
        found.attempt(found.here.at("libraries", alias), _open, index, path, True)
    if spec.database is not None:
        found.attempt(found.here.at("database"), names.check_stored_name, spec.database)
    for keys, path in project_paths(spec).items():
        found.attempt(found.here.at(*keys), path_from_model, path)
    found.attempt(found.here.at("zone"), parse_zone, spec.zone)
    for layer, schema in structs.asdict(spec.schemas).items():
        found.attempt(found.here.at("schemas", layer), names.check_stored_name, schema)
        if layer != "archive" and schema.casefold() == spec.schemas.archive.casefold():
            message = f"`{schema}` cannot be both the archive's schema and the {layer} one"
            # The one at fault is whichever was written.
            key = layer if spec.schemas.archive == SchemasSpec().archive else "archive"
            help = "give the archive a schema of its own"
            found.add("name-clash", message, help, found.here.at("schemas", key))
    return spec


def libraries(index: Index) -> dict[str, Index | None]:
    """None for one that cannot be opened."""
    paths = settings_of(index).libraries.items()
    return {alias: _if_valid(_open, index, path, True) for alias, path in paths}


def owner_of(index: Index, reference: Ref) -> Index | None:
    if reference.model is not None:
        try:
            return _open(index, reference.model, is_library=False)
        except Invalid as invalid:
            raise invalid.placed("model") from None
    if reference.library is None:
        return index
    known = libraries(index)
    if reference.library not in known:
        help = suggest(reference.library, known, f"declare it under `libraries` in {SETTINGS_FILE}")
        message = f"there is no library `{reference.library}`"
        raise Invalid("unknown-name", message, help, ("library",))
    return known[reference.library]


def readable_owner(index: Index, reference: Ref) -> Index | None:
    return _if_valid(owner_of, index, reference)


def folder_of_owner(index: Index, reference: Ref) -> str:
    return normpath(reference.model or settings_of(index).libraries[reference.library or ""])


def wanted_folders(index: Index) -> list[str]:
    paths = [(path, True) for path in settings_of(index).libraries.values()]
    paths += [(path, False) for path in index.link_names("sibling")]
    folders = {_if_valid(folder_of, *path) for path in paths}
    return sorted(filter(None, folders))
