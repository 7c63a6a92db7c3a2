"""What the mappings of one entity must agree on."""

from winze_engine.diagnostics import Place
from winze_engine.model.pipelines import Pipeline
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.fields import Computation
from winze_engine.model.sources.mappings import Mapping


def field_place(pipeline: Pipeline, mapping: Mapping, field: str, *steps: str) -> Place:
    section = "key" if field in pipeline.entity.key else "fields"
    return Place("mapping", mapping.name).key(section, field, *steps)


def direct_paths_are_all_or_none(pipeline: Pipeline, found: Findings) -> None:
    for field in pipeline.direct:
        producers = [mapping for mapping in pipeline.mappings if field in mapping.fields]
        recording = [
            mapping
            for mapping in producers
            if isinstance(value := mapping.fields[field], Computation) and value.direct
        ]
        for mapping in producers:
            if mapping not in recording:
                found.add(
                    "partial-direct",
                    f"`{recording[0].source.name}` records a `direct` path for `{field}` and "
                    f"`{mapping.source.name}` does not, so its rows could never be reconciled",
                    "record a path in every mapping that produces the field, or in none",
                    field_place(pipeline, mapping, field),
                    [("recorded here", field_place(pipeline, recording[0], field, "direct"))],
                )


def rules_are_one_set(pipeline: Pipeline, found: Findings) -> None:
    for field in sorted({field for mapping in pipeline.mappings for field in mapping.rules}):
        producers = [mapping for mapping in pipeline.mappings if field in mapping.fields]
        first = next((mapping for mapping in producers if field in mapping.rules), None)
        for mapping in producers:
            if first and mapping.rules.get(field) != first.rules[field]:
                found.add(
                    "differing-rules",
                    f"the mappings `{first.name}` and `{mapping.name}` have different rules "
                    f"for `{field}`",
                    "give both the same rules: one set judges the rows of every source",
                    field_place(pipeline, mapping, field, "quality"),
                    [("the other rules", field_place(pipeline, first, field, "quality"))],
                )


def sources_differ_by_more_than_case(pipeline: Pipeline, found: Findings) -> None:
    by_folded: dict[str, Mapping] = {}
    for mapping in pipeline.mappings:
        first = by_folded.setdefault(mapping.source.name.casefold(), mapping)
        if first is not mapping:
            found.add(
                "duplicate-source",
                f"`{mapping.source.name}` and `{first.source.name}` are one table to a database "
                "that ignores case, so each row would be counted twice",
                "keep one of the two mappings",
                Place("mapping", mapping.name, ("source",)),
                [("the other mapping", Place("mapping", first.name, ("source",)))],
            )


def parents_are_named_alike(pipeline: Pipeline, found: Findings) -> None:
    naming = [mapping for mapping in pipeline.mappings if mapping.per and mapping.each]
    for mapping in naming[1:]:
        if mapping.per != naming[0].per:
            found.add(
                "bad-list",
                f"`{naming[0].name}` and `{mapping.name}` know a parent by different fields",
                "give both the same `per`; a source that lacks one of them can map a `value`",
                Place("mapping", mapping.name).key("per"),
                [("the other", Place("mapping", naming[0].name).key("per"))],
            )
