"""What an incremental entity loses to the `erase` of another, with which it shares an archive."""

from winze_engine.incremental.index import Index
from winze_engine.model.archives import archive_of
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.sources.mappings import Mapping


def erasers_of(index: Index, source: str) -> list[tuple[Pipeline, Mapping]]:
    """The entities that erase rows from the source's archive, each with its mapping."""
    kept = archive_of(index, source)
    return [(built, reader) for built, reader in kept.readers if built.entity.erase] if kept else []
