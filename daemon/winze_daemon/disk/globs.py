"""The patterns of `exclude`, which read like those of a .gitignore."""

from fnmatch import fnmatchcase


def matches(pattern: str, path: str) -> bool:
    """`*` stays within a name, `**` crosses folders, and a lone name matches at any depth."""
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if parts and "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    names = path.split("/")
    consumed = {0}
    for part in parts:
        if part == "**":
            consumed = set(range(min(consumed), len(names) + 1))
        else:
            consumed = {n + 1 for n in consumed if n < len(names) and fnmatchcase(names[n], part)}
        if not consumed:
            return False
    return len(names) in consumed
