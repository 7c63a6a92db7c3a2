"""Which rows a mapping makes of a source's row: one for each element, if `where` holds."""

from collections.abc import Callable

from msgspec import Struct

from winze_engine.model.sources.mappings import Mapping
from winze_engine.model.values.paths import Path
from winze_engine.model.values.types import STRING
from winze_engine.sql.entities.columns import EMPTY, FILTERED, FILTERED_NULL
from winze_engine.sql.scalars.extraction import Extraction, Unnested
from winze_engine.sql.scalars.scope import any_of
from winze_engine.sql.text.layout import case


class Selection(Struct, frozen=True):
    """The defaults are those of a mapping that makes one row of each."""

    # For `columns.SKIP`.
    skip: str | None = None
    # Under `each` and `where`, the condition that it cannot be read.
    failed: dict[str, str] = {}
    element: str | None = None
    is_head: str = "TRUE"


def selection_of(
    reader: Mapping,
    lists: list[Unnested],
    extraction: Extraction,
    place: Callable[[Path], Path],
    exempt: list[str],
) -> Selection:
    """`lists` are those of its `each`. No row that meets a condition in `exempt` is left out."""
    if not (reader.where or lists):
        return Selection()
    failed, skips = {}, []
    if reader.where:
        inputs = {name: place(path) for name, path in reader.where.inputs.items()}
        holds = extraction.compute("where", reader.where.recipe, inputs)
        # It says nothing of a row that lacks the elements which it reads.
        read = {path.element for path in reader.where.inputs.values()}
        applies = [
            f"{unnested.position} IS NOT NULL"
            for element, unnested in zip(reader.each, lists, strict=True)
            if element in read
        ]
        if holds.failed:
            failed["where"] = " AND ".join([*applies, holds.failed])
            exempt = [*exempt, failed["where"]]
        is_dropped = " AND ".join([*applies, f"NOT COALESCE({holds.sql}, FALSE)"])
        skips.append((is_dropped, case([(f"({holds.sql}) IS NULL", FILTERED_NULL)], FILTERED)))
    if lists:
        failed["each"] = any_of(unnested.failed for unnested in lists) or "FALSE"
        skips += [(failed["each"], "NULL"), (f"{lists[-1].position} IS NULL", EMPTY)]
    skip = case([*((condition, "NULL") for condition in exempt), *skips])
    skip = extraction.conclude("_winze_left_out", skip)
    if not lists:
        return Selection(skip, failed)
    dialect = extraction.dialect
    positions = [dialect.cast(unnested.position, STRING) for unnested in lists]
    element = f"NULLIF({dialect.joined('.', positions)}, '')"
    is_head = " AND ".join(f"COALESCE({unnested.position}, 1) = 1" for unnested in lists)
    return Selection(skip, failed, element if lists[1:] else positions[0], is_head)
