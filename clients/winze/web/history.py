"""What the model held at the fingerprints that forms were given, to explain a conflict."""

import threading
from typing import NamedTuple

import msgspec

from winze.web.model import ServedModel

_MOST_VERSIONS = 32
# What a mapping can collide with, and what it can name.
_KINDS = ("mappings", "tables")


class Difference(NamedTuple):
    selector: str
    what: str


class History:
    def __init__(self, model: ServedModel) -> None:
        self._model = model
        self._lock = threading.Lock()
        self._versions: dict[str, dict[str, int]] = {}

    def base(self) -> str:
        """The fingerprint for a form. Ask before reading what the form shows, or a change in
        between would be overwritten unseen."""
        with self._lock:
            fingerprint = self._model.fingerprint()
            self._versions[fingerprint] = self._versions.pop(fingerprint, {}) or self._digests()
            if len(self._versions) > _MOST_VERSIONS:
                del self._versions[next(iter(self._versions))]
            return fingerprint

    def between(self, old: str, new: str) -> list[Difference] | None:
        """None if either is forgotten, as after a restart."""
        before, after = self._versions.get(old), self._versions.get(new)
        if before is None or after is None:
            return None
        differing = sorted({selector for selector, _ in before.items() ^ after.items()})
        return [
            Difference(s, "added" if s not in before else "changed" if s in after else "removed")
            for s in differing
        ]

    def _digests(self) -> dict[str, int]:
        items = (item for kind in _KINDS for item in self._model.listing(kind))
        return {item["selector"]: hash(msgspec.json.encode(item)) for item in items}
