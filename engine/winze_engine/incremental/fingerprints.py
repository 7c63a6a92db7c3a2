"""A hash of what a model means, and which declarations differ from an earlier one's."""

from collections import deque
from collections.abc import Callable, Iterable

from winze_engine.incremental.index import Index, Key, worth_sharing
from winze_engine.incremental.memo import Input

DIGEST_BYTES = 16
_MOST_VERSIONS = 256

# A declaration's digest before and after. None where it did not exist.
Digests = tuple[int | None, int | None]


class Fingerprints:
    """A fingerprint is the sum of the declarations' digests, so an edit costs only its own."""

    def __init__(self, index: Index, digest: Callable[[Index, Key], int]) -> None:
        self._digests = index.for_each_declaration(digest, self._replace)
        self._sum = 0
        # Each fingerprint, with the digests that were replaced while it was the latest.
        self._versions: deque[tuple[str, dict[Key, int | None]]] = deque(maxlen=_MOST_VERSIONS)

    def current(self) -> str:
        self._digests.refresh_shared(worth_sharing)
        fingerprint = (self._sum % (1 << 8 * DIGEST_BYTES)).to_bytes(DIGEST_BYTES).hex()
        if not self._versions or self._versions[-1][0] != fingerprint:
            self._versions.append((fingerprint, {}))
        return fingerprint

    def since(self, fingerprint: str) -> dict[Key, Digests] | None:
        """None if the fingerprint is unknown or forgotten."""
        now = self._digests.refresh()
        before: dict[Key, int | None] = {}
        for marked, replaced in reversed(self._versions):
            before |= replaced
            if marked == fingerprint:
                pairs = {key: (before[key], now.get(key)) for key in sorted(before)}
                return {key: (old, new) for key, (old, new) in pairs.items() if old != new}
        return None

    def borrow(self, lender: "Fingerprints", differences: Iterable[Input]) -> None:
        self._digests.borrow(lender._digests, differences)

    def differing(self, other: "Fingerprints") -> set[Key]:
        return {
            key for key, _ in self._digests.refresh().items() ^ other._digests.refresh().items()
        }

    def _replace(self, key: Key, old: int | None, new: int | None) -> None:
        self._sum += (new or 0) - (old or 0)
        if self._versions:
            self._versions[-1][1].setdefault(key, old)
