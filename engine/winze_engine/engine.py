"""One open model: file texts in, answers out."""

from collections.abc import Callable, Iterable, Mapping
from hashlib import blake2b

import msgspec

from winze_engine.build import Build
from winze_engine.checks.declarations import RESOLVERS, problems_of
from winze_engine.describe import DESCRIBERS, PLURALS, Plain, describe, names_of
from winze_engine.diagnostics import (
    BadRequest,
    Diagnostic,
    Place,
    Problem,
    Refused,
    listed,
    suggest,
)
from winze_engine.index import Index, Key
from winze_engine.reporting import Reporter
from winze_engine.sql.dialect import DIALECTS
from winze_engine.syntax.documents import SETTINGS_FILE, Unreadable
from winze_engine.syntax.specs import Settings
from winze_engine.targets.cube import Cube
from winze_engine.targets.dbt import Dbt
from winze_engine.targets.sqlmesh import SQLMesh
from winze_engine.targets.target import Target

TARGETS: dict[str, type[Target]] = {"sqlmesh": SQLMesh, "dbt": Dbt, "cube": Cube}

_DIGEST_BYTES = 16


def _digest(index: Index, key: Key) -> int | None:
    kind, name = key
    if kind == "settings":
        return None
    if resolver := RESOLVERS.get(kind):
        value = resolver.first(index, name)
        mistakes = [problem.message for problem in resolver.problems(index, name)]
    else:
        value, mistakes = index.spec(kind, name), []
    meaning = msgspec.json.encode((key, value, mistakes), enc_hook=str)
    return int.from_bytes(blake2b(meaning, digest_size=_DIGEST_BYTES).digest())


class Engine:
    """Not for two threads. Raising from `checkpoint` cancels a question and harms nothing."""

    def __init__(self, checkpoint: Callable[[], None] = lambda: None) -> None:
        self.index = Index(checkpoint)
        self._reporter = Reporter(self.index)
        self._problems = self.index.for_each_declaration(problems_of)
        self._digests = self.index.for_each_declaration(_digest, self._add_digest)
        self._digest_sum = 0
        self._builds: dict[tuple[str, str], Build] = {}

    def update(self, files: Mapping[str, bytes | Unreadable | None]) -> None:
        """None deletes a file. Nothing is parsed until the next question."""
        self.index.update(files)

    def load(self, progress: Callable[[int, int], None] | None = None) -> None:
        self.index.load(progress)

    def diagnostics(self) -> list[Diagnostic]:
        """With what the model's default target and dialect refuse."""
        try:
            return self._diagnostics(self._build(None, None).refusals.refresh().values())
        except BadRequest as error:
            place = Place("settings", SETTINGS_FILE, ("dialect",))
            return self._diagnostics([[Problem("engine-limit", str(error), "change one", place)]])

    def fingerprint(self) -> str:
        """A sum over the declarations, so that an edit costs only its own."""
        self.load()
        self._digests.refresh()
        return (self._digest_sum % (1 << 8 * _DIGEST_BYTES)).to_bytes(_DIGEST_BYTES).hex()

    def list_objects(self, kind: str) -> list[Plain]:
        self.load()
        singular = PLURALS[_known(kind, PLURALS, "kind")]
        names = names_of(self.index, singular)
        return list(filter(None, (describe(self.index, singular, name) for name in names)))

    def get(self, selector: str) -> Plain:
        self.load()
        kind, _, name = selector.partition("/")
        described = describe(self.index, kind, name) if kind in DESCRIBERS else None
        if described is None:
            kinds = [kind] if kind in DESCRIBERS else DESCRIBERS
            known = [f"{k}/{other}" for k in kinds for other in names_of(self.index, k)]
            help = suggest(selector, known, "write a selector such as `entity/<name>`")
            raise BadRequest(f"the model has no `{selector}`: {help}")
        span = self._reporter.span(
            Place("step", described["step"]) if "step" in described else Place(kind, name)
        )
        anchor = {"path": span.path, "line": span.line, "column": span.column}
        return described | {"anchor": anchor}

    def export(self) -> Plain:
        objects = {kind: self.list_objects(kind) for kind in PLURALS}
        return {"version": 1} | {kind: items for kind, items in objects.items() if items}

    def build(self, target: str | None = None, dialect: str | None = None) -> Build:
        build = self._build(target, dialect)
        diagnostics = self._diagnostics(build.refusals.refresh().values())
        if any(diagnostic.severity == "error" for diagnostic in diagnostics):
            raise Refused(diagnostics)
        build.refresh()
        if clashes := build.clashes():
            raise Refused(self._diagnostics([clashes]))
        return build

    def _build(self, target: str | None, dialect: str | None) -> Build:
        self.load()
        settings = self.index.spec("settings", SETTINGS_FILE) or Settings()
        target = _known(target or settings.target, TARGETS, "target")
        dialect = _known(dialect or settings.dialect, DIALECTS, "dialect")
        if dialect not in TARGETS[target].dialects:
            usable = listed(TARGETS[target].dialects)
            raise BadRequest(f"`{target}` is not supported on `{dialect}`, only on {usable}")
        if (target, dialect) not in self._builds:
            self._builds[target, dialect] = Build(self.index, TARGETS[target](DIALECTS[dialect]))
        return self._builds[target, dialect]

    def _diagnostics(self, refusals: Iterable[list[Problem]]) -> list[Diagnostic]:
        groups = [*self._problems.refresh().values(), *refusals]
        return self._reporter.diagnostics(problem for group in groups for problem in group)

    def _add_digest(self, key: Key, old: int | None, new: int | None) -> None:
        self._digest_sum += (new or 0) - (old or 0)


def _known(name: str, choices: Mapping[str, object], noun: str) -> str:
    if name not in choices:
        raise BadRequest(f"there is no {noun} `{name}`: {suggest(name, choices)}")
    return name
