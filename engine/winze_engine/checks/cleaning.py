"""What dedupe, quarantine and an entity's own rules need from the rest of the model."""

from collections.abc import Iterator

from winze_engine.checks.unions import field_place
from winze_engine.diagnostics import Place, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.archives import archive_of
from winze_engine.model.dependencies import published_before
from winze_engine.model.entities.entities import Entity, entity
from winze_engine.model.erasures import erasers_of, shared_erasures
from winze_engine.model.locations import same_table
from winze_engine.model.pipelines import Pipeline, pipeline
from winze_engine.model.relationships import Relationship, relationship
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.sources.sources import Source
from winze_engine.model.values.paths import Path, overlap
from winze_engine.model.values.types import STRING
from winze_engine.syntax.specs.entities import ExpressionRuleSpec, ReferentialRuleSpec


def redaction_spares_what_is_read(index: Index, pipeline: Pipeline, found: Findings) -> None:
    quarantine = pipeline.entity.quarantine
    for redacted in quarantine.redact if quarantine else ():
        written = index.specs("entity", pipeline.entity.name)[0].quarantine.redact
        at = [written.index(str(redacted))] if str(redacted) in written else []
        place = found.here.at("quarantine", "redact", *at)
        _sources_do_without(pipeline, redacted, place, found)
        _a_source_has(pipeline, redacted, place, found)
        if readers := list(_places_reading(pipeline, redacted)):
            message = f"a mapping reads `{redacted}`, so a reject could not be replayed without it"
            help = "take it out of `redact`, or stop mapping it"
            found.add("redacted-path-read", message, help, place, readers)


def _sources_do_without(pipeline: Pipeline, redacted: Path, place: Place, found: Findings) -> None:
    sources = [reader.source for reader in pipeline.mappings]
    if any(overlap(path, redacted) for source in sources for path in source.ingestion.paths):
        message = f"`{redacted}` dates or identifies a row, so it cannot be redacted"
        found.add("redacted-path-read", message, "take it out of `redact`", place)
    elif any(overlap(path, redacted) for source in sources for path in source.deletion_paths):
        message = f"`{redacted}` says whether a row is a deletion, so it cannot be redacted"
        found.add("redacted-path-read", message, "take it out of `redact`", place)


def _a_source_has(pipeline: Pipeline, redacted: Path, place: Place, found: Findings) -> None:
    tables = [reader.source.columns for reader in pipeline.mappings]
    known = [column.lower() for columns in tables for column in columns or ()]
    if None not in tables and redacted.column.lower() not in known:
        message = f"no source of `{pipeline.entity.name}` has a column `{redacted.column}`"
        help = suggest(redacted.column, known, "list it under the source's `columns`")
        found.add("unknown-column", message, help, place, severity="warning")


def _places_reading(pipeline: Pipeline, redacted: Path) -> Iterator[tuple[str, Place]]:
    reads = [
        (path, field_place(pipeline, reader, field))
        for reader in pipeline.mappings
        for field, value in reader.fields.items()
        for path in value.paths
    ]
    reads += [
        (path, Place("mapping", reader.name).key("each" if path in reader.each else "where"))
        for reader in pipeline.mappings
        for path in reader.selecting_paths
    ]
    return ((f"`{path}` is read here", place) for path, place in reads if overlap(path, redacted))


def erasures_reach_its_archives(index: Index, built: Pipeline, found: Findings) -> None:
    name = built.entity.name
    if not built.entity.is_incremental or index.specs("entity", name)[0].erase is not None:
        return
    for reader in built.mappings:
        source = reader.source
        if erasing := _erasing_out_of_reach(index, source) or _erasing_a_twin(index, source):
            message = f"`{erasing}` erases rows, and `{name}` would keep what was made from them"
            help = "give it an `erase` for those, or `erase: []` if it holds nothing of them"
            related = [("erased here", Place("entity", erasing).key("erase"))]
            found.add("missing-key", message, help, found.here, related)
            return
    for shared in shared_erasures(index, built):
        erasing = shared.erasing.name
        if shared.unmatched:
            message = (
                f"`{erasing}` erases rows of `{shared.source}` by `{shared.unmatched[0]}`, which "
                f"no field of `{name}` reads alike, so its opening rows would keep them"
            )
        elif not shared.is_of_every_source:
            message = (
                f"`{erasing}` erases rows of `{shared.source}`, and `{name}` would keep them "
                "among the opening rows that do not say which of its sources they are from"
            )
        else:
            continue
        help = "give it an `erase` for those, or `erase: []` if no opening row is one of them"
        related = [("erased here", Place("entity", erasing).key("erase"))]
        found.add("missing-key", message, help, found.here, related)
        return


def _erasing_out_of_reach(index: Index, source: Source) -> str | None:
    """An entity behind the source whose `erase` does not apply to the source's archive."""
    waiting, seen = list(filter(None, [source.entity])), set[str]()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        if beside := _erasing_beside(index, name):
            return beside
        if (upstream := entity(index, name)) and upstream.erase:
            kept = archive_of(index, source.name)
            return None if kept and kept.erasing_origin == upstream else name
        waiting += published_before(index, name)
    return None


def _erasing_a_twin(index: Index, source: Source) -> str | None:
    """An entity that erases rows of the same table, but from another source's archive."""
    reaching = {theirs.entity for _, theirs in erasers_of(index, source.name)}
    for twin in sorted(same_table(index, source.name.casefold())):
        for theirs in mapping.linked(index, "readers", twin):
            other = entity(index, theirs.entity)
            if other and other.is_incremental and other.erase and other.name not in reaching:
                return other.name
    return None


def _erasing_beside(index: Index, name: str) -> str | None:
    """Another entity that erases rows from one of its archives."""
    built = pipeline(index, name)
    readers = built.mappings if built and built.entity.is_incremental else ()
    erasing = (theirs.entity for m in readers for _, theirs in erasers_of(index, m.source.name))
    return next((other for other in erasing if other != name), None)


def quarantined_rows_have_a_table(index: Index, entity: Entity, found: Findings) -> None:
    if entity.quarantine:
        return
    places = [
        found.here.at("quality", i)
        for i, rule in enumerate(index.specs("entity", entity.name)[0].quality)
        if (rule.on_fail if isinstance(rule, ExpressionRuleSpec) else rule.on_missing)
        == "quarantine"
    ]
    places += [
        Place("mapping", source.name, ("fields", field, "quality"))
        for source in mapping.linked(index, "mappings", entity.name)
        for field, rules in source.rules.items()
        if any(rule.on_fail == "quarantine" for rule in rules)
    ]
    if places:
        message = f"a rule quarantines rows, and `{entity.name}` has no reject table for them"
        help = "add `quarantine: {retention: 90d}` to the entity"
        found.add("no-quarantine", message, help, places[0])


def entity_rules_can_be_applied(index: Index, entity: Entity, found: Findings) -> None:
    vias: set[str] = set()
    for i, rule in enumerate(index.specs("entity", entity.name)[0].quality):
        place = found.here.at("quality", i)
        if isinstance(rule, ReferentialRuleSpec):
            via = relationship.required(index, rule.via, place.at("via"), found)
            if rule.via in vias:
                found.add("bad-rule", f"`{rule.via}` has two rules", "keep one", place.at("via"))
            elif via and via.is_sound:
                _check_reference(entity, rule, via, place, found)
            vias.add(rule.via)


def _check_reference(
    entity: Entity, rule: ReferentialRuleSpec, via: Relationship, at: Place, found: Findings
) -> None:
    if via.child != entity.name:
        message = f"in `{via.name}` it is `{via.child}` that refers to `{via.parent}`"
        found.add("bad-rule", message, f"put the rule on `{via.child}`", at.at("via"))
    elif rule.on_missing == "unknown_member":
        help = "use `on_missing: quarantine` or `flag`"
        for column, _ in via.references:
            if column in entity.key:
                message = f"`{column}` is part of the key, so every orphan would get the same key"
                found.add("bad-rule", message, help, at.at("on_missing"))
            elif entity.fields[column].type not in (STRING, None):
                message = f"`{column}` is not a string, so it cannot hold `__unknown__`"
                found.add("type-mismatch", message, help, at.at("on_missing"))
