"""Two versions of a model, each ready to be run over the same samples."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache

from msgspec import Struct, structs

from winze_engine.diagnostics import BadRequest
from winze_engine.incremental.index import Index
from winze_engine.model.dependencies import upstream_of
from winze_engine.model.metrics.metrics import Simple, metric
from winze_engine.model.metrics.needs import made_of
from winze_engine.model.names import VALID_FROM, VALID_TO
from winze_engine.model.pipelines import pipeline
from winze_engine.model.privacy import Privacy
from winze_engine.model.steps.steps import step, writer_of
from winze_engine.model.testing.tests import Test, model_test
from winze_engine.preview.bronze import Bronze, bronze_tables
from winze_engine.preview.listings import Listing, entity_listing, metric_listing
from winze_engine.preview.runs import Run, RunWriter, runs_over
from winze_engine.preview.samples import step_sample_names
from winze_engine.preview.script import Script, ScriptWriter


class Version(Struct, frozen=True):
    script: Script
    entities: dict[str, Listing]
    metrics: dict[str, Listing] = {}
    # Why a metric cannot be computed.
    without_figure: dict[str, str] = {}
    # Each metric by its days, which may move while its total does not, or where it has none.
    by_day: dict[str, Listing] = {}


class Case(Struct, frozen=True):
    """A test's rows, for two versions. Each list has an item for each load."""

    test: str
    old: list[tuple[list[Bronze], Version]]
    new: list[tuple[list[Bronze], Version]]


def other_names(new: Index) -> dict[str, str]:
    """Each renamed source's old name by its new one, and the other way round. All case-folded."""
    heirs = {
        former: new.linked("former_source", former)[0][1].casefold()
        for former in new.link_names("former_source")
    }
    return heirs | {heir: former for former, heir in heirs.items()}


def version(writer: ScriptWriter, samples: Collection[str], renamed: dict[str, str]) -> Version:
    """Every entity and metric that one of the samples reaches. Their names come case-folded."""
    index = writer.index
    samples = {*samples, *(renamed[name] for name in samples if name in renamed)}
    reached = reached_by(index, samples)
    built = Version(writer.script, {name: _comparable(writer, name) for name in sorted(reached)})
    for name in index.names("metric"):
        if not reached.isdisjoint(_grains(index, name)):
            try:
                built.metrics[name] = metric_listing(writer, name, ())
            except BadRequest as reason:
                built.without_figure[name] = str(reason)
            with suppress(BadRequest):
                built.by_day[name] = metric_listing(writer, name, _days_of(index, name))
    for name, sample in built.script.sources.items():
        sample.other_name = renamed.get(name.casefold(), sample.other_name)
    return built


def reached_by(index: Index, sources: Collection[str]) -> set[str]:
    """The entities that have rows of those, whose names come case-folded."""
    steps = filter(None, (step(index, name) for _, name in index.linked("kind", "step")))
    entities = [name for _, name in index.linked("kind", "entity") if pipeline(index, name)]
    entities += [output.name for wired in steps for output in wired.outputs.values()]
    fed = {name for name in entities if any(s.casefold() in sources for s in _sources(index, name))}
    return {name for name in entities if not fed.isdisjoint([name, *upstream_of(index, name)])}


def cases(old: Index, new: Index, privacy: Privacy) -> list[Case]:
    """One for each test. Their keys may be the same, so their rows are not put together."""
    renamed, indexes = other_names(new), {"old_": old, "new_": new}

    @cache
    def lowered(prefix: str, sources: frozenset[str], run: Run | None) -> Version:
        index = indexes[prefix]
        writer = (
            RunWriter(index, privacy, run, prefix) if run else ScriptWriter(index, privacy, prefix)
        )
        return version(writer, sources, renamed)

    def loads(prefix: str, test: Test) -> list[tuple[list[Bronze], Version]]:
        sources = frozenset(map(str.casefold, test.sources))
        first = lowered(prefix, sources, None)
        tables = bronze_tables(indexes[prefix], first.script, test.loads)
        if not (tables[1:] or first.script.erases):
            return [(tables[0], first)]
        runs = (lowered(prefix, sources, run) for run in runs_over(tables))
        return list(zip(tables, runs, strict=True))

    tests = filter(None, (model_test(new, name) for name in new.names("test")))
    return [Case(t.name, loads("old_", t), loads("new_", t)) for t in tests if t.stops_at is None]


def _grains(index: Index, name: str) -> set[str]:
    found = metric(index, name)
    parts = (metric(index, part) for part in made_of(index, name) if found and not found.missing)
    return {part.grain for part in parts if part and part.grain}


def _days_of(index: Index, name: str) -> list[str]:
    parts = (metric(index, part) for part in made_of(index, name))
    currencies = (part.currency for part in parts if isinstance(part, Simple) and part.currency)
    columns = sorted({column for currency in currencies for column in currency.columns})
    return ["metric_time_day", "metric_time_week", *columns]


def _comparable(writer: ScriptWriter, name: str) -> Listing:
    """An entity's rows, with a key that tells each from the others."""
    rows, built = entity_listing(writer, name), pipeline(writer.index, name)
    if not (built and built.entity.keeps_versions):
        return rows
    # A version of no length never held, and shares its start with the next.
    held = f"SELECT * FROM {rows.relation} WHERE {VALID_TO} IS NULL OR {VALID_TO} > {VALID_FROM}"
    return structs.replace(rows, relation=f"({held})", key=(*built.entity.key, VALID_FROM))


def _sources(index: Index, entity: str) -> list[str]:
    if built := pipeline(index, entity):
        return [table.name for table in built.reads if table.is_source]
    writer = writer_of(index, entity)
    if writer is None or writer.query is None:
        return step_sample_names(index, entity)
    return [table.name for table in writer.inputs.values() if table.is_source]
