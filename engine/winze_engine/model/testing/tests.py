"""What a test expects, and the test as a whole."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from winze_engine.diagnostics import Place, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.asking.dimensions import shared_dimensions
from winze_engine.model.built_tables import built_table
from winze_engine.model.metrics.marts import mart
from winze_engine.model.metrics.metrics import metric
from winze_engine.model.metrics.rollups import rollup
from winze_engine.model.pipelines import pipeline
from winze_engine.model.resolving import Findings, Resolver, resolver
from winze_engine.model.steps.steps import find_entity, required_entity, writer_of
from winze_engine.model.testing.given import Given, Row, read_loads
from winze_engine.syntax.specs.testing import TestSpec
from winze_selectors import Relation

SUBJECT_KINDS = ("entity", "mart", "rollup", "metric", "rejects")
_SERVING: dict[str, Resolver[Any]] = {"metric": metric, "mart": mart, "rollup": rollup}
# What a test can say of a reject, besides its key.
ABOUT_A_REJECT = ("failed_rules", "source_relation", "element")


class Subject(Struct, frozen=True, order=True):
    kind: str
    name: str

    @staticmethod
    def written_as(key: str) -> "Subject":
        kind, _, name = key.rpartition("/")
        return Subject(kind or "entity", name)


class Expected(Struct, frozen=True):
    # As it is written under `expect`.
    key: str
    subject: Subject
    rows: tuple[Row, ...]
    # A metric's one figure, written without a row around it.
    is_figure: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that any row names."""
        return tuple(dict.fromkeys(column for row in self.rows for column in row))


class Test(Struct, frozen=True):
    name: str
    description: str | None
    loads: tuple[tuple[Given, ...], ...]
    expected: tuple[Expected, ...]
    stops_at: str | None

    @property
    def sources(self) -> list[str]:
        return sorted({given.source for load in self.loads for given in load})


@resolver("test")
def model_test(index: Index, name: str, spec: TestSpec, found: Findings) -> Test:
    here = found.here
    found.attempt(here, names.check_plain_name, name)
    if spec.stops_at is None and not spec.expect:
        help = "add `expect`, or `stops_at` with the name of a check"
        found.add("missing-key", "this test expects nothing", help, here.key())
    elif spec.stops_at is not None and spec.expect:
        message = "a run that stops has no rows to expect"
        found.add("misplaced-key", message, "make two tests of it", here.key("stops_at"))
    expected = (_expected(index, key, value, found) for key, value in spec.expect.items())
    loads = read_loads(index, spec, found)
    return Test(name, spec.description, loads, tuple(filter(None, expected)), spec.stops_at)


def _expected(index: Index, key: str, value: Any, found: Findings) -> Expected | None:
    subject, place = Subject.written_as(key), found.here.key("expect", key)
    if not _exists(index, subject, place, found):
        return None
    if subject.kind == "metric" and not isinstance(value, list | dict):
        return Expected(key, subject, ({subject.name: value},), is_figure=True)
    if not (isinstance(value, list) and all(isinstance(row, dict) for row in value)):
        help = "write them as in `[{id: 1}, {id: 2}]`, or `[]` for none"
        found.add("wrong-shape", "expected a list of rows", help, place.at())
        return None
    known = columns_of(index, subject)
    for i, row in enumerate(value):
        for column in row if known else ():
            if column not in known:
                message = f"`{key}` has no column `{column}`"
                found.add("unknown-column", message, suggest(column, known), place.key(i, column))
    return Expected(key, subject, tuple(value))


def _exists(index: Index, subject: Subject, place: Place, found: Findings) -> bool:
    kind, name = subject.kind, subject.name
    if kind not in SUBJECT_KINDS:
        help = suggest(kind, SUBJECT_KINDS)
        found.add("bad-value", f"a test cannot expect a `{kind}`", help, place)
        return False
    if kind in _SERVING:
        return _SERVING[kind].required(index, name, place, found) is not None
    meant = next((other for other in _SERVING if index.specs(other, name)), None)
    if meant and not find_entity(index, name):
        found.add("unknown-name", f"`{name}` is no entity", f"write `{meant}/{name}`", place)
        return False
    entity = required_entity(index, name, place, found)
    if entity and kind == "rejects" and not entity.quarantine:
        help = "give it `quarantine`, or expect the run to stop with `stops_at`"
        found.add("bad-value", f"`{name}` keeps no rejects", help, place)
    return entity is not None


def columns_of(index: Index, subject: Subject) -> Collection[str]:
    """Empty where a mistake elsewhere leaves them unknown."""
    name = subject.name
    if subject.kind == "metric":
        return [name, *shared_dimensions(index, name)] if metric(index, name) else ()
    built = pipeline(index, name)
    if subject.kind == "rejects":
        return [*built.key_and_parent, *ABOUT_A_REJECT] if built else ()
    if subject.kind == "entity" and not (built or writer_of(index, name)):
        return ()
    relation = Relation.entity(name) if subject.kind == "entity" else Relation.mart(name)
    table = built_table(index, relation.ref)
    return table.columns if table else ()
