"""One open model: file texts in, answers out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from hashlib import blake2b
from itertools import islice

import msgspec

from winze_engine.checks.causes import with_their_causes
from winze_engine.checks.declarations import problems_of
from winze_engine.checks.locating import Reporter
from winze_engine.checks.questions import cautions_about
from winze_engine.checks.trials import trials_of
from winze_engine.diagnostics import (
    BadRequest,
    BaseHasErrors,
    Diagnostic,
    Place,
    Problem,
    Refused,
    listed,
    suggest,
)
from winze_engine.drafting import Drafter
from winze_engine.editing.editor import Editor
from winze_engine.incremental.fingerprints import DIGEST_BYTES, Fingerprints
from winze_engine.incremental.index import Index, Key, worth_sharing
from winze_engine.incremental.memo import Family
from winze_engine.lineage import queries
from winze_engine.lineage.datasets import Dataset, datasets_of
from winze_engine.lineage.graph import Graph
from winze_engine.lineage.roots import known_object, owning_model
from winze_engine.model.asking.asked import Asked
from winze_engine.model.asking.planning import plan_of
from winze_engine.model.externals import folder_of_owner, wanted_folders, wanted_projects
from winze_engine.model.handwritten.identities import GIVEN, projects_of
from winze_engine.model.handwritten.shortcomings import shortcomings
from winze_engine.model.kinds import KINDS
from winze_engine.model.privacy import Privacy
from winze_engine.model.settings import settings_of
from winze_engine.model.values.paths import Path
from winze_engine.plan.changes import Change, changes_between
from winze_engine.plan.differences import Versions
from winze_engine.plan.handwritten import handwritten_changes
from winze_engine.plan.impact import Impact
from winze_engine.plan.renames import stray_renames
from winze_engine.preview.pasting import Console, pasted_sql
from winze_engine.preview.questions import Inquiry, Question, inquiry, question
from winze_engine.preview.rehearsals import LocatedRehearsal, chosen_tests, rehearsal_of
from winze_engine.preview.script import ScriptWriter
from winze_engine.preview.versions import Case, Version, cases, other_names, version
from winze_engine.sql.asking.warehouse import Warehouse
from winze_engine.sql.dialects import DIALECTS, Dialect
from winze_engine.sql.dialects.duckdb import DUCKDB
from winze_engine.sql.selfcheck.statement import SelfCheck, selfcheck
from winze_engine.syntax.documents import SETTINGS_FILE, Unreadable
from winze_engine.syntax.projects.nodes import Projects
from winze_engine.syntax.specs.settings import Settings
from winze_engine.targets.build import Build
from winze_engine.targets.cube.project import Cube
from winze_engine.targets.dbt.project import Dbt
from winze_engine.targets.host import Host
from winze_engine.targets.limits import limits_of
from winze_engine.targets.sqlmesh.project import SQLMesh
from winze_engine.targets.target import Target
from winze_engine.views.finding import FINDABLE, selectors_with
from winze_engine.views.objects import LISTED, named_object, objects_of, table_or_column
from winze_engine.views.plain import Plain, present
from winze_engine.views.search import SEARCHABLE, Match, place_of, search
from winze_selectors import BadSelector, Named, Ref, in_graph, parse

TARGETS: dict[str, type[Target]] = {"sqlmesh": SQLMesh, "dbt": Dbt, "cube": Cube}


def _digest(index: Index, key: Key) -> int:
    kind, name = key
    resolver = KINDS[kind].resolver
    value = resolver.first(index, name)
    if kind == "settings" and value == Settings():
        # It means what no file would.
        return 0
    mistakes = [problem.message for problem in resolver.problems(index, name)]
    if kind == "declared" and mistakes:
        # What does not resolve is not in its value, and a form must not save over a change to it.
        value = index.specs(kind, name)
    meaning = msgspec.json.encode((key, value, mistakes), enc_hook=str)
    return int.from_bytes(blake2b(meaning, digest_size=DIGEST_BYTES).digest())


def _change(key: Key, old: int | None, new: int | None) -> Plain:
    kind, name = key
    prefix = {"table": "table:", "declared": "mapping/"}.get(kind, f"{kind}/")
    change = "added" if old is None else "removed" if new is None else "changed"
    return {"subject": prefix + name, "change": change}


class Engine:
    """Not for two threads. Cancelling a question harms nothing."""

    def __init__(self, like: "Engine | None" = None) -> None:
        """`like` is another version of the model, whose parsed files this one shares."""
        self._like = like
        self.index: Index = Index(like.index if like else None)
        self.reporter = Reporter(self.index)
        self._problems = self.index.for_each_declaration(problems_of)
        self._fingerprints = Fingerprints(self.index, _digest)
        self._trials: dict[str, Family[Key, list[Problem]]] = {}
        self._limits: dict[str, Family[Key, list[Problem]]] = {}
        self._builds: dict[tuple[str, str], Build] = {}
        self._editor: Editor | None = None
        self._graph: Graph | None = None
        self._externals: dict[str, Engine] = {}
        # Until any file changes, since even a comment moves their lines.
        self._errors: list[Diagnostic] | None = None

    @staticmethod
    def supports(target: str, dialect: str) -> bool:
        return dialect in TARGETS[target].dialects

    @staticmethod
    def selfcheck(dialect: str) -> SelfCheck:
        return selfcheck(DIALECTS[_known(dialect, DIALECTS, "dialect")])

    @property
    def revision(self) -> int:
        """While it stays the same, so does every answer."""
        return self.index.revision

    def update(self, files: Mapping[str, bytes | Unreadable | None]) -> None:
        """None deletes a file. Nothing is parsed until the next question."""
        self.index.update(files)
        if files:
            self._errors = None

    def load(self, progress: Callable[[int, int], None] | None = None) -> None:
        self.index.load(progress)
        for other in self._externals.values():
            other.load()

    def external_folders(self) -> list[str]:
        """The libraries and sibling models that the files name, as paths from the model's folder.

        The caller answers for each with `update_external` or `refuse_external`. What those models
        name in turn is never read, so models that refer to each other do not loop.
        """
        self.index.load()
        wanted = wanted_folders(self.index)
        for folder in self._externals.keys() - wanted:
            del self._externals[folder]
            self._set_external(folder, None)
        return wanted

    def update_external(self, folder: str, files: Mapping[str, bytes | Unreadable | None]) -> None:
        """Like `update`. A folder that was refused or not wanted in between starts empty again."""
        is_new = folder not in self._externals
        if is_new:
            self._externals[folder] = Engine(self._like and self._like._externals.get(folder))
        other = self._externals[folder]
        if is_new or any(other.index.texts.get(path) != data for path, data in files.items()):
            other.update(files)
            self._set_external(folder, other.index)

    def refuse_external(self, folder: str, reason: str) -> None:
        """The reason follows the path in a message, as "does not exist" does."""
        if self.index.external(folder) != reason:
            self._externals.pop(folder, None)
            self._set_external(folder, reason)

    def wanted_projects(self) -> dict[tuple[str, str], str]:
        """The paths of the team's own projects, by their keys in `winze.yaml`.

        The caller reads them, and answers with `set_projects`.
        """
        self.index.load()
        return wanted_projects(self.index)

    def set_projects(self, projects: Projects) -> None:
        if projects != projects_of(self.index):
            self.index.give(GIVEN, projects)
            self._errors = None

    def diagnostics(
        self, target: str | None = None, dialect: str | None = None
    ) -> list[Diagnostic]:
        """With what that target and dialect refuse, which are the model's own by default."""
        try:
            return self._diagnostics(self._build(target, dialect).refusals())
        except BadRequest as error:
            if target or dialect:
                raise
            place = Place("settings", SETTINGS_FILE, ("dialect",))
            return self._diagnostics([[Problem("engine-limit", str(error), "change one", place)]])

    def errors(self) -> list[Diagnostic]:
        """Those for which an answer may lack something. What only a target refuses is not one."""
        self.load()
        if self._errors is None:
            found = self._diagnostics([])
            self._errors = [d for d in found if d.severity == "error" or d.code == "stale-project"]
        return self._errors

    def fingerprint(self) -> str:
        self.load()
        return self._fingerprints.current()

    def changes_since(self, fingerprint: str) -> list[Plain] | None:
        """None unless it is one of the recent answers of `fingerprint`."""
        self.load()
        changed = self._fingerprints.since(fingerprint)
        return None if changed is None else [_change(key, *both) for key, both in changed.items()]

    def find(self, kind: str, query: str, limit: int | None) -> list[str]:
        self.load()
        found = selectors_with(self.index, FINDABLE[_known(kind, FINDABLE, "kind")], query)
        return list(islice(found, limit))

    def search(
        self, text: str, kinds: list[str] | None, external: bool, offset: int, limit: int
    ) -> Plain:
        self.load()
        wanted = [_known(kind, SEARCHABLE, "kind") for kind in kinds or SEARCHABLE]
        matches, total = search(self.index, text, wanted, external, offset, limit)
        return {"matches": [self._located(match) for match in matches], "total": total}

    def list_objects(self, kind: str) -> list[Plain]:
        self.load()
        return objects_of(self.index, LISTED[_known(kind, LISTED, "kind")])

    def get(self, selector: str) -> Plain:
        self.load()
        if selector.startswith(("table:", "column:", "library:", "model:")):
            selector = known_object(self.index, selector)
        try:
            wanted = parse(selector)
        except BadSelector as error:
            raise BadRequest(str(error)) from None
        if isinstance(wanted, Named):
            described, place = named_object(self.index, wanted)
        elif wanted.is_local:
            described, place = table_or_column(self.index, wanted)
        else:
            return self._get_external(wanted)
        vertex = in_graph(wanted)
        private = queries.private_sources(self.graph(), vertex) if vertex else []
        return described | present(downstream_of=private, anchor=self.anchor(place))

    def anchor(self, place: Place) -> Plain:
        span = self.reporter.span(place)
        return {"path": span.path, "line": span.line, "column": span.column}

    def external_anchor(self, folder: str, place: Place) -> Plain:
        anchor = self._externals[folder].anchor(place)
        return anchor | {"path": f"{folder}/{anchor['path']}"}

    def drafter(self) -> Drafter:
        self.load()
        return Drafter(self.index)

    def editor(self) -> Editor:
        self.load()
        self._editor = self._editor or Editor(self.index, self.reporter, self)
        return self._editor

    def sql(
        self, selector: str, target: str | None = None, dialect: str | None = None
    ) -> dict[str, str]:
        """The files of one entity, step or mart, without compiling the rest of the model."""
        self.index.give("host", None)
        build = self._build(target, dialect)
        self._refuse_errors(build.refusals())
        return build.own_files(selector)

    def export(self) -> Plain:
        objects = {kind: self.list_objects(kind) for kind in LISTED}
        return {"version": 1} | {kind: items for kind, items in objects.items() if items}

    def datasets(self) -> list[Dataset]:
        return list(datasets_of(self.graph()))

    def lineage(
        self,
        selector: str,
        direction: str | None = None,
        level: str | None = None,
        max_depth: int | None = None,
        direct_only: bool = False,
    ) -> Plain:
        return queries.run(self.graph(), selector, direction, level, max_depth, direct_only)

    def plan(self, base: "Engine | None") -> Plain:
        """What would change from `base`. Without one, everything is deployed for the first time."""
        old = base or Engine()
        self._refuse_errors([])
        if base:
            # A manifest is seldom in Git, so the present one serves both sides.
            base.set_projects(projects_of(self.index))
            base.load()
            base._problems.borrow(self._problems, base.index.differences(self.index))
            base._fingerprints.borrow(self._fingerprints, base.index.differences(self.index))
            base._refuse_as_a_base([])
        differing = self._fingerprints.differing(old._fingerprints)
        if base:
            self._refuse_errors([list(stray_renames(old.index, self.index, differing))])

        def anchor(change: Change) -> Plain:
            if change.is_removal:
                return {"anchor": old.anchor(change.place), "removed": True}
            return {"anchor": self.anchor(change.place)}

        versions = Versions(old.index, self.index)
        changes = changes_between(versions, differing)
        changes += handwritten_changes(versions, changes)
        lacking = [f"{one.message}: {one.help}" for one in shortcomings(self.index)]
        plan = Impact(cache(partial(old.graph, self)), cache(self.graph)).plan(changes, anchor)
        return plan | present(warnings=lacking)

    def preview(self, selector: str, by: str | Sequence[str] | None, reveal: bool) -> Question:
        self.load()
        self._refuse_errors(self._tried_on(DUCKDB))
        privacy = self._privacy([] if reveal else [self])
        return question(
            ScriptWriter(self.index, privacy), selector, [by] if isinstance(by, str) else by or ()
        )

    def query(self, asked: Asked, reveal: bool) -> Inquiry:
        self._refuse_errors(self._tried_on(DUCKDB))
        writer = ScriptWriter(self.index, self._privacy([] if reveal else [self]))
        return inquiry(writer, plan_of(self.index, asked))

    def query_sql(self, asked: Asked, dialect: str | None = None) -> str:
        """What a reader should know of its answer is in comments above it."""
        spoken = self._dialect(dialect)
        self._refuse_errors(self._tried_on(spoken))
        plan = plan_of(self.index, asked)
        notes = (f"-- Note: {caution}\n" for caution in cautions_about(self.index, plan))
        return "".join(notes) + Warehouse(self.index, spoken).answer(plan)

    def pasted_sql(self, selector: str, dialect: str | None = None) -> str:
        """An entity's or a mart's query, which runs as it is."""
        spoken = self._dialect(dialect)
        self._refuse_errors(self._tried_on(spoken))
        self._refuse_errors(self._beyond(spoken))
        return pasted_sql(self.index, spoken, selector)

    def versions(
        self, base: "Engine | None", samples: Collection[str], reveal: bool
    ) -> tuple[Version, Version]:
        """The base and this model, to be run side by side. Both must be free of errors."""
        old, privacy = self._comparable(base, reveal)
        renamed = other_names(self.index)
        before = version(ScriptWriter(old, privacy, "old_"), samples, renamed)
        return before, version(ScriptWriter(self.index, privacy, "new_"), samples, renamed)

    def cases(self, base: "Engine | None", reveal: bool) -> list[Case]:
        """The same over the rows of each test."""
        old, privacy = self._comparable(base, reveal)
        return cases(old, self.index, privacy)

    def rehearsals(self, names: Iterable[str]) -> list[LocatedRehearsal]:
        """Of every test, if none is named."""
        self._refuse_errors([])
        chosen = chosen_tests(self.index, names)
        if chosen:
            self._refuse_errors(self._tried_on(DUCKDB))
        return [
            LocatedRehearsal(
                rehearsal_of(self.index, name), self.reporter.locator(Place("test", name))
            )
            for name in chosen
        ]

    def graph(self, lender: "Engine | None" = None) -> Graph:
        self.load()
        self._graph = self._graph or Graph(self.index)
        if lender:
            self._graph.borrow(lender.graph())
        self._graph.refresh()
        return self._graph

    def build(
        self, target: str | None = None, dialect: str | None = None, host: Host | None = None
    ) -> Build:
        """`host` is the project that the files are for. It holds until the next build."""
        self.index.give("host", host)
        build = self._build(target, dialect)
        self._refuse_errors(build.refusals())
        build.refresh()
        if problems := build.problems():
            self._refuse_errors([problems])
        return build

    def _comparable(self, base: "Engine | None", reveal: bool) -> tuple[Index, Privacy]:
        old = base or Engine()
        old.load()
        self._refuse_errors(self._tried_on(DUCKDB))
        if base:
            base._refuse_as_a_base(base._tried_on(DUCKDB))
        return old.index, self._privacy([] if reveal else [old, self])

    @staticmethod
    def _privacy(versions: Sequence["Engine"]) -> Privacy:
        """A source may be the team's own model of a private field."""

        def inherited(source: str) -> Iterable[Path]:
            graphs = (engine.graph() for engine in versions if projects_of(engine.index).read)
            return [Path(c) for graph in graphs for c in queries.private_in_source(graph, source)]

        return Privacy([engine.index for engine in versions], inherited)

    def _dialect(self, name: str | None) -> Dialect:
        self.load()
        return DIALECTS[_known(name or settings_of(self.index).dialect, DIALECTS, "dialect")]

    def _beyond(self, dialect: Dialect) -> Iterator[list[Problem]]:
        """What the database cannot do, whatever the tool."""
        if dialect.name not in self._limits:
            console = Console(self.index, dialect)
            self._limits[dialect.name] = self.index.for_each_declaration(
                lambda index, key: limits_of(index, key, console) or None
            )
        yield from self._limits[dialect.name].refresh().values()

    def _tried_on(self, dialect: Dialect) -> Iterator[list[Problem]]:
        if dialect.name not in self._trials:
            self._trials[dialect.name] = self.index.for_each_declaration(
                partial(trials_of, dialect)
            )
        yield from self._trials[dialect.name].refresh().values()

    def _set_external(self, folder: str, other: Index | str | None) -> None:
        self.index.set_external(folder, other)
        self._errors = None

    def _build(self, target: str | None, dialect: str | None) -> Build:
        self.load()
        settings = settings_of(self.index)
        target = _known(target or settings.target, TARGETS, "target")
        dialect = _known(dialect or settings.dialect, DIALECTS, "dialect")
        if dialect not in TARGETS[target].dialects:
            usable = listed(TARGETS[target].dialects)
            raise BadRequest(f"`{target}` is not supported on `{dialect}`, only on {usable}")
        if (target, dialect) not in self._builds:
            self._builds[target, dialect] = Build(
                self.index, TARGETS[target](self.index, DIALECTS[dialect])
            )
        return self._builds[target, dialect]

    def _refuse_errors(self, refusals: Iterable[list[Problem]]) -> None:
        self.load()
        diagnostics = self._diagnostics(refusals)
        if any(diagnostic.severity == "error" for diagnostic in diagnostics):
            raise Refused(diagnostics)

    def _refuse_as_a_base(self, refusals: Iterable[list[Problem]]) -> None:
        """Today's manifest may show it to keep erased rows, which is what the change is to mend."""
        self.load()
        diagnostics = [d for d in self._diagnostics(refusals) if d.code != "uncovered-erasure"]
        if any(diagnostic.severity == "error" for diagnostic in diagnostics):
            raise BaseHasErrors(diagnostics)

    def _diagnostics(self, refusals: Iterable[list[Problem]]) -> list[Diagnostic]:
        """`refusals` are lazy so that the checks come first, and share the work of resolving."""
        groups = [*self._problems.refresh_shared(worth_sharing).values(), *refusals]
        problems = [problem for group in groups for problem in group]
        reporters = {folder: other.reporter for folder, other in self._externals.items()}
        return with_their_causes(self.reporter, problems, reporters)

    def _located(self, match: Match) -> Plain:
        subject, place = match.subject, place_of(self.index, match.subject)
        if isinstance(subject, Ref) and not subject.is_local:
            anchor = self.external_anchor(folder_of_owner(self.index, subject), place)
        else:
            anchor = self.anchor(place)
        return match.described() | {"anchor": anchor}

    def _get_external(self, reference: Ref) -> Plain:
        folder = folder_of_owner(self.index, reference)
        described, place = table_or_column(owning_model(self.index, reference), reference)
        anchor = self.external_anchor(folder, place)
        origin = present(library=reference.library, model=reference.model)
        return described | origin | {"read_only": True, "anchor": anchor}


def _known(name: str, choices: Collection[str], noun: str) -> str:
    if name not in choices:
        raise BadRequest(f"there is no {noun} `{name}`: {suggest(name, choices)}")
    return name
