"""`winze.yaml`, as the rest of the model reads it."""

from winze_engine.diagnostics import Invalid
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model.values.time_formats import parse_zone
from winze_engine.syntax.documents import SETTINGS_FILE
from winze_engine.syntax.specs.settings import Settings


@query
def settings_of(index: Index) -> Settings:
    """What reads a setting through this is run again when the setting changes."""
    return index.spec("settings", SETTINGS_FILE) or Settings()


@query
def zone_of(index: Index, written: str | None) -> str:
    """A date role's. A mistake in either name is reported where it is written."""
    try:
        return parse_zone(written or settings_of(index).zone)
    except Invalid:
        return "UTC"


@query
def week_start_of(index: Index) -> str:
    return settings_of(index).week_start
