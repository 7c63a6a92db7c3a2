"""What a dbt project's own YAML files say of where things are."""

from contextlib import suppress
from functools import lru_cache
from posixpath import normpath
from typing import Any

from winze_engine.syntax.yaml.tree import Unparsable, read_documents

INSTALL_FOLDER = "dbt_packages"
PACKAGE_FILES = ("packages.yml", "dependencies.yml")
# It also has the packages of packages.
LOCK_FILE = "package-lock.yml"


@lru_cache(maxsize=16)
def install_folder(project_file: bytes) -> str:
    return normpath(str(_root(project_file).get("packages-install-path") or INSTALL_FOLDER))


def project_name(project_file: bytes) -> str:
    return str(_root(project_file).get("name"))


def local_packages(package_file: bytes) -> list[str]:
    listed = _root(package_file).get("packages")
    entries = listed if isinstance(listed, list) else []
    paths = (entry.get("local") for entry in entries if isinstance(entry, dict))
    return [normpath(path) for path in paths if isinstance(path, str) and "\0" not in path]


def _root(data: bytes) -> dict[str, Any]:
    """A file that cannot be read is for dbt to report."""
    with suppress(Unparsable):
        for document in read_documents("dbt.yml", data):
            return document.root if isinstance(document.root, dict) else {}
    return {}
