"""Problems as people read them: located in today's files, and without those that merely follow."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from msgspec import Struct

from winze_engine.diagnostics import (
    OUTSIDE,
    Diagnostic,
    Place,
    Problem,
    Related,
    Span,
    Steps,
    nearest,
    noun_of,
)
from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
from winze_engine.model.externals import project_paths
from winze_engine.model.kinds import KINDS
from winze_engine.model.settings import settings_of
from winze_engine.model.steps.steps import entity_names
from winze_engine.model.tables import nearest_object
from winze_engine.syntax.documents import is_lineage_file
from winze_engine.syntax.lineage.files import LineageFile
from winze_engine.syntax.yaml.positions import Positions, text_of
from winze_selectors import parse_ref

# Searching 10,000 names takes a moment, and a deleted folder can make thousands of them unknown.
_MOST_SUGGESTIONS = 20
_MOST_FILES_LOCATED = 1024
_LONGEST_SOURCE_LINE = 2000


@query
def _nearest_declared(index: Index, kind: str, name: str) -> str | None:
    if kind == "table":
        meant = nearest_object(index, parse_ref(f"table:{name}"))
        return meant.table_name if meant else None
    return nearest(name, entity_names(index) if kind == "entity" else index.names(kind))


class Locator(Struct, frozen=True):
    """Finds the parts of one declaration in its file as that was, from any thread."""

    positions: Positions | LineageFile
    steps: Steps

    def test_failure(self, message: str, help: str, at: Steps) -> Diagnostic:
        span = self.span(at, on_key=False)
        line = self.positions.line(span.line)[:_LONGEST_SOURCE_LINE]
        return Diagnostic("test-failed", "error", message, help, span, (), line)

    def span(self, at: Steps, on_key: bool) -> Span:
        return self.positions.span(self.steps + at, on_key)


class Reporter:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._positions: dict[str, Positions | LineageFile] = {}

    def span(self, place: Place) -> Span:
        if place.kind == OUTSIDE:
            return Span(place.name)
        path, steps = self._in_file(place)
        return self._positions_in(path).span(steps, place.on_key)

    def locator(self, place: Place) -> Locator:
        path, steps = self._in_file(place)
        return Locator(self._positions_in(path), steps)

    def value(self, place: Place) -> str:
        path, steps = self._in_file(place)
        return self._positions_in(path).value(steps)

    def help(self, problem: Problem) -> str:
        meant = _nearest_declared(self._index, *problem.missing) if problem.missing else None
        return f"did you mean `{meant}`?" if meant else problem.help

    def diagnostics(
        self, problems: Iterable[Problem], located: Iterable[Diagnostic]
    ) -> list[Diagnostic]:
        index = self._index
        found = [*located, *self._of_files(index.faulty_files)]
        found += map(self.located, self._of_twins(index.declared_twice))
        unread = self._unread_words(index.faulty_files)
        around_damage = self._around_damage()
        genuine = [
            p
            for p in problems
            if not (self._follows(p, around_damage) or _is_hidden(p.missing, unread))
        ]
        missing = sorted({problem.missing for problem in genuine if problem.missing})
        searched = set(missing[:_MOST_SUGGESTIONS])
        found += [self.located(p, self.help(p) if p.missing in searched else None) for p in genuine]
        if any(diagnostic.severity == "error" for diagnostic in found):
            # The mapping that such an entity lacks is most likely the one with the error.
            found = [d for d in found if d.code != "unmapped-entity"]
        declares = (kind not in ("settings", "step_file") for kind, _ in index.sites)
        if not (found or any(declares) or project_paths(settings_of(index))):
            help = "add a YAML file that starts with `spec_version: 1`, or name another folder"
            return [Diagnostic("no-model", "error", "this folder holds no model", help, Span("."))]
        return sorted(set(found), key=lambda d: (d.span, d.code, d.message, d.help))

    def errors_behind(self, key: Key) -> list[Diagnostic]:
        """Why one declaration cannot be used, or may seem not to be there."""
        index, (kind, name) = self._index, key
        if key not in index.sites:
            hiding = (p for p in index.faulty_files if _is_hidden(key, self._unread_words([p])))
            return list(self._of_files(hiding))
        files = index.faulty_files & {site.path for site in index.sites[key]}
        own = () if files else KINDS[kind].resolver.problems(index, name)
        problems = [*own, *self._of_twins(index.declared_twice & {key})]
        found = [*self._of_files(files), *map(self.located, problems)]
        return [diagnostic for diagnostic in found if diagnostic.severity == "error"]

    def _of_files(self, paths: Iterable[str]) -> Iterator[Diagnostic]:
        for path in paths:
            parsed = self._index.files[path]
            yield from map(self.located, parsed.problems)
            for flaw in parsed.flaws:
                related = (Related("it starts here", flaw.first_seen),) if flaw.first_seen else ()
                line = self._line(flaw.span)
                yield Diagnostic(
                    flaw.code, "error", flaw.message, flaw.help, flaw.span, related, line
                )

    def _of_twins(self, keys: Iterable[Key]) -> Iterator[Problem]:
        for kind, name in keys:
            first, *others = self._index.sites[kind, name]
            code = "duplicate-name"
            steps: Steps = ()
            message = f"the {noun_of(kind)} `{name}` is declared twice"
            help = "rename or remove one of them"
            if kind == "mapping":
                spec = first.declaration.spec
                code, steps = "duplicate-source", ("source",)
                message = f"two mappings feed `{spec.target}` from `{spec.source}`"
                help = "keep one: each row would be counted twice"
            related = (("first declared here", Place(kind, name, steps)),)
            for twin in range(1, len(others) + 1):
                yield Problem(code, message, help, Place(kind, name, steps, twin=twin), related)

    def _unread_words(self, paths: Iterable[str]) -> set[str] | None:
        """The words of the files that could be read only in part. None when they could be any."""
        words: set[str] = set()
        for path in paths:
            words |= self._index.files[path].skipped
            if self._index.files[path].is_incomplete:
                data = self._index.texts[path]
                if not isinstance(data, bytes):
                    return None
                words.update(re.findall(r"\w+", text_of(data)))
        return words

    def _around_damage(self) -> set[tuple[str, Steps]]:
        """The values that hold one which could not be read."""
        return {
            (path, steps[:n])
            for path in self._index.faulty_files
            for steps in self._index.files[path].damaged
            for n in range(len(steps))
        }

    def _follows(self, problem: Problem, around_damage: set[tuple[str, Steps]]) -> bool:
        """Whether it concerns a value that could not be read, or compares one read only in part."""
        if problem.sought and self._is_garbled(*problem.sought):
            return True
        if not problem.related:
            return self._is_damaged(problem.place)
        return any(
            self._is_damaged(place) or (place.steps and self._in_file(place) in around_damage)
            for place in (problem.place, *(place for _, place in problem.related))
        )

    def _is_garbled(self, within: Place, name: str) -> bool:
        """Whether the name is there after all, in a key that could not be read."""
        path, start = self._in_file(within)
        keys = (
            str(step)
            for steps in self._index.files[path].damaged
            if steps[: len(start)] == start
            for step in steps[len(start) :]
        )
        return any(re.split(r"\W", key)[0] == name for key in keys)

    def _is_damaged(self, place: Place) -> bool:
        path, steps = self._in_file(place)
        damaged = self._index.files[path].damaged
        return bool(damaged) and any(steps[:n] in damaged for n in range(1, len(steps) + 1))

    def located(self, problem: Problem, help: str | None = None) -> Diagnostic:
        span = self.span(problem.place)
        return Diagnostic(
            problem.code,
            problem.severity,
            problem.message,
            help or problem.help,
            span,
            tuple(Related(message, self.span(place)) for message, place in problem.related),
            self._line(span),
        )

    def _line(self, span: Span) -> str:
        return self._positions_in(span.path).line(span.line)[:_LONGEST_SOURCE_LINE]

    def _in_file(self, place: Place) -> tuple[str, Steps]:
        if place.kind == "file":
            return place.name, place.steps
        site = self._index.sites[place.kind, place.name][place.twin]
        return site.path, site.declaration.steps + place.steps

    def _positions_in(self, path: str) -> Positions | LineageFile:
        text = self._index.texts[path]
        data = text if isinstance(text, bytes) else b""
        positions = self._positions.pop(path, None)
        if positions is None or positions.data is not data:
            positions = (LineageFile if is_lineage_file(path) else Positions)(path, data)
        if len(self._positions) >= _MOST_FILES_LOCATED:
            del self._positions[next(iter(self._positions))]
        self._positions[path] = positions
        return positions


def _is_hidden(missing: Key | None, unread: set[str] | None) -> bool:
    """Whether what seems to be missing may only be in a file that has its own error."""
    if missing is None:
        return False
    kind, name = missing
    own_name = unquote(name.rpartition(".")[2]) if kind == "table" else name
    return unread is None or (bool(unread) and set(re.findall(r"\w+", own_name)) <= unread)
