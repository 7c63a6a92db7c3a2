"""One target's compiled files, kept current at the cost of what changed."""

from collections.abc import Sequence

from winze_engine.checks.building import built_before
from winze_engine.diagnostics import BadRequest, suggest
from winze_engine.index import Index, Key
from winze_engine.model.relationships import checked_with
from winze_engine.targets.artifacts import Artifacts
from winze_engine.targets.target import PROJECT, QUALITY, SqlTarget


class Build:
    def __init__(self, index: Index, target: SqlTarget) -> None:
        self.artifacts: Artifacts = {}
        self.revision = 0
        self.refusals = index.for_each_declaration(target.refusals)
        self._index = index
        self._files = index.for_each_declaration(target.files, self._apply, (PROJECT, QUALITY))
        self._writers: dict[str, Key] = {}
        # The revision in which each path last changed, oldest first.
        self._changes: dict[str, int] = {}

    def refresh(self) -> None:
        self._files.refresh()

    def changed_since(self, revision: int) -> set[str]:
        """The paths that were added, changed or removed."""
        paths = set()
        for path, changed_in in reversed(self._changes.items()):
            if changed_in <= revision:
                break
            paths.add(path)
        return paths

    def selection(self, names: Sequence[str]) -> set[str]:
        """The files of these entities and of all that they need, so that the result runs."""
        index = self._index
        for name in names:
            if ("entity", name) not in index.sites:
                help = suggest(name, index.names("entity"), "name an entity")
                raise BadRequest(f"there is no entity `{name}` to select: {help}")
        needed: set[Key] = {PROJECT}
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if ("entity", name) not in needed:
                needed.add(("entity", name))
                waiting += built_before(index, name) + checked_with(index, name)
                for _, mapping in index.linked("mappings", name):
                    needed.update(index.linked("source", mapping.partition(".")[2].casefold()))
        return {path for key in needed for path in self._files.values.get(key, ())}

    def _apply(self, key: Key, old: Artifacts | None, new: Artifacts | None) -> None:
        self.revision += 1
        for path in (old or {}).keys() - (new or {}).keys():
            # Another declaration may have taken the path over already.
            if self._writers.get(path) == key:
                del self.artifacts[path], self._writers[path]
                self._record(path)
        for path, artifact in (new or {}).items():
            self._writers[path] = key
            if self.artifacts.get(path) != artifact:
                self.artifacts[path] = artifact
                self._record(path)

    def _record(self, path: str) -> None:
        self._changes.pop(path, None)
        self._changes[path] = self.revision
