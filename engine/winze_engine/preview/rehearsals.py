"""A test as the SQL that runs it. What is the same for several tests is lowered once."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from winze_engine.checks.locating import Locator
from winze_engine.diagnostics import BadRequest, suggest
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.metrics.marts import mart
from winze_engine.model.pipelines import pipeline
from winze_engine.model.privacy import Privacy
from winze_engine.model.testing.tests import ABOUT_A_REJECT, Expected, Subject, Test, model_test
from winze_engine.model.values.chains import cast_chain
from winze_engine.preview.bronze import Bronze, bronze_tables
from winze_engine.preview.listings import (
    Listing,
    listing_of,
)
from winze_engine.preview.runs import Run, RunWriter, runs_over
from winze_engine.preview.script import Script, ScriptWriter
from winze_engine.preview.versions import reached_by
from winze_engine.sql.keeping.archive import ROW
from winze_engine.sql.scalars.chains import Scalar
from winze_engine.sql.scalars.expressions import lower_chain
from winze_engine.sql.scalars.raw_rows import raw_column
from winze_engine.sql.scalars.scope import Scope
from winze_engine.sql.text.layout import named, nested, select, where
from winze_selectors import Relation

# A subject, and for a metric the dimensions that it is wanted by.
Wanted = tuple[Subject, tuple[str, ...]]


class Load(Struct, frozen=True):
    tables: list[Bronze]
    script: Script


class Query(Struct, frozen=True):
    expected: Expected
    listing: Listing


class Rehearsal(Struct, frozen=True):
    """The queries are for after the last load. With an `obstacle`, it cannot be run."""

    test: Test
    loads: tuple[Load, ...] = ()
    queries: tuple[Query, ...] = ()
    obstacle: str | None = None


class LocatedRehearsal(Struct, frozen=True):
    rehearsal: Rehearsal
    locator: Locator


class _Lowered(Struct, frozen=True):
    script: Script
    listings: dict[Wanted, Listing]


def chosen_tests(index: Index, wanted: Iterable[str]) -> list[str]:
    known = index.names("test")
    names = list(dict.fromkeys(name.removeprefix("test/") for name in wanted))
    for name in names:
        if name not in known:
            help = suggest(name, known) if known else "the model has none"
            raise BadRequest(f"there is no test `{name}`: {help}")
    return names or known


@query
def rehearsal_of(index: Index, name: str) -> Rehearsal:
    test = model_test(index, name)
    assert test
    wanted = tuple(sorted(set(map(_wanted, test.expected)))) or _downstream(index, *test.sources)
    first = _first_run(index, wanted)
    if isinstance(first, str):
        return Rehearsal(test, obstacle=first)
    tables = bronze_tables(index, first.script, test.loads)
    if not any(table.given_at for of_load in tables for table in of_load):
        obstacle = "nothing that it expects is made from the rows that it gives"
        return Rehearsal(test, obstacle=obstacle)
    checks = {probe.name for probe in first.script.probes if probe.is_blocking}
    if test.stops_at is not None and test.stops_at not in checks:
        help = suggest(test.stops_at, checks)
        return Rehearsal(test, obstacle=f"no check `{test.stops_at}` can stop these rows: {help}")
    # One run without archives gives the same rows from fewer tables.
    runs = [first]
    if tables[1:] or first.script.erases or any(one.kind == "rejects" for one, _ in wanted):
        runs = [_run(index, wanted, run) for run in runs_over(tables)]
    return Rehearsal(
        test,
        tuple(Load(of_load, run.script) for of_load, run in zip(tables, runs, strict=True)),
        tuple(Query(one, runs[-1].listings[_wanted(one)]) for one in test.expected),
    )


def _wanted(expected: Expected) -> Wanted:
    subject = expected.subject
    by = expected.columns if subject.kind == "metric" else ()
    return subject, tuple(sorted(column for column in by if column != subject.name))


@query
def _downstream(index: Index, *sources: str) -> tuple[Wanted, ...]:
    """Whatever has a check that those could fail."""
    reached = reached_by(index, {source.casefold() for source in sources})
    marts = filter(None, (mart(index, name) for name in index.names("mart")))
    subjects = [Subject("entity", name) for name in sorted(reached)]
    subjects += [Subject("mart", m.name) for m in marts if not reached.isdisjoint(m.entities_read)]
    return tuple((subject, ()) for subject in subjects)


@query
def _first_run(index: Index, wanted: tuple[Wanted, ...]) -> _Lowered | str:
    """Without archives, as in a preview. A text says why there is none."""
    try:
        return _lowered(ScriptWriter(index, Privacy([])), wanted)
    except BadRequest as reason:
        return str(reason)


@query
def _run(index: Index, wanted: tuple[Wanted, ...], run: Run) -> _Lowered:
    return _lowered(RunWriter(index, Privacy([]), run), wanted)


def _lowered(writer: ScriptWriter, wanted: Sequence[Wanted]) -> _Lowered:
    return _Lowered(writer.script, {one: _listing(writer, *one) for one in wanted})


def _listing(writer: ScriptWriter, subject: Subject, by: Sequence[str]) -> Listing:
    rows = listing_of(writer, subject.kind, subject.name, by)
    if subject.kind == "rejects" and writer.keeps_history:
        return _open_rejects(writer, subject.name)
    return rows


def _open_rejects(writer: ScriptWriter, name: str) -> Listing:
    """From the ledger, in which no key is masked."""
    built, dialect = pipeline(writer.index, name), writer.dialect
    assert built
    columns = {column: column for column in ABOUT_A_REJECT}
    for part in built.key_and_parent:
        text = Scalar(raw_column(dialect, "key_values", part))
        columns[part] = lower_chain(Scope(dialect), cast_chain(built.entity.type_of(part)), text)
    ledger = writer.ref(writer.build(Relation.helper(name, "ledger")).relation)
    projections = [named(sql, writer.id(column)) for column, sql in columns.items()]
    rows = select(projections, f"FROM {ledger}", where(f"kind = {ROW}", "resolved_at IS NULL"))
    return Listing(nested(rows), tuple(columns), built.entity.key, frozenset())
