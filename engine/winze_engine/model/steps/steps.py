"""A step wired into the model. Each of its outputs then acts as an entity."""

from hashlib import blake2b

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid, Place, listed, suggest
from winze_engine.incremental.index import Index
from winze_engine.incremental.memo import query
from winze_engine.model import names
from winze_engine.model.entities.entities import (
    Entity,
    ExpressionRule,
    entity,
    expression_rule,
    link_canonical,
)
from winze_engine.model.resolving import Findings, resolver
from winze_engine.model.steps.manifests import StepManifest, filled
from winze_engine.model.steps.parameters import Argument
from winze_engine.model.steps.uses import arguments_for, check_names, usable_manifest
from winze_engine.model.values.types import INT
from winze_engine.syntax.specs.steps import StepSpec
from winze_selectors import Relation


class Step(Struct, frozen=True):
    name: str
    use: str
    # None when it is missing or has a mistake.
    manifest: StepManifest | None = None
    inputs: dict[str, Relation] = {}
    # By the manifest's names. Each entity has the name of its table.
    outputs: dict[str, Entity] = {}
    # With `seed`, if it has one.
    arguments: dict[str, Argument] = {}
    # A SQL step's query, with its arguments filled in and each input as `":name"`.
    query: str | None = None

    @property
    def entities_read(self) -> list[str]:
        return sorted({table.name for table in self.inputs.values() if not table.is_source})


@resolver("step")
def step(index: Index, name: str, spec: StepSpec, found: Findings) -> Step:
    here = found.here
    if spec.id is not None:
        found.attempt(here.at("id"), names.check_plain_name, name)
    used = usable_manifest(index, spec.use, False, here.at("use"), found)
    if used is None:
        return Step(name, spec.use)
    inputs = _wired(spec.inputs, used, "input", found)
    tables = _wired(spec.outputs, used, "output", found)
    arguments = arguments_for(used, spec.parameters, here.at("parameters"), found) or {}
    if used.is_seeded != (spec.seed is not None):
        message = f"`{spec.use}` is {'seeded' if used.is_seeded else 'pure'}"
        help = "add `seed: 1`, so that a rebuild gives the same rows"
        found.add("bad-seed", message, help if used.is_seeded else "remove it", here.at("seed"))
    elif spec.seed is not None:
        arguments = arguments | {"seed": Argument(str(spec.seed), INT)}
    sql = None
    if used.body and not found.problems:
        sql = found.attempt(here.at("use"), _query, used, inputs, arguments)
    check_names(spec.canonical, used.outputs, "output", used, here.at("canonical"), found)
    rules = _rules(spec, used, found)
    outputs = {
        output: structs.replace(
            _linked(index, used.outputs[output], spec.canonical.get(output, {}), found),
            name=table.name,
            expression_rules=tuple(sorted(rules.get(output, ()), key=lambda rule: rule.name)),
        )
        for output, table in tables.items()
    }
    return Step(name, spec.use, used, inputs, outputs, arguments, sql)


def _wired(
    given: dict[str, str], used: StepManifest, noun: str, found: Findings
) -> dict[str, Relation]:
    place = found.here.at(noun + "s")
    declared = used.inputs.keys() if noun == "input" else used.outputs.keys()
    check_names(given, declared, noun, used, place, found)
    if given.keys() <= declared and (absent := sorted(declared - given.keys())):
        message = f"`{used.name}` needs a table for the {noun} {listed(absent)}"
        found.add("missing-key", message, f"add `{absent[0]}: silver.<name>`", place)
    tables: dict[str, Relation] = {}
    for name in sorted(given.keys() & declared):
        table = found.attempt(place.at(name), _table, given[name], noun)
        taken = {other.name.casefold() for other in tables.values()}
        if table and noun == "output" and table.name.casefold() in taken:
            message = f"two outputs would write `{table.name}`"
            found.add("two-writers", message, "give each its own table", place.at(name))
        elif table:
            tables[name] = table
    return tables


def _table(text: str, noun: str) -> Relation:
    schema, _, name = text.rpartition(".")
    if schema == "bronze" and noun == "input":
        names.check_source_name(name)
        return Relation.source(name)
    if schema in ("silver", ""):
        names.check_table_name(name)
        return Relation.entity(name)
    help = "write `silver.<entity>`" + (" or `bronze.<source>`" if noun == "input" else "")
    raise Invalid("bad-name", f"a step's {noun} cannot be in `{schema}`", help)


def _query(used: StepManifest, inputs: dict[str, Relation], arguments: dict[str, Argument]) -> str:
    from winze_engine.model.steps.queries import check_query

    sql = filled(used.body or "", lambda n: arguments[n].sql if n in arguments else f'":{n}"')
    [output] = used.outputs.values()
    return check_query(sql, inputs, list(output.fields))


def _linked(index: Index, output: Entity, links: dict[str, str], found: Findings) -> Entity:
    fields = dict(output.fields)
    for column, name in links.items():
        place = found.here.at("canonical", output.name)
        if field := found.attempt(place.key(column), output.field, column):
            canonical = link_canonical(index, name, field.type, place.at(column), found)
            description = field.description or (canonical and canonical.description)
            fields[column] = structs.replace(field, canonical=name, description=description)
    return structs.replace(output, fields=fields)


def _rules(spec: StepSpec, used: StepManifest, found: Findings) -> dict[str, list[ExpressionRule]]:
    here, known = found.here, [rule.name for rule in spec.quality]
    strays = [name for name in spec.applies_to if name not in known]
    for name in strays:
        help = suggest(name, known, "declare it under `quality`")
        found.add("unknown-name", f"there is no rule `{name}`", help, here.key("applies_to", name))
    rules: dict[str, list[ExpressionRule]] = {}
    audits: list[str] = []
    for i, rule in enumerate(spec.quality):
        place = here.at("quality", i)
        only = next(iter(used.outputs)) if len(used.outputs) == 1 else None
        output = spec.applies_to.get(rule.name, only)
        if rule.on_fail != "fail":
            message = "a step's output has no flags and no reject table"
            found.add("bad-rule", message, "write `on_fail: fail`", place.at("on_fail"))
        table = spec.outputs.get(output or "", "").rpartition(".")[2]
        audits.append(f"{table}_{rule.name}".lower())
        if rule.name in known[:i] or audits[-1] in audits[:-1]:
            message = f"two rules, or their audits, would be named like `{rule.name}`"
            found.add("duplicate-name", message, "rename one", place.at("name"))
        elif output in used.outputs:
            columns = {field.name: field.type for field in used.outputs[output].fields.values()}
            if resolved := expression_rule(rule, columns, place, found):
                rules.setdefault(output, []).append(resolved)
        elif output is not None:
            message, help = f"`{used.name}` has no output `{output}`", suggest(output, used.outputs)
            found.add("unknown-name", message, help, here.at("applies_to", rule.name))
        elif not strays:
            message = f"nothing says which output `{rule.name}` is about"
            found.add("missing-key", message, f"add `applies_to: {{{rule.name}: <output>}}`", place)
    return rules


def writer_of(index: Index, table: str) -> Step | None:
    writers = step.linked(index, "output", table)
    return writers[0] if len(writers) == 1 else None


@query
def find_entity(index: Index, name: str) -> Entity | None:
    """One that is declared, or a step's output."""
    if declared := entity(index, name):
        return declared
    writer = writer_of(index, name)
    outputs = writer.outputs.values() if writer else ()
    return next((output for output in outputs if output.name == name), None)


def required_entity(index: Index, name: str, place: Place, found: Findings) -> Entity | None:
    if not index.linked("output", name):
        entity.required(index, name, place, found)
    return find_entity(index, name)


def entity_names(index: Index) -> list[str]:
    outputs = (name for name in index.link_names("output") if find_entity(index, name))
    return sorted({*index.names("entity"), *outputs})


@resolver("step_file")
def step_file(index: Index, path: str, text: str, found: Findings) -> str:
    return text


@query
def step_files_digest(index: Index) -> str:
    texts = [(path, index.spec("step_file", path)) for path in index.names("step_file")]
    return blake2b(repr(texts).encode(), digest_size=8).hexdigest()
