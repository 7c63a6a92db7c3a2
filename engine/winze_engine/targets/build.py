"""One target's compiled files, kept current at the cost of what changed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from winze_engine.checks.trials import trials_of
from winze_engine.diagnostics import BadRequest, Place, Problem, suggest
from winze_engine.incremental.index import Index, Key, worth_sharing
from winze_engine.model.dependencies import declaration_of
from winze_engine.sql.lowering import QUALITY, SELFCHECK
from winze_engine.targets.artifacts import Artifacts, Compressor
from winze_engine.targets.host import Clash, host_of
from winze_engine.targets.selection import needed_by
from winze_engine.targets.sizes import oversized
from winze_engine.targets.target import PROJECT, Target
from winze_selectors import HELPER_SUFFIXES

_BUILDS_ROWS = tuple(f"{HELPER_SUFFIXES[role]}.sql" for role in ("mapped", "staged"))
# From this many declarations the output is a third of the memory, and worth the time to compress.
_LARGE_MODEL = 10_000


class Build:
    def __init__(self, index: Index, target: Target) -> None:
        self.artifacts: Artifacts = {}
        self.revision = 0
        self._refusals = index.for_each_declaration(self._refusals_of)
        self._index, self._target = index, target
        self._compressor = Compressor()
        self._files = index.for_each_declaration(
            self.files, self._apply, (PROJECT, QUALITY, SELFCHECK)
        )
        self._oversized = index.for_each_declaration(
            partial(oversized, target.dialect.plain), also=(QUALITY,)
        )
        self._writers: dict[str, tuple[Key, ...]] = {}
        self._contested: set[str] = set()
        # The revision in which each path last changed, oldest first.
        self._changes: dict[str, int] = {}

    def files(self, index: Index, key: Key) -> Artifacts | None:
        files = self._target.files(index, key)
        if files and len(index.sites) >= _LARGE_MODEL:
            return {path: self._compressor.compressed(path, file) for path, file in files.items()}
        return files

    def refusals(self) -> Iterator[list[Problem]]:
        """Lazy, so that the engine's checks can go first."""
        yield from self._refusals.refresh_shared(worth_sharing).values()

    def _refusals_of(self, index: Index, key: Key) -> list[Problem] | None:
        target = self._target
        return trials_of(target.dialect.plain, index, key) or target.refusals(index, key)

    def refresh(self) -> None:
        def quality_first(keys: Iterable[Key]) -> list[Key]:
            """That mart reads every entity, which in a fork would copy them all."""
            return sorted(worth_sharing(keys), key=lambda key: key != QUALITY)

        self._files.refresh_shared(quality_first)

    def changed_since(self, revision: int) -> set[str]:
        """The paths that were added, changed or removed."""
        paths = set()
        for path, changed_in in reversed(self._changes.items()):
            if changed_in <= revision:
                break
            paths.add(path)
        return paths

    def selection(self, names: Sequence[str]) -> set[str]:
        """The files of these entities, steps or marts and of all that they need to run."""
        needed: set[Key] = {PROJECT, SELFCHECK}
        waiting = [key for name in names for key in self._selected(name)]
        while waiting:
            key = waiting.pop()
            if key not in needed:
                needed.add(key)
                waiting += needed_by(self._index, key)
        return {path for key in needed for path in self._files.values.get(key, ())}

    def own_files(self, name: str) -> dict[str, str]:
        """Without those of what it needs. The SQL that builds its rows comes first."""
        files = self._target.files(self._index, self._selected(name)[0]) or {}
        order = sorted(
            files,
            key=lambda path: (not path.startswith("model"), not path.endswith(_BUILDS_ROWS), path),
        )
        return {path: files[path].content for path in order}

    def _selected(self, name: str) -> list[Key]:
        index = self._index
        kind, _, bare = name.rpartition("/")
        keys = [(kind or "entity", bare)] + [
            (k, bare) for k in ("step", "mart", "rollup") if not kind
        ]
        keys = [declaration_of(index, bare) if key[0] == "entity" else key for key in keys]
        if declared := [key for key in keys if key in index.sites]:
            return declared
        known = [other for of in ("entity", "step", "mart", "rollup") for other in index.names(of)]
        help = suggest(bare, known, "name an entity, a step or a mart")
        raise BadRequest(f"there is nothing named `{name}` to select: {help}")

    def problems(self) -> list[Problem]:
        """Only the output shows a statement that is too long, or two files of one name."""
        too_long = self._oversized.refresh_shared(worth_sharing).values()
        problems = [problem for found in too_long for problem in found]
        for path in self._contested:
            first, second, *_ = (Place(*key) for key in sorted(self._writers[path]))
            message, related = f"two declarations would write `{path}`", (("the other", first),)
            problems.append(Problem("name-clash", message, "rename one of them", second, related))
        return problems

    def clashes_with_host(self) -> list[Clash]:
        return sorted(self._target.clashes(host_of(self._index), self.artifacts))

    def _apply(self, key: Key, old: Artifacts | None, new: Artifacts | None) -> None:
        self.revision += 1
        alone = (key,)  # Shared by its files, of which a large model has many.
        for path in (old or {}).keys() | (new or {}).keys():
            writers = [writer for writer in self._writers.pop(path, ()) if writer != key]
            if new and path in new:
                writers.append(key)
            (self._contested.add if len(writers) > 1 else self._contested.discard)(path)
            artifact = self._files.values[writers[0]][path] if writers else None
            if artifact != self.artifacts.pop(path, None):
                self._record(path)
            if artifact:
                self._writers[path] = alone if writers == [key] else tuple(writers)
                self.artifacts[path] = artifact

    def _record(self, path: str) -> None:
        self._changes.pop(path, None)
        self._changes[path] = self.revision
