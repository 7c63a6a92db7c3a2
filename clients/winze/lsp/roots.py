"""Which model a file belongs to. These functions read the disk."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from winze.lsp.positions import saved_text

SETTINGS_FILE = "winze.yaml"
SUFFIXES = (".yaml", ".yml", ".lineage")

_VERSION_KEY = re.compile(
    r"^(spec|sources|mapping|catalog|metrics|marts|exposures|exports|manifest|steps|tests)"
    r"_version *:",
    re.MULTILINE,
)


def marked_root(folder: Path) -> Path | None:
    above = (folder, *folder.parents)
    return next((found for found in above if os.path.lexists(found / SETTINGS_FILE)), None)


def model_root(
    file: Path, text: str, workspaces: Collection[Path], open_roots: Collection[Path]
) -> Path | None:
    """Inside a model, the daemon tells its specs from other YAML. Outside, a spec starts one."""
    if root := marked_root(file.parent):
        return root
    if not is_spec(file, text):
        return next((folder for folder in file.parents if folder in open_roots), None)
    inside = (f for f in reversed(file.parents) if any(map(f.is_relative_to, workspaces)))
    return next(filter(_looks_like_a_root, inside), file.parent)


def is_spec(file: Path, text: str) -> bool:
    return file.suffix.lower() == ".lineage" or _VERSION_KEY.search(text) is not None


def _looks_like_a_root(folder: Path) -> bool:
    files = (file for file in folder.glob("*") if file.suffix.lower() in SUFFIXES)
    is_sorted_by_kind = all(os.path.lexists(folder / kind) for kind in ("entities", "mappings"))
    return is_sorted_by_kind or any(is_spec(file, saved_text(file) or "") for file in files)
