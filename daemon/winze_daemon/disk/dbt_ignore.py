"""The files that a `.dbtignore` hides from dbt. Its lines are those of a `.gitignore`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

IGNORE_FILE = ".dbtignore"


class Ignored:
    def __init__(self, data: bytes) -> None:
        lines = (line.strip() for line in data.decode("utf-8", "replace").splitlines())
        self._rules = [
            (not line.startswith("!"), _steps(line.removeprefix("!")))
            for line in lines
            if line and not line.startswith("#")
        ]

    def __contains__(self, path: str) -> bool:
        """The last line that matches decides."""
        names = path.split("/")
        verdicts = (hides for hides, steps in reversed(self._rules) if _starts(steps, names))
        return next(verdicts, False)


def _steps(pattern: str) -> list[str]:
    anywhere = [] if "/" in pattern.rstrip("/") else ["**"]
    inside = ["*"] if pattern.endswith("/") else []
    return [*anywhere, *pattern.strip("/").split("/"), *inside]


def _starts(steps: Sequence[str], names: Sequence[str]) -> bool:
    """Whether they match the path, or a folder above it."""
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached, default=len(names)), len(names)))
        else:
            reached = {at + 1 for at in reached if names[at:] and fnmatchcase(names[at], step)}
    return bool(reached)
