"""The columns that each loader adds to a table, and what they mean."""

from msgspec import Struct

from winze_engine.model import names
from winze_engine.model.values.chains import EPOCH_SECONDS, Chain, cast_chain
from winze_engine.model.values.types import TIMESTAMP
from winze_engine.syntax.specs.sources import LoaderName


class Loader(Struct, frozen=True):
    # When a row arrived, and how that is read.
    loaded_at: str
    time_chain: Chain = cast_chain(TIMESTAMP)
    load_id: str | None = None
    row_id: str | None = None
    # Whether a greater id was written later, and so can settle a tie.
    ids_are_ordered: bool = False
    # The condition by which it marks a deletion.
    marker: str | None = None
    # Set if it marks rows in place. The condition is that a mark may be a replaced version's.
    keeps_versions: str | None = None
    # What tells a key's versions apart in a table that keeps them, and stays when one is marked.
    version_id: tuple[str, ...] = ()
    # Those of its columns that only some tables have.
    optional: tuple[str, ...] = ()

    @property
    def columns(self) -> set[str]:
        return {self.loaded_at, *filter(None, (self.load_id, self.row_id)), *self.optional}


LOADERS: dict[LoaderName, Loader] = {
    # Only a table without a primary key has `_fivetran_id`, and only history mode the active flag.
    "fivetran": Loader(
        "_fivetran_synced",
        marker="$._fivetran_deleted IS TRUE OR $._fivetran_active IS FALSE",
        keeps_versions="$._fivetran_id IS NOT NULL OR $._fivetran_active IS FALSE",
        version_id=("_fivetran_id", "_fivetran_start"),
        optional=("_fivetran_deleted", "_fivetran_active", "_fivetran_id"),
    ),
    "airbyte": Loader(
        "_airbyte_extracted_at",
        row_id="_airbyte_raw_id",
        marker="TRIM($._ab_cdc_deleted_at) <> ''",
        optional=("_ab_cdc_deleted_at",),
    ),
    # A child table, which dlt makes of a list, has no load id.
    "dlt": Loader(
        "_dlt_load_id",
        EPOCH_SECONDS,
        load_id="_dlt_load_id",
        row_id="_dlt_id",
        optional=("_dlt_load_id",),
    ),
}

# A table that names no loader may have winze's own three columns.
OWN_COLUMNS = Loader(
    names.INGESTED_AT,
    load_id=names.LOAD_ID,
    row_id=names.ROW_ID,
    ids_are_ordered=True,
    optional=tuple(names.INGESTION_COLUMNS),
)
