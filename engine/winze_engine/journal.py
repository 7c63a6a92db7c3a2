"""Which declarations differ from when the model had an earlier fingerprint."""

from collections import deque
from collections.abc import Mapping

from winze_engine.describe import Plain
from winze_engine.index import Key

_MOST_VERSIONS = 256


class Journal:
    def __init__(self) -> None:
        # Each fingerprint, with the digests that were replaced while it was the latest.
        self._versions: deque[tuple[str, dict[Key, int | None]]] = deque(maxlen=_MOST_VERSIONS)

    def mark(self, fingerprint: str) -> None:
        if not self._versions or self._versions[-1][0] != fingerprint:
            self._versions.append((fingerprint, {}))

    def replace(self, key: Key, old: int | None) -> None:
        if self._versions:
            self._versions[-1][1].setdefault(key, old)

    def since(self, fingerprint: str, digests: Mapping[Key, int]) -> list[Plain] | None:
        """None if the fingerprint is unknown or forgotten."""
        before: dict[Key, int | None] = {}
        for marked, replaced in reversed(self._versions):
            before |= replaced
            if marked == fingerprint:
                differing = sorted(key for key in before if before[key] != digests.get(key))
                return [_change(key, before[key], digests.get(key)) for key in differing]
        return None


def _change(key: Key, old: int | None, new: int | None) -> Plain:
    kind, name = key
    prefix = {"table": "table:", "declared": "mapping/"}.get(kind, f"{kind}/")
    change = "added" if old is None else "removed" if new is None else "changed"
    return {"subject": prefix + name, "change": change}
