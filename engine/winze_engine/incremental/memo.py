"""The incremental core: memoized queries that rerun only when something they read has changed.

A change is pushed along reverse edges, marking what may be stale. A question then pulls just those
queries, and one whose new value equals its old one stops the wave.
"""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from winze_engine.cancelling import checkpoint

_CLEAN, _SUSPECT, _DIRTY = range(3)
_RECENT = 10_000
_UNSET: Any = object()


class _Node:
    """A query applied to its arguments or, without `compute`, an input."""

    __slots__ = ("compute", "key", "readers", "reads", "state", "value", "watcher")

    def __init__(self, key: tuple[Any, ...], compute: Callable[..., Any] | None) -> None:
        self.key = key
        self.compute = compute
        self.state = _DIRTY if compute else _CLEAN
        self.value = _UNSET
        self.reads: tuple[_Node, ...] = ()
        self.readers: set[_Node] = set()
        self.watcher: Family[Any, Any] | None = None


class Memo:
    def __init__(self) -> None:
        # Told the name and arguments of each query that runs.
        self.trace: Callable[[str, tuple[Any, ...]], None] | None = None
        self._nodes: dict[tuple[Any, ...], _Node] = {}
        self._reads: dict[_Node, None] | None = None
        self._unread: list[_Node] = []
        self._recent: dict[_Node, None] = {}

    @property
    def size(self) -> int:
        return len(self._nodes)

    def depend_on(self, *input: Hashable) -> None:
        """Record that the running query read an input, even one that does not exist yet."""
        if self._reads is not None:
            self._reads[self._node(input, None)] = None

    def invalidate(self, *input: Hashable) -> None:
        source = self._nodes.get(input)
        wave = [(reader, _DIRTY) for reader in source.readers] if source else []
        while wave:
            node, state = wave.pop()
            if node.state == _CLEAN:
                wave.extend((reader, _SUSPECT) for reader in node.readers)
                if node.watcher:
                    node.watcher.stale.add(node.key[-1])
            node.state = max(node.state, state)

    def _node(self, key: tuple[Any, ...], compute: Callable[..., Any] | None) -> _Node:
        node = self._nodes.get(key)
        if node is None:
            node = self._nodes[key] = _Node(key, compute)
        return node

    def _read(self, node: _Node) -> Any:
        if node.state != _CLEAN:
            self._refresh(node)
        if self._reads is not None:
            self._reads[node] = None
        elif not (node.watcher or node.readers):
            self._keep_for_now(node)
        return node.value

    def _keep_for_now(self, node: _Node) -> None:
        """No query reads an answer asked for from outside, but it may be asked for again."""
        self._recent[node] = self._recent.pop(node, None)
        if len(self._recent) > 2 * _RECENT:
            recent = list(self._recent)
            self._unread += recent[:-_RECENT]
            self._recent = dict.fromkeys(recent[-_RECENT:])
            self._collect()

    def _refresh(self, node: _Node) -> None:
        for read in node.reads:
            if node.state == _DIRTY:
                break
            if read.state != _CLEAN:
                self._refresh(read)
        if node.state == _DIRTY:
            self._run(node)
        node.state = _CLEAN

    def _run(self, node: _Node) -> None:
        assert node.compute
        checkpoint()
        if self.trace:
            self.trace(node.compute.__name__, node.key[1:])
        reads: dict[_Node, None] = {}
        outer, self._reads = self._reads, reads
        try:
            value = node.compute(self, *node.key[1:])
        finally:
            self._reads = outer
        for read in reads:
            read.readers.add(node)
        for old in node.reads:
            if old not in reads:
                old.readers.discard(node)
                self._unread.append(old)
        node.reads = tuple(reads)
        if value != node.value:
            node.value = value
            for reader in node.readers:
                reader.state = _DIRTY

    def _collect(self) -> None:
        """Forget what nothing reads any more, so that memory follows the model and not its past."""
        while self._unread:
            node = self._unread.pop()
            if node.readers or node.watcher or self._nodes.get(node.key) is not node:
                continue
            del self._nodes[node.key]
            for read in node.reads:
                read.readers.discard(node)
            self._unread.extend(node.reads)


M = TypeVar("M", bound=Memo)
K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
P = ParamSpec("P")


def query(compute: Callable[Concatenate[M, P], V]) -> Callable[Concatenate[M, P], V]:
    """Memoize a function of a memo and hashable positional arguments. Its value must not mutate."""

    @wraps(compute)
    def memoized(memo: M, *args: Hashable) -> Any:
        return memo._read(memo._node((compute, *args), compute))

    return cast("Callable[Concatenate[M, P], V]", memoized)


class Family(Generic[K, V]):
    """One query kept current for many keys, at a cost of only the keys whose value may have moved.

    `on_change` gets the key, the old value and the new one; None stands for no value.
    """

    def __init__(
        self,
        memo: M,
        compute: Callable[[M, K], V | None],
        is_member: Callable[[K], bool],
        on_change: Callable[[K, V | None, V | None], None] | None = None,
    ) -> None:
        self.values: dict[K, V] = {}
        self.stale: set[K] = set()
        self._memo: Memo = memo
        self._compute = compute
        self._is_member = is_member
        self._on_change = on_change

    def refresh(self) -> dict[K, V]:
        """Bring `values` up to date. A key that joins or leaves must first be put in `stale`."""
        memo = self._memo
        for key in list(self.stale):
            node = memo._node((self, key), self._compute)
            if self._is_member(key):
                node.watcher = self
                self._store(key, memo._read(node))
            else:
                node.watcher = None
                memo._unread.append(node)
                self._store(key, None)
            self.stale.remove(key)
        self.stale = set()  # An emptied set keeps its table, and walking that is not free.
        memo._collect()
        return self.values

    def _store(self, key: K, value: V | None) -> None:
        old = self.values.pop(key, None)
        if value is not None:
            self.values[key] = value
        if self._on_change and value is not old:
            self._on_change(key, old, value)
