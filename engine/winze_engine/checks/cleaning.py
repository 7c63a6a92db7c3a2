"""What dedupe, quarantine and an entity's own rules need from the rest of the model."""

from collections.abc import Iterator

from winze_engine.checks.unions import field_place
from winze_engine.diagnostics import Place, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.entities.entities import Entity
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.relationships import Relationship, relationship
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.mappings import mapping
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
