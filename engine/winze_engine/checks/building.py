"""Whether every table can be built: it has a name of its own, a source, and a turn."""

from winze_engine.diagnostics import Place, listed, noun_of, suggest
from winze_engine.incremental.index import Index
from winze_engine.model.accounting import QUALITY_MART
from winze_engine.model.agreements import Coverage, Reconciliation
from winze_engine.model.dependencies import upstream_of, waits_for_itself
from winze_engine.model.entities.entities import entity
from winze_engine.model.locations import Location, location_of, stored_at
from winze_engine.model.pipelines import pipeline
from winze_engine.model.resolving import Findings
from winze_engine.model.settings import settings_of
from winze_engine.model.sources.sources import Source, TheirModel, source_named
from winze_engine.model.steps.steps import Step, required_entity
from winze_engine.model.values.column_types import type_at
from winze_engine.model.values.paths import Path
from winze_selectors import Relation


def name_is_free(index: Index, group: str, name: str, place: Place, found: Findings) -> None:
    """Case does not tell tables apart on every database, nor their files on every disk."""
    kind, first = index.linked(group, name.casefold())[0]
    if group == "gold" and name.casefold() == QUALITY_MART.name:
        message = f"`gold.{name}` is kept for the counts of quality rules"
        found.add("reserved-name", message, "choose another name", place)
    elif (kind, first) != (found.here.kind, found.here.name):
        code = "two-writers" if found.here.kind == "step" else "name-clash"
        message = f"the {noun_of(kind)} `{first}` already has `{name}`, ignoring case"
        found.add(code, message, "rename one of them", place, [("here", Place(kind, first))])


def table_is_free(index: Index, built: Relation, place: Place, found: Findings) -> None:
    """Building it would replace whatever else is stored there."""
    location = location_of(index, built)
    others = stored_at(index, location)
    if location.may_be(location_of(index, QUALITY_MART)):
        others.append(QUALITY_MART)
    for other in others:
        # Two of one layer and name are refused by their names.
        is_twin = str(other).casefold() == str(built).casefold()
        if not is_twin and (other < built or other == QUALITY_MART):
            message = f"`{location}` is also the table of the {other.role} `{other.owner}`"
            help = "give one another `table` or `schema`"
            if other.is_source and built.role == "entity":
                help += f"; to read this entity, write `entity: {built.owner}` in the source"
            found.add("name-clash", message, help, place)
            return


def schema_is_not_the_archive(index: Index, schema: str | None, found: Findings) -> None:
    """The archive holds private values in clear, so nothing that people query stands beside it."""
    if schema and schema.casefold() == settings_of(index).schemas.archive.casefold():
        message = f"the schema `{schema}` is kept for the archive"
        help = "choose another, or set `schemas.archive` in winze.yaml"
        found.add("name-clash", message, help, found.here.at("schema"))


def former_name_is_free(index: Index, declared: Source, found: Findings) -> None:
    """The rows that were archived under a name can belong to one source only."""
    if declared.renamed_from is None:
        return
    former, place = declared.renamed_from.casefold(), found.here.at("renamed_from")
    first_heir = index.linked("former_source", former)[0][1]
    help = "name the source that this one replaces"
    if former == declared.name.casefold():
        found.add("bad-rename", "this is the source's own name, ignoring case", help, place)
    elif users := index.linked("source", former) or index.linked("readers", former):
        message = f"the model still has a source `{declared.renamed_from}`"
        found.add("bad-rename", message, help, place, [("here", Place(*users[0]))])
    elif first_heir != declared.name:
        message = f"`{first_heir}` is renamed from `{declared.renamed_from}` too"
        related = [("here", Place("source", first_heir, ("renamed_from",)))]
        found.add("bad-rename", message, help, place, related)


def source_is_not_built_here(index: Index, declared: Source, found: Findings) -> None:
    """Only `entity` has the model build it first, and see a cycle."""
    if not isinstance(declared.origin, TheirModel) or declared.origin.package:
        return
    *schema, name = declared.origin.parts
    if schema:
        built = stored_at(index, Location(None, schema[-1], name))
        is_ours = any(not relation.is_source for relation in built)
    else:
        is_ours = bool(index.linked("relation", name.casefold()) or index.linked("gold", name))
    if is_ours:
        message = f"`{name}` is also a table that this model builds"
        help = "write `entity` to read an entity, or else rename one of the two"
        found.add("name-clash", message, help, found.here.at("ref"))


def entity_is_fed(index: Index, name: str, found: Findings) -> None:
    if not index.linked("mappings", name):
        message = f"no mapping feeds `{name}`, so it is not built"
        help = f"add a mapping with `target: {name}`"
        found.add("unmapped-entity", message, help, found.here, severity="warning")


def reads_built_entities(index: Index, read: list[str], place: Place, found: Findings) -> None:
    for name in read:
        if entity(index, name) and not index.linked("mappings", name):
            message = f"this reads `{name}`, which no mapping feeds"
            found.add("not-built", message, f"add a mapping with `target: {name}`", place)


def entity_does_not_need_itself(index: Index, name: str, place: Place, found: Findings) -> None:
    readers = upstream_of(index, name)
    if name not in readers:
        return
    cycle = [name]
    while (reader := readers[cycle[-1]]) != name:
        cycle.append(reader)
    if name == min(cycle):
        path = " reads ".join(f"`{member}`" for member in [name, *reversed(cycle)])
        message = f"there is no order to build these in: {path}"
        found.add("cycle", message, "remove one of the links", place)


def comparison_has_a_turn(
    index: Index, agreement: Coverage | Reconciliation, found: Findings
) -> None:
    if waits_for_itself(index, agreement):
        message = "this holds back an entity that another check needs before this one can be made"
        found.add("cycle", message, "remove one of the two checks", found.here)


def inputs_have_what_the_step_requires(index: Index, wired: Step, found: Findings) -> None:
    assert wired.manifest
    for input, table in wired.inputs.items():
        place = found.here.at("inputs", input)
        known = source_named(index, table.name).columns if table.is_source else None
        for column in wired.manifest.inputs[input] if known else ():
            found.attempt(place, type_at, Path(column), known)
        given = not table.is_source and required_entity(index, table.name, place, found)
        if not (given and given.fields):
            continue
        reads_built_entities(index, [table.name], place, found)
        columns = {
            *given.fields,
            *(built.added_columns if (built := pipeline(index, table.name)) else ()),
        }
        if absent := [column for column in wired.manifest.inputs[input] if column not in columns]:
            message = f"`{wired.use}` requires {listed(absent)}, which `{table.name}` lacks"
            found.add("unknown-field", message, suggest(absent[0], columns, "add the field"), place)


def entrypoint_is_there(index: Index, wired: Step, found: Findings) -> None:
    """A module outside `steps` is an installed package, which only the run can find."""
    entrypoint = wired.manifest.entrypoint if wired.manifest else None
    path = (entrypoint or "").partition(":")[0].replace(".", "/")
    if path.partition("/")[0] == "steps" and not any(
        index.specs("step_file", file) for file in (f"{path}.py", f"{path}/__init__.py")
    ):
        found.missing("step_file", f"{path}.py", found.here.at("use"))
