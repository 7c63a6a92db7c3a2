"""One arm of an entity's UNION ALL: a source's rows in the entity's columns and types."""

from msgspec import Struct

from winze_engine.model import names
from winze_engine.model.pipelines import OnField, Pipeline
from winze_engine.model.sources.mappings import Mapping, Reading
from winze_engine.model.values.paths import Path
from winze_engine.model.values.transforms import cast_chain
from winze_engine.model.values.types import STRING, TIMESTAMP
from winze_engine.sql.context import Context
from winze_engine.sql.entities import columns
from winze_engine.sql.query import Select, Stage
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.text.layout import case, named


class Branch(Struct, frozen=True):
    stages: list[Stage]
    select: Select


def cast_markers(pipeline: Pipeline, context: Context) -> dict[str, str]:
    """For each column that `coercible` judges, the working column that holds its verdict."""
    return {
        rule.subject.column: context.working(names.WORKING_PREFIX + "fired_" + rule.name)
        for rule in pipeline.rules
        if isinstance(rule.subject, OnField) and rule.subject.rule.test == "coercible"
    }


def bronze_rows(pipeline: Pipeline, context: Context) -> str:
    counts = [f"(SELECT COUNT(*) FROM {context.source(m.source)})" for m in pipeline.mappings]
    return (" + " if len(counts) < 3 else "\n  + ").join(counts)


def branch(
    pipeline: Pipeline, mapping: Mapping, context: Context, relation: str, prefix: str, *added: str
) -> Branch:
    dialect = context.dialect
    extraction = Extraction(dialect, relation)
    values = _values(pipeline, mapping, extraction)
    projections = [
        named(values[name].sql if name in values else dialect.cast("NULL", type), context.id(name))
        for name, type in columns.row_columns(pipeline).items()
    ]
    failures = {name: value.failed for name, value in values.items() if value.failed}
    if stopping := columns.stopping_casts(pipeline):
        first = [(failures[name], dialect.string(name)) for name in stopping if name in failures]
        failed_cast = case(first) if first else dialect.cast("NULL", STRING)
        projections.append(named(failed_cast, columns.FAILED_CAST))
    # A source that does not map a column offers no evidence of a failed cast.
    for name, marker in cast_markers(pipeline, context).items():
        projections.append(named(failures.get(name, "FALSE"), marker))
    stages = extraction.stages(prefix)
    return Branch(stages, Select([*projections, *added], stages[-1].name))


def _values(pipeline: Pipeline, mapping: Mapping, extraction: Extraction) -> dict[str, Value]:
    dialect = extraction.dialect
    assert mapping.is_whole, f"a field of {mapping.name} was dropped without a diagnostic"
    values = {names.SOURCE: Value(dialect.string(mapping.source))}
    for name, field in mapping.fields.items():
        if isinstance(field, Reading):
            values[name] = extraction.read(
                name, field.path, field.chain, name in pipeline.entity.key
            )
            continue
        values[name] = extraction.compute(name, field.recipe, field.inputs)
        if field.direct:
            chain = cast_chain(pipeline.entity.type_of(name))
            values[name + names.DIRECT] = extraction.read(name + names.DIRECT, field.direct, chain)
    if pipeline.entity.tracks_rows:
        for name in (names.LOAD_ID, names.ROW_ID):
            values[name] = Value(extraction.keep(name, dialect.cast(f"src.{name}", STRING)))
        arrival = Path(names.INGESTED_AT)
        values[names.INGESTED_AT] = extraction.read(arrival.column, arrival, cast_chain(TIMESTAMP))
    return values
