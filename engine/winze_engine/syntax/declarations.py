"""What each kind of document declares, and the links by which those declarations are found."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from winze_engine.diagnostics import Steps
from winze_engine.syntax.specs.entities import EntityDocument
from winze_engine.syntax.specs.mappings import MappingDocument
from winze_engine.syntax.specs.metrics import (
    CatalogDocument,
    ExportsDocument,
    ExposuresDocument,
    MartsDocument,
    MetricsDocument,
    TemplateSpec,
)
from winze_engine.syntax.specs.sources import SourcesDocument, SourceSpec
from winze_engine.syntax.specs.steps import ManifestDocument, StepsDocument
from winze_engine.syntax.specs.testing import TestsDocument
from winze_selectors import Relation

Link = tuple[str, str]
# A model has one table of rates, whichever catalog declares it.
RATE_TABLE = ("rate_table", "fx_rates")


class Declaration(Struct, frozen=True, gc=False):
    kind: str
    name: str
    spec: Any
    # From the file to the declaration, starting with the document's number.
    steps: Steps
    # Lists that it joins, by which other declarations find it, such as an entity its mappings.
    links: tuple[Link, ...] = ()


def _stored_as(table: str) -> Link:
    """Whatever its schema, which the settings may decide."""
    return "stored", table.casefold()


def origin_link(source: SourceSpec) -> Link | None:
    """Shared by the sources that name one dbt source, model or entity."""
    origin = source.source, source.ref, source.entity
    return ("origin", repr(origin)) if any(origin) else None


def _source_declarations(document: SourcesDocument, at: Steps) -> Iterator[Declaration]:
    for name, source in document.sources.items():
        links = [("source", name.casefold()), _stored_as(source.table or name)]
        if source.ref is not None:
            links.append(("refs", ""))
        if source.renamed_from is not None:
            links.append(("former_source", source.renamed_from.casefold()))
        if link := origin_link(source):
            links.append(link)
        yield Declaration("source", name, source, (*at, "sources", name), tuple(links))


def _entity_declarations(document: EntityDocument, at: Steps) -> Iterator[Declaration]:
    for name, entity in document.entities.items():
        links = [("relation", name.casefold()), _stored_as(entity.table or name)]
        links += [("canonical", f.canonical) for f in entity.fields.values() if f.canonical]
        if entity.quarantine or entity.materialization != "full" or entity.scd == "type2":
            links.append(("history", ""))
        if entity.erase:
            links.append(("erase", ""))
        if entity.grants:
            links.append(("grants", ""))
        if entity.quarantine or entity.quality:
            links.append(("rules", ""))
        yield Declaration("entity", name, entity, (*at, "entities", name), tuple(links))
    for i, relationship in enumerate(document.relationships):
        ends = (
            ("relationships", relationship.from_entity),
            ("relationships", relationship.to_entity),
        )
        steps = (*at, "relationships", i)
        yield Declaration("relationship", relationship.name, relationship, steps, ends)
    for i, coverage in enumerate(document.coverage):
        link = ("coverage", coverage.relationship)
        yield Declaration("coverage", coverage.name, coverage, (*at, "coverage", i), (link,))
    for i, reconcile in enumerate(document.reconcile):
        entities = re.findall(r"(\w+)\s*\.", f"{reconcile.left} {reconcile.right}")
        sides = tuple(("reconcile", entity) for entity in entities)
        yield Declaration("reconcile", reconcile.name, reconcile, (*at, "reconcile", i), sides)


def _mapping_declarations(mapping: MappingDocument, at: Steps) -> Iterator[Declaration]:
    if mapping.target and mapping.source:
        links = [("mappings", mapping.target), ("readers", mapping.source.casefold())]
        if mapping.where or any(field.quality for field in mapping.fields.values()):
            links.append(("rules", ""))
        yield Declaration(
            "mapping", f"{mapping.target}.{mapping.source}", mapping, at, tuple(links)
        )


def _catalog_declarations(catalog: CatalogDocument, at: Steps) -> Iterator[Declaration]:
    for name, field in catalog.canonical_fields.items():
        yield Declaration("canonical_field", name, field, (*at, "canonical_fields", name))
    for name, template in catalog.metric_templates.items():
        steps = (*at, "metric_templates", name)
        yield Declaration("template", name, template, steps, _component_links(template))
    if dates := catalog.date_dimension:
        links = (("gold", dates.name.casefold()), _stored_as(dates.name))
        yield Declaration("date_dimension", dates.name, dates, (*at, "date_dimension"), links)
    if rates := catalog.fx_rates:
        yield Declaration(*RATE_TABLE, rates, (*at, "fx_rates"), (("rates", rates.relation),))


def _component_links(metric: TemplateSpec) -> tuple[Link, ...]:
    parts = [metric.ratio.numerator] if metric.ratio else []
    parts += [given.metric for given in metric.derived.inputs.values()] if metric.derived else []
    return tuple(("component", name) for name in dict.fromkeys(parts))


def _metric_declarations(document: MetricsDocument, at: Steps) -> Iterator[Declaration]:
    for name, metric in document.metrics.items():
        links = _component_links(metric)
        links += (("template", metric.template),) if metric.template else ()
        yield Declaration("metric", name, metric, (*at, "metrics", name), links)


def _mart_declarations(document: MartsDocument, at: Steps) -> Iterator[Declaration]:
    for name, mart in document.marts.items():
        links = [
            ("gold", Relation.mart(name).name.casefold()),
            *(("measure", m) for m in mart.measures),
        ]
        links.append(_stored_as(mart.table or Relation.mart(name).name))
        if mart.grants:
            links.append(("grants", ""))
        yield Declaration("mart", name, mart, (*at, "marts", name), tuple(links))
    for name, rollup in document.rollups.items():
        table = Relation.mart(name).name
        links = [("gold", table.casefold()), _stored_as(table), ("rollups", rollup.of)]
        if rollup.grants:
            links.append(("grants", ""))
        yield Declaration("rollup", name, rollup, (*at, "rollups", name), tuple(links))


def _exposure_declarations(document: ExposuresDocument, at: Steps) -> Iterator[Declaration]:
    for name, exposure in document.exposures.items():
        link = ("exposure", name.casefold())
        yield Declaration("exposure", name, exposure, (*at, "exposures", name), (link,))


def _export_declarations(document: ExportsDocument, at: Steps) -> Iterator[Declaration]:
    # It has no name and no effect, so it goes by what it lists.
    exports = document.exports
    name = " ".join(["of", *exports.entities, *exports.marts, *exports.metrics])
    yield Declaration("exports", name, exports, (*at, "exports"))


def _manifest_declarations(manifest: ManifestDocument, at: Steps) -> Iterator[Declaration]:
    if manifest.ref:
        yield Declaration("manifest", f"{manifest.ref}@{manifest.version}", manifest, at)


def _step_declarations(document: StepsDocument, at: Steps) -> Iterator[Declaration]:
    for i, step in enumerate(document.steps):
        tables = [table.rpartition(".")[2] for table in step.outputs.values()]
        links = [("output", table) for table in tables]
        links += [("relation", table.casefold()) for table in tables]
        links += map(_stored_as, tables)
        links += [("canonical", name) for of in step.canonical.values() for name in of.values()]
        read = (table.partition(".") for table in step.inputs.values())
        links += [("readers", name.casefold()) for schema, _, name in read if schema == "bronze"]
        name = step.id or step.use.partition("@")[0]
        yield Declaration("step", name, step, (*at, "steps", i), tuple(links))


def _test_declarations(document: TestsDocument, at: Steps) -> Iterator[Declaration]:
    for name, test in document.tests.items():
        yield Declaration("test", name, test, (*at, "tests", name))


class DocumentKind(Struct, frozen=True):
    spec: type
    declarations: Callable[[Any, Steps], Iterator[Declaration]]
    # Top-level keys that together give away one of our documents that lacks its version key.
    telltales: tuple[dict[str, type], ...] = ()
    # Other tools' settings have such a key too, so it tells only when it is the one key.
    is_alone: bool = False


DOCUMENT_KINDS = {
    "spec_version": DocumentKind(
        EntityDocument, _entity_declarations, ({"entities": object}, {"reconcile": list})
    ),
    "mapping_version": DocumentKind(
        MappingDocument,
        _mapping_declarations,
        ({"target": str, "key": dict}, {"source": str, "target": str, "fields": dict}),
    ),
    "sources_version": DocumentKind(
        SourcesDocument, _source_declarations, ({"sources": dict},), is_alone=True
    ),
    "catalog_version": DocumentKind(
        CatalogDocument, _catalog_declarations, ({"canonical_fields": dict},)
    ),
    "metrics_version": DocumentKind(
        MetricsDocument, _metric_declarations, ({"metrics": dict},), is_alone=True
    ),
    "marts_version": DocumentKind(MartsDocument, _mart_declarations, ({"marts": dict},)),
    "exposures_version": DocumentKind(
        ExposuresDocument, _exposure_declarations, ({"exposures": dict},)
    ),
    "exports_version": DocumentKind(ExportsDocument, _export_declarations),
    "manifest_version": DocumentKind(
        ManifestDocument, _manifest_declarations, ({"runtime_lock": str},)
    ),
    "steps_version": DocumentKind(StepsDocument, _step_declarations),
    "tests_version": DocumentKind(
        TestsDocument, _test_declarations, ({"tests": dict},), is_alone=True
    ),
}
