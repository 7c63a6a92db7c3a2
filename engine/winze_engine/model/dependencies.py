"""What must be built before what."""

from collections import deque

from winze_engine.incremental.index import Index, Key
from winze_engine.incremental.memo import query
from winze_engine.model.metrics.exposures import exposure
from winze_engine.model.metrics.marts import mart, marts_serving
from winze_engine.model.pipelines import pipeline
from winze_engine.model.relationships import agreements_of
from winze_engine.model.steps.steps import step, writer_of


@query
def built_before(index: Index, name: str) -> list[str]:
    """The entities that this one reads."""
    if built := pipeline(index, name):
        return built.parents
    writer = writer_of(index, name)
    return writer.entities_read if writer else []


def upstream_of(index: Index, name: str) -> dict[str, str]:
    """Every entity that this one needs, each with one that reads it on a shortest way there."""
    readers: dict[str, str] = {}
    frontier = deque([name])
    while frontier:
        reader = frontier.popleft()
        for read in built_before(index, reader):
            if read not in readers:
                readers[read] = reader
                frontier.append(read)
    return readers


def waits_for_published(index: Index, name: str, other: str) -> bool:
    """Whether `name` cannot even be staged until `other` is published, as for a step's input."""
    writers = (writer_of(index, entity) for entity in [name, *upstream_of(index, name)])
    inputs = {read for writer in writers if writer for read in writer.entities_read}
    return any(other == read or other in upstream_of(index, read) for read in inputs)


def declaration_of(index: Index, entity: str) -> Key:
    writer = writer_of(index, entity)
    return ("step", writer.name) if writer else ("entity", entity)


def needed_by(index: Index, key: Key) -> list[Key]:
    """The declarations without whose files this one's would not run."""
    kind, name = key
    own: list[str] = []
    read: list[str] = []
    sources: list[str] = []
    needs: list[Key] = []
    if kind == "entity":
        own = [name]
        sources = [mapping.partition(".")[2] for _, mapping in index.linked("mappings", name)]
    elif kind == "step" and (wired := step(index, name)):
        own = [output.name for output in wired.outputs.values()]
        sources = [table.name for table in wired.inputs.values() if table.is_source]
        needs += index.linked("kind", "step_file")
    elif kind == "mart" and (flattened := mart(index, name)):
        read = flattened.entities_read
    elif kind == "exposure" and (reader := exposure(index, name)):
        needs += [
            ("mart", served.name) for m in reader.metrics for served in marts_serving(index, m)
        ]
        needs += [("mart", served) for served in reader.marts]
    for entity in own:
        read += built_before(index, entity)
        read += [party for agreement in agreements_of(index, entity) for party in agreement.parties]
    # Whichever declaration reads a source first is the one that declares it to dbt.
    needs += [index.linked("source", source.casefold())[0] for source in sources]
    return needs + [declaration_of(index, entity) for entity in read]
