"""Names for what is drafted."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from winze_engine.model import names
from winze_engine.model.values.paths import Path
from winze_selectors import SUFFIXES

# In one of Airbyte's raw tables, the row itself.
AIRBYTE_DATA = "_airbyte_data"

_MAX_NAME = 48


def entity_name(stem: str) -> str:
    """Also the source's, so a stem that could be a table's name is kept as it is."""
    is_helper = stem.endswith(tuple(SUFFIXES.values()))
    is_plain = re.fullmatch("[a-z][a-z0-9_]*", stem) and len(stem) <= _MAX_NAME
    return stem if is_plain and not is_helper else tidy_name(stem, "data")


def tidy_name(text: str, otherwise: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore")
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", letters.decode())
    name = "_".join(re.findall("[a-z0-9]+", words.lower()))[:_MAX_NAME].rstrip("_") or otherwise
    return f"{otherwise}_{name}" if name[0].isdigit() else name


def free_name(stem: str, is_taken: Callable[[str], bool]) -> str:
    name, count = stem, 1
    while is_taken(name):
        count += 1
        name = f"{stem}_{count}"
    return name


def field_names(paths: Iterable[Path], skipped: int = 0) -> dict[Path, str]:
    """`skipped` is how many of each path's first parts say nothing."""
    fields: dict[Path, str] = {}
    taken = set(names.RESERVED_FIELDS)
    for path in paths:
        is_raw = path.column.lower() == AIRBYTE_DATA and bool(path.steps)
        parts = (path.column, *path.steps)[skipped or is_raw :]
        fields[path] = free_name(tidy_name(" ".join(map(str, parts)), "field"), taken.__contains__)
        taken.add(fields[path])
    return fields


def singular(name: str) -> str:
    return re.sub("(?<=ss|sh|ch)es$|(?<![su])s$", "", re.sub("ies$", "y", name)) or name
