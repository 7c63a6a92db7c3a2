"""The changes that hide or erase what an archive holds."""

from collections.abc import Iterable, Iterator

from winze_engine.incremental.index import Index
from winze_engine.model.entities.entities import Entity, entity
from winze_engine.model.expressions.expressions import Expression
from winze_engine.model.expressions.shapes import formula
from winze_engine.model.sources.mappings import Mapping, mapping
from winze_engine.model.values.paths import Path
from winze_engine.plan.differences import Difference, Versions, became, shown
from winze_selectors import Relation


def history_differences(versions: Versions, old: Entity, new: Entity) -> Iterator[Difference]:
    rows = (Relation.entity(new.name).selector,)
    hides_rows = old.is_incremental and not new.is_incremental
    if old.materialization != new.materialization:
        detail = became("materialization", old.materialization, new.materialization)
        yield Difference("additive", detail, ("materialization",))
    if hides_rows:
        detail = "is no longer incremental, which hides the rows that have left its sources"
        yield Difference("breaking", detail, ("materialization",), rows)
    if old.keeps_versions and not new.keeps_versions:
        detail = "no longer keeps versions, which hides all but the current ones"
        yield Difference("breaking", detail, ("scd",), rows)
    elif new.keeps_versions and not old.keeps_versions:
        detail = "now has a row for each version, so a query for today's needs `valid_to IS NULL`"
        yield Difference("breaking", detail, ("scd",), rows)
    before = _conditions(old.erase, versions.renames(new.name))
    after = _conditions(new.erase, {})
    for text in (text for shape, text in after.items() if shape not in before):
        detail = f"erases the rows where {shown(text)} from the archive, for good"
        yield Difference("breaking", detail, ("erase",), rows)
    for text in (text for shape, text in before.items() if shape not in after):
        detail = f"no longer erases the rows where {shown(text)}, so a source may bring them again"
        yield Difference("restating", detail, ("erase",), rows)
    paths = [path for path in redacted_by(new) if path not in redacted_by(old)]
    yield from redactions(versions, paths, mapping.linked(versions.new, "mappings", new.name))


def _conditions(erase: Iterable[Expression], renames: dict[str, str]) -> dict[object, str]:
    return {formula(one, lambda name: renames.get(name, name)): one.text for one in erase}


def redacted_by(target: Entity) -> tuple[Path, ...]:
    return target.quarantine.redact if target.quarantine else ()


def redactions(
    versions: Versions, paths: Iterable[Path], readers: Iterable[Mapping]
) -> Iterator[Difference]:
    """Of paths that are now redacted in the sources of `readers`."""
    formerly = (versions.source_before(reader.source.name) for reader in readers)
    if (paths := tuple(paths)) and any(_is_archived(versions.old, name) for name in formerly):
        detail = f"redacts {shown(paths)}, which erases those values from the archive for good"
        yield Difference("breaking", detail, ("quarantine",))


def _is_archived(index: Index, source: str) -> bool:
    readers = mapping.linked(index, "readers", source.casefold())
    return any((found := entity(index, m.entity)) and found.is_incremental for m in readers)


def has_archive(index: Index) -> bool:
    """The rejects of a full entity are kept there too."""
    return any(index.linked("mappings", name) for _, name in index.linked("history", ""))
