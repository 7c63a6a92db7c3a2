"""The files that could be read only in part, and so may hide something about a name."""

import re
from functools import lru_cache

from winze_engine.incremental.index import Index
from winze_engine.syntax.yaml.positions import text_of


def files_hiding(index: Index, name: str) -> list[str]:
    words = set(re.findall(r"\w+", name))
    return sorted(path for path in index.faulty_files if _may_hide(index, path, words))


def hiding_place(index: Index, name: str) -> str | None:
    """What to say of a name that was not found, in place of saying that there is none."""
    files = files_hiding(index, name)
    return f"may be in `{files[0]}`, which has an error" if files else None


def _may_hide(index: Index, path: str, words: set[str]) -> bool:
    parsed, data = index.files[path], index.texts[path]
    if not isinstance(data, bytes):
        return True
    unread = _words_in(data) if parsed.is_incomplete else parsed.skipped
    return bool(unread) and words <= unread


@lru_cache(maxsize=8)
def _words_in(data: bytes) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text_of(data)))
