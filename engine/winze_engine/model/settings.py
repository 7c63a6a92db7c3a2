"""`winze.yaml`, as the rest of the model reads it."""

from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.syntax.documents import SETTINGS_FILE
from winze_engine.syntax.specs.settings import Settings


@query
def settings_of(index: Index) -> Settings:
    """What reads a setting through this is run again when the setting changes."""
    return index.spec("settings", SETTINGS_FILE) or Settings()
