"""Whether a mapping's `key` and `fields` name what its entity has and needs."""

from winze_engine.diagnostics import Place, Problem, listed, nearest, suggest
from winze_engine.model.entities.entities import Entity
from winze_engine.model.resolving import Findings
from winze_engine.syntax.specs.mappings import (
    MappingDocument,
)


def check_sections(spec: MappingDocument, target: Entity, found: Findings) -> None:
    """Every name is a field in the right section, and nothing that the entity needs is left out."""
    here = found.here
    absent = target.fields.keys() - spec.key.keys() - spec.fields.keys()
    key_is_sound = bool(target.key) and all(part in target.fields for part in target.key)
    for section, written in (("key", spec.key), ("fields", spec.fields)):
        for name in written:
            if name not in target.fields:
                meant = nearest(name, absent)
                absent.discard(meant or "")
                help = suggest(meant or name, target.fields, f"declare it on `{target.name}`")
                message = f"`{target.name}` has no field `{name}`"
                sought = Place("entity", target.name), name
                place = here.key(section, name)
                found.problems.append(Problem("unknown-field", message, help, place, sought=sought))
        known = (name for name in written if name in target.fields and key_is_sound)
        if astray := [name for name in known if (name in target.key) != (section == "key")]:
            right, where = ("fields", "outside") if section == "key" else ("key", "in")
            message = f"the entity has {listed(astray)} {where} its key"
            help = f"move this under `{right}`"
            found.add("wrong-section", message, help, here.key(section, astray[0]))
    for name in sorted(absent):
        if name in target.key or target.fields[name].required:
            section, role = ("key", "key") if name in target.key else ("fields", "required")
            found.add(
                "unmapped-field",
                f"`{spec.source}` does not map the {role} field `{name}` of `{target.name}`",
                f'add `{name}: {{from: "$.{name}"}}` under `{section}`',
                here.at(section),
                [("declared here", Place("entity", target.name).key("fields", name))],
            )
