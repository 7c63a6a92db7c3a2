"""The columns of an entity's tables, and the working columns of its staged table."""

from winze_engine.model import names
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.values.types import STRING, Type

# The first column whose cast failed, among those that stop the run.
FAILED_CAST = names.WORKING_PREFIX + "failed_cast"
# Comma-separated names.
FAILED_RULES = names.WORKING_PREFIX + "failed_rules"
# How many rows bronze held, counted in the statement that read them.
BRONZE_ROWS = names.WORKING_PREFIX + "bronze_rows"
IS_DUPLICATE = names.WORKING_PREFIX + "is_duplicate"

OUTCOME = names.WORKING_PREFIX + "outcome"
KEPT, REJECTED, DEDUPLICATED = "'kept'", "'rejected'", "'deduplicated'"
BLOCKED = "'blocked'"


def value_columns(pipeline: Pipeline) -> dict[str, Type]:
    entity = pipeline.entity
    columns = {}
    for name in entity.fields:
        columns[name] = entity.type_of(name)
        if name in pipeline.direct:
            columns[name + names.DIRECT] = columns[name]
    return columns


def row_columns(pipeline: Pipeline) -> dict[str, Type]:
    """A row's values and where it came from."""
    ingestion = names.INGESTION_COLUMNS if pipeline.entity.tracks_rows else {}
    return value_columns(pipeline) | {names.SOURCE: STRING} | ingestion


def stopping_casts(pipeline: Pipeline) -> list[str]:
    """The columns in which a failed cast stops the run, whatever the rules say."""
    entity = pipeline.entity
    columns = [c for c in pipeline.fallible if not pipeline.has_rules or c in entity.dedupe]
    return [*columns, names.INGESTED_AT] if entity.tracks_rows else columns


def has_outcome(pipeline: Pipeline) -> bool:
    """Whether the staged table can hold rows that the entity will not."""
    return pipeline.has_rules or pipeline.entity.tracks_rows or pipeline.entity.is_incremental


def kept_only(pipeline: Pipeline) -> list[str]:
    return [f"{OUTCOME} = {KEPT}"] if has_outcome(pipeline) else []
