"""A mapping: how one source spells one entity."""

from contextlib import suppress

from msgspec import Struct, structs

from winze_engine.diagnostics import Invalid, Place, suggest
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.entities.entities import Entity, entity
from winze_engine.model.entities.rules import FieldRule, field_rules_of
from winze_engine.model.resolving import Findings, read_hours, resolver
from winze_engine.model.sources.amounts import Amount, read_amount
from winze_engine.model.sources.fields import FieldValue, field_value
from winze_engine.model.sources.formulas import Formula, read_condition
from winze_engine.model.sources.rates import RateTable, rate_table
from winze_engine.model.sources.rows import Row, UnknownElement, row_of
from winze_engine.model.sources.sections import check_sections
from winze_engine.model.sources.sources import Source, source_named
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.types import VARIANT
from winze_engine.syntax.declarations import RATE_TABLE
from winze_engine.syntax.specs.mappings import (
    FieldMappingSpec,
    FreshnessSpec,
    InEnumSpec,
    MappingDocument,
)


class Freshness(Struct, frozen=True):
    warn_hours: int
    error_hours: int

    def __str__(self) -> str:
        return f"warn after {self.warn_hours}h, error after {self.error_hours}h"


class Mapping(Struct, frozen=True):
    name: str
    source: Source
    entity: str
    # Only the fields that are free of mistakes.
    fields: dict[str, FieldValue]
    rules: dict[str, tuple[FieldRule, ...]]
    unmapped: tuple[Path, ...]
    freshness: Freshness | None
    # No field was left out for a mistake, here or in what it refers to.
    is_whole: bool
    # The columns that are NULL in an archived row that never had them.
    older_rows_lack: tuple[str, ...] = ()
    where: Formula | None = None
    # The elements that it makes rows of, each within the one before.
    each: tuple[Path, ...] = ()
    # The fields that identify the source's row which those are in.
    per: tuple[str, ...] = ()
    # The fields that have `currency_in`, and the table of rates if any of them is converted.
    amounts: dict[str, Amount] = {}
    rates: RateTable | None = None

    @property
    def selecting_paths(self) -> list[Path]:
        """Those that say which rows there are."""
        return [*self.each, *(self.where.inputs.values() if self.where else ())]

    @property
    def paths(self) -> list[Path]:
        of_fields = (path for value in self.fields.values() for path in value.paths)
        return [*of_fields, *self.selecting_paths]

    def reads_an_element(self, field: str) -> bool:
        return field in self.fields and any(path.element for path in self.fields[field].paths)


@resolver("mapping")
def mapping(index: Index, name: str, spec: MappingDocument, found: Findings) -> Mapping:
    here = found.here
    found.attempt(here.at("source"), names.check_source_name, spec.source)
    origin = source_named(index, spec.source)
    _check_case(index, origin, found)
    fields: dict[str, FieldValue] = {}
    rules: dict[str, tuple[FieldRule, ...]] = {}
    amounts: dict[str, Amount] = {}
    rates = None
    row = row_of(spec.each, origin.columns, here.at("each"), found)
    where = None
    with suppress(UnknownElement):
        where = found.attempt(here.at("where"), _where, spec.where, row)
    target = entity(index, spec.target)
    if writers := index.linked("output", spec.target):
        message = f"`{spec.target}` is written by the step `{writers[0][1]}`"
        help = "map the source to an entity of its own, and give that to the step"
        found.add("two-writers", message, help, here.at("target"))
    else:
        entity.required(index, spec.target, here.at("target"), found)
    if target and target.fields:
        check_sections(spec, target, found)
        for _, field in sorted(target.fields.items()):
            section = "key" if field.name in spec.key else "fields"
            written = spec.key.get(field.name) or spec.fields.get(field.name)
            if written is None or field.type is None:
                continue
            place, before = here.at(section, field.name), len(found.problems)
            try:
                value = field_value(index, written, field, row, place, found)
            except UnknownElement:
                value = None
            if isinstance(written, FieldMappingSpec) and written.quality:
                quality = place.at("quality")
                rules[field.name] = field_rules_of(written.quality, field.type, quality, found)
                _check_rules(written, value, quality, found)
            amount = found.attempt(place, read_amount, spec, field, target) if value else None
            if amount and amount.conversions:
                rates = _rates(index, place.key("transform"), found)
            if value and len(found.problems) == before:
                fields[field.name] = value
                if amount:
                    amounts[field.name] = amount
    unmapped = {
        found.attempt(here.at("unmapped", i), parse_path, text)
        for i, text in enumerate(spec.unmapped)
    }
    is_whole = fields.keys() == spec.key.keys() | spec.fields.keys()
    is_whole &= all(row.elements.values()) and (spec.where is None or where is not None)
    resolved = Mapping(
        name,
        origin,
        spec.target,
        fields,
        rules,
        tuple(sorted(filter(None, unmapped), key=str)),
        _freshness(spec.freshness, origin, found) if spec.freshness else None,
        is_whole,
        where=where,
        each=tuple(filter(None, row.elements.values())),
        per=tuple(sorted(set(spec.per))),
        amounts=amounts,
        rates=rates,
    )
    if target and target.fields:
        _check_parent(spec, resolved, target, found)
    if not (is_whole and spec.older_rows_lack):
        return resolved
    return structs.replace(resolved, older_rows_lack=_older_rows_lack(spec, resolved, found))


def _rates(index: Index, place: Place, found: Findings) -> RateTable | None:
    kind, name = RATE_TABLE
    if not index.specs(kind, name):
        help = "add `fx_rates: {relation, from, to, rate, valid_from, valid_to}` to the catalog"
        found.missing(kind, name, place, help=help)
    return rate_table(index, name)


def _where(text: str | None, row: Row) -> Formula | None:
    condition = None if text is None else read_condition(text, row)
    if condition and not condition.inputs:
        raise Invalid("bad-value", "this says the same of every row", "use a path, or remove it")
    return condition


def _check_parent(spec: MappingDocument, reader: Mapping, target: Entity, found: Findings) -> None:
    """What tells a parent's versions apart, and orders them, is the same for all its elements."""
    here = found.here

    def place_of(field: str) -> Place:
        return here.key("key" if field in spec.key else "fields", field)

    if spec.per and not spec.each:
        message = "`per` names the parent of a list's elements, and there is no `each`"
        found.add("misplaced-key", message, "remove it, or add `each`", here.key("per"))
        return
    if spec.each and not spec.per and target.picks_latest:
        message = (
            f"`{target.name}` keeps the latest version of a row, and nothing says whose elements "
            "these are, so one that is removed would stay"
        )
        help = "add `per: [...]`, with the fields that identify the row which holds the list"
        found.add("missing-key", message, help, here.key("each"))
    mapped = spec.key.keys() | spec.fields.keys()
    for i, name in enumerate(spec.per):
        if name not in mapped:
            message = f"this mapping has no field `{name}`"
            found.add("unknown-field", message, suggest(name, mapped), here.at("per", i))
        elif reader.reads_an_element(name):
            message = f"`{name}` is read from an element, so it cannot identify the parent"
            found.add("bad-list", message, "name fields that are read from `$`", here.at("per", i))
        elif name in target.fields and target.fields[name].type == VARIANT:
            message = f"`{name}` is a variant, and engines compare JSON differently"
            found.add("type-mismatch", message, "declare it as string", here.at("per", i))
    for name in filter(reader.reads_an_element, target.dedupe):
        message = f"`{name}` is read from an element, and `dedupe` orders a parent's versions by it"
        help = "read it from `$`, or have `dedupe` name a field that is"
        found.add("bad-list", message, help, place_of(name))
    for name in filter(reader.reads_an_element, target.erased_by):
        message = f"`erase` names `{name}`, and would take the other elements of its parent too"
        help = "have `erase` name the fields in `per`"
        found.add("bad-list", message, help, place_of(name))


def _older_rows_lack(spec: MappingDocument, reader: Mapping, found: Findings) -> tuple[str, ...]:
    origin, fields = reader.source, reader.fields
    paths = (*reader.paths, *origin.ingestion.paths, *origin.deletion_paths)
    read = {path.column for path in paths}
    of_key = {
        path.column
        for name in (*spec.key, *spec.per)
        if name in fields
        for path in fields[name].paths
    }
    columns = {
        found.attempt(found.here.at("older_rows_lack", i), _lacked_column, text, read, of_key)
        for i, text in enumerate(spec.older_rows_lack)
    }
    return tuple(sorted(filter(None, columns)))


def _lacked_column(text: str, read: set[str], of_key: set[str]) -> str:
    path = parse_path(text)
    if path.steps:
        message = f"`{path}` is no whole column, and a member that is missing is always NULL"
        raise Invalid("bad-path", message, f"write `{Path(path.column)}`, or take it out")
    if path.column in of_key:
        message = f"the key is read from `{path}`, so older rows would have no key"
        help = f'say where they have it, as in `from: ["{path}", "$.old_name"]`'
        raise Invalid("bad-key", message, help)
    if path.column not in read:
        help = suggest(str(path), (str(Path(column)) for column in read - of_key), "take it out")
        raise Invalid("unknown-column", f"this mapping does not read `{path}`", help)
    return path.column


def _check_case(index: Index, origin: Source, found: Findings) -> None:
    """Or it would be taken for a table in the bronze schema."""
    if not origin.is_declared and (twins := index.linked("source", origin.name.casefold())):
        message, help = f"there is no source `{origin.name}`", f"did you mean `{twins[0][1]}`?"
        found.add("unknown-name", message, help, found.here.at("source"))


def _check_rules(
    spec: FieldMappingSpec,
    value: FieldValue | None,
    place: Place,
    found: Findings,
) -> None:
    has_enum = value and value.enum_values is not None
    for i, rule in enumerate(spec.quality):
        if isinstance(rule, InEnumSpec) and value and not has_enum:
            message = "`in_enum` admits what the chain's `enum_map` gives, and it ends in none"
            found.add("bad-rule", message, "add an `enum_map`, or use `in_set`", place.at(i))


def _freshness(spec: FreshnessSpec, origin: Source, found: Findings) -> Freshness | None:
    place = found.here.at("freshness")
    if origin.ingestion.loaded_at is None:
        message = f"nothing says when a row of `{origin.name}` arrived"
        found.add("missing-key", message, "give the source a `loader` or `loaded_at`", place)
    warn = found.attempt(place.at("warn_after"), read_hours, spec.warn_after)
    error = found.attempt(place.at("error_after"), read_hours, spec.error_after)
    if warn and error and warn > error:
        message = "the warning would come after the error"
        found.add("bad-value", message, "swap the two", place.at("warn_after"))
    return Freshness(warn, error) if warn and error else None
