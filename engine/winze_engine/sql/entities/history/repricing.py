"""How a rate that is corrected, or comes late, reaches the rows that were mapped before it.

A mapped row remembers which rates it asked for and got. A run maps it again if one of those is
another now, and gives it a new revision, by which the staged table knows to judge its key again.
"""

from winze_engine.model.pipelines import Pipeline
from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.types import INT, STRING, TIMESTAMP, Type
from winze_engine.sql.context import Context
from winze_engine.sql.entities.columns import ROW_NO
from winze_engine.sql.entities.conversions import lookups_of
from winze_engine.sql.entities.history.columns import REVISION
from winze_engine.sql.entities.rates import Lookup, Rates
from winze_engine.sql.keeping import slots
from winze_engine.sql.query import Stage
from winze_engine.sql.text.layout import either, named

_NOT_MAPPED = "not_mapped"
OUTDATED_ROW = "outdated_row"


def remembered_rates(pipeline: Pipeline, reader: Mapping, context: Context) -> list[str]:
    """The same columns for every source of the entity."""
    if not (pipeline.rates and context.keeps_history):
        return []
    cast, type = context.dialect.cast, pipeline.rates.rate_type
    own = _types(lookups_of(reader), type)
    every = _types(max(map(lookups_of, pipeline.mappings), key=len), type)
    projections = [named(c if c in own else cast("NULL", held), c) for c, held in every.items()]
    revision = f"(SELECT COALESCE(MAX({REVISION}), 0) + 1 FROM {_previous(context)})"
    return [*projections, named(cast(revision if reader.rates else "NULL", INT), REVISION)]


def outdated_stages(reader: Mapping, context: Context) -> list[Stage]:
    """The last has, as `OUTDATED_ROW`, the number of each archived row to map again."""
    assert reader.rates
    lookups = lookups_of(reader)
    rates = Rates(reader.rates, f"{reader.source.name}__rechecked", context)
    types = _types(lookups, reader.rates.rate_type) | {ROW_NO: INT, REVISION: INT}
    type_names = {name: context.dialect.type_name(type) for name, type in types.items()}
    differs = [f"{one.rate} IS DISTINCT FROM {rates.found(one)}" for one in lookups]
    outdated = Stage.of(
        "outdated",
        "The rows for which a rate has come, gone or changed since they were mapped.",
        [f"DISTINCT {ROW_NO} AS {OUTDATED_ROW}"],
        _previous(context),
        *map(rates.join, lookups),
        f"WHERE {either(differs)}",
    )
    no_rows = slots.no_rows(_NOT_MAPPED, type_names)
    return [no_rows, *rates.looked_up(_previous(context), lookups), outdated.shared()]


def _previous(context: Context) -> str:
    return f"{slots.previous(_NOT_MAPPED, context)} AS mapped"


def _types(lookups: list[Lookup], rate: Type) -> dict[str, Type]:
    types: dict[str, Type] = {}
    for one in lookups:
        types |= {one.pair: STRING, one.time: TIMESTAMP, one.rate: rate}
    return types
