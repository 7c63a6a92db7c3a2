"""The incremental core: memoized queries that rerun only when something they read has changed.

A change is pushed along reverse edges, marking what may be stale. A question then pulls just those
queries, and one whose new value equals its old one stops the wave.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import partial, wraps
from inspect import Parameter, signature
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from msgspec import Struct

from winze_engine.cancelling import checkpoint, milestone
from winze_engine.incremental.bags import Bag, added, removed
from winze_engine.sharing import shared_out

# What queries read from outside: a topic, and a name within it.
Input = tuple[Hashable, Hashable]

_CLEAN, _SUSPECT, _DIRTY = range(3)
_RECENT = 10_000
_UNSET: Any = object()
# For each query, by a name that is the same in every process.
_NEW_TABLE: "dict[str, Callable[[], _Table]]" = {}
# A query's name, and a key of it.
_Call = tuple[str, Hashable]


class _Table(Struct, eq=False):
    """The nodes of one query or, without `compute`, of one topic of inputs."""

    name: Any
    compute: Callable[..., Any] | None = None
    # With just one argument, that is a node's key, which saves a tuple for each.
    has_one_argument: bool = False
    is_portable: bool = False
    family: "Family[Any, Any] | None" = None
    nodes: "dict[Any, _Node]" = {}

    def add(self, key: Hashable) -> "_Node":
        node = self.nodes[key] = _Node(self, key, _DIRTY if self.compute else _CLEAN)
        return node


class _Node(Struct, eq=False):
    table: _Table
    # A query's arguments, a family's key or an input's name.
    key: Any
    state: int
    value: Any = _UNSET
    reads: "tuple[_Node, ...]" = ()
    readers: "Bag[_Node]" = ()


class _Run(Struct, frozen=True):
    """What a query read and gave in another process."""

    inputs: list[Input]
    calls: list[_Call]
    value: Any

    @staticmethod
    def of(node: _Node) -> "_Run":
        inputs = [(read.table.name, read.key) for read in node.reads if not read.table.compute]
        calls = [(read.table.name, read.key) for read in node.reads if read.table.compute]
        return _Run(inputs, calls, node.value)

    def repeated_in(self, memo: "Memo") -> Any:
        """Reads the same, so that the same changes make it stale."""
        for topic, name in self.inputs:
            memo.depend_on(topic, name)
        for call in self.calls:
            memo._read(memo._node_of(*call))
        return self.value


# The runs of the portable queries that a family's key needed, innermost first, and then its own.
_Share = tuple[list[tuple[_Call, _Run]], _Run]


class Memo:
    def __init__(self) -> None:
        # Told the name and arguments of each query that runs.
        self.trace: Callable[[str, tuple[Any, ...]], None] | None = None
        self._tables: dict[Hashable, _Table] = {}
        self._reads: dict[_Node, None] | None = None
        self._unread: list[_Node] = []
        self._recent: dict[_Node, None] = {}
        # Kept only by a process that works for another.
        self._ran: list[_Node] | None = None

    @property
    def size(self) -> int:
        return sum(len(table.nodes) for table in self._tables.values())

    def depend_on(self, topic: Hashable, name: Hashable) -> None:
        """Record that the running query read an input, even one that does not exist yet."""
        if self._reads is not None:
            table = self._tables.get(topic) or self._tables.setdefault(topic, _Table(topic))
            self._reads[table.nodes.get(name) or table.add(name)] = None

    def invalidate(self, topic: Hashable, name: Hashable) -> None:
        if topic not in self._tables:
            return
        wave = [(reader, _DIRTY) for reader in self._readers_of(topic, name)]
        while wave:
            node, state = wave.pop()
            if node.state == _CLEAN:
                wave.extend((reader, _SUSPECT) for reader in node.readers)
                if node.table.family:
                    node.table.family.stale.add(node.key)
            node.state = max(node.state, state)

    def _readers_of(self, topic: Hashable, name: Hashable) -> Bag[_Node]:
        table = self._tables.get(topic)
        source = table.nodes.get(name) if table else None
        return source.readers if source else ()

    def _resting_on(self, inputs: Iterable[Input]) -> set[_Node]:
        """Every query that read one of them, or read such a query."""
        waiting = [reader for input in inputs for reader in self._readers_of(*input)]
        found: set[_Node] = set()
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += node.readers
        return found

    def _node_of(self, query: str, key: Hashable) -> _Node:
        table = self._tables.get(query) or self._tables.setdefault(query, _NEW_TABLE[query]())
        return table.nodes.get(key) or table.add(key)

    def _read(self, node: _Node) -> Any:
        if node.state != _CLEAN:
            self._refresh(node)
        if self._reads is not None:
            self._reads[node] = None
        elif not (node.table.family or node.readers):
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

    def _run(self, node: _Node, elsewhere: _Run | None = None) -> None:
        checkpoint()
        compute, args = node.table.compute, (node.key,) if node.table.has_one_argument else node.key
        assert compute
        if self.trace:
            self.trace(compute.__name__, args)
        reads: dict[_Node, None] = {}
        outer, self._reads = self._reads, reads
        try:
            value = elsewhere.repeated_in(self) if elsewhere else compute(self, *args)
        finally:
            self._reads = outer
        old_reads, node.reads = node.reads, tuple(reads)
        for old in old_reads:
            if old in reads:
                del reads[old]
            else:
                old.readers = removed(old.readers, node)
                self._unread.append(old)
        for new in reads:
            new.readers = added(new.readers, node)
        if node.value is _UNSET or value != node.value:
            node.value = value
            for reader in node.readers:
                reader.state = _DIRTY
        node.state = _CLEAN
        if self._ran is not None:
            self._ran.append(node)

    def _adopt(self, call: _Call, run: _Run) -> None:
        node = self._node_of(*call)
        if node.state != _CLEAN:
            self._run(node, run)

    def _collect(self) -> None:
        """Forget what nothing reads any more, so that memory follows the model and not its past."""
        while self._unread:
            node = self._unread.pop()
            if not node.readers and node.table.nodes.get(node.key) is node:
                self._forget(node)

    def _forget(self, node: _Node) -> None:
        del node.table.nodes[node.key]
        for read in node.reads:
            read.readers = removed(read.readers, node)
        self._unread += node.reads


M = TypeVar("M", bound=Memo)
K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
P = ParamSpec("P")


def query(
    compute: Callable[Concatenate[M, P], V], is_portable: bool = False
) -> Callable[Concatenate[M, P], V]:
    """Memoize a function of a memo and hashable positional arguments. Its value must not mutate."""

    parameters = list(signature(compute).parameters.values())
    has_one = len(parameters) == 2 and parameters[1].kind != Parameter.VAR_POSITIONAL
    name = f"{compute.__module__}.{compute.__qualname__}"
    assert name not in _NEW_TABLE, f"two queries are named {name}"
    _NEW_TABLE[name] = partial(_Table, name, compute, has_one, is_portable)

    @wraps(compute)
    def memoized(memo: M, *args: Hashable) -> Any:
        return memo._read(memo._node_of(name, args[0] if has_one else args))

    return cast("Callable[Concatenate[M, P], V]", memoized)


def portable_query(compute: Callable[Concatenate[M, P], V]) -> Callable[Concatenate[M, P], V]:
    """One whose value may come from another process. It must be small, and equal to its pickle."""
    return query(compute, is_portable=True)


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
        self._table = memo._tables[self] = _Table(self, compute, has_one_argument=True, family=self)
        self._is_member = is_member
        self._on_change = on_change
        self._borrowed: list[K] = []

    def refresh(self) -> dict[K, V]:
        """Bring `values` up to date. A key that joins or leaves must first be put in `stale`."""
        for key in list(self.stale):
            self._update(key)
        self.stale = set()  # An emptied set keeps its table, and walking that is not free.
        self._memo._collect()
        return self.values

    def refresh_shared(self, choose: Callable[[Iterable[K]], list[K]]) -> dict[K, V]:
        """`refresh`, for values that pickle. `choose` gives the new keys to share, in order."""
        nodes = self._table.nodes
        new = (key for key in self.stale if key not in nodes and self._is_member(key))
        with shared_out(choose(new), self._share_of) as shares:
            for key, share in shares:
                needed, own = share or ((), None)
                for call, run in needed:
                    self._memo._adopt(call, run)
                self._update(key, own)
        return self.refresh()

    def borrow(self, lender: "Family[K, V]", differences: Iterable[Input]) -> None:
        """Take the same query's values from another memo, unless they rest on a difference."""
        if not self.stale:
            return
        values = lender.refresh()
        resting = lender._memo._resting_on(differences)
        doubtful = {node.key for node in resting if node.table.family is lender}
        # One that has a node here knows what it read, and is better refreshed.
        for key in self.stale - doubtful - self._table.nodes.keys():
            if self._is_member(key) and lender._is_member(key):
                self._store(key, values.get(key))
                self._borrowed.append(key)
                self.stale.remove(key)

    def give_back(self) -> None:
        """What a borrowed value read is not known here, so call this when any input changes."""
        self.stale.update(self._borrowed)
        self._borrowed = []

    def _update(self, key: K, run: _Run | None = None) -> None:
        milestone()
        memo, table = self._memo, self._table
        node, is_member = table.nodes.get(key) or table.add(key), self._is_member(key)
        if run:
            memo._run(node, run)
        self._store(key, memo._read(node) if is_member else None)
        # What read nothing can never change, and needs no node.
        if not (is_member and node.reads):
            memo._forget(node)
        self.stale.remove(key)

    def _share_of(self, key: K) -> _Share:
        """In the other process."""
        memo, node = self._memo, self._table.add(key)
        memo._ran = []
        memo._read(node)
        portable = [ran for ran in memo._ran if ran.table.is_portable]
        return [((ran.table.name, ran.key), _Run.of(ran)) for ran in portable], _Run.of(node)

    def _store(self, key: K, value: V | None) -> None:
        old = self.values.pop(key, None)
        if value is not None:
            self.values[key] = value
        if self._on_change and value is not old:
            self._on_change(key, old, value)
