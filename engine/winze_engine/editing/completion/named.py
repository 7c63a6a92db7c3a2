"""The names that may be typed at a cursor in YAML, which come from the model."""

import json
import re
from collections.abc import Iterable, Iterator

from winze_engine.diagnostics import Place
from winze_engine.editing.completion.choices import Choice, choices_of
from winze_engine.editing.completion.cursor import ITEM, Cursor
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.built_tables import built_table
from winze_engine.model.entities.catalog import canonical_field
from winze_engine.model.entities.entities import ARRIVAL_COLUMNS
from winze_engine.model.externals import libraries
from winze_engine.model.metrics.marts import mart
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.rows import row_of
from winze_engine.model.sources.sources import ABSENT, Source, source_named
from winze_engine.model.steps.steps import entity_names, find_entity
from winze_engine.model.testing.tests import Subject, columns_of
from winze_engine.model.values.paths import Path, spell_members
from winze_engine.model.values.time_formats import EPOCHS, EXCEL, ISO8601
from winze_engine.model.values.transforms import TRANSFORMS
from winze_engine.model.values.types import PLAIN_TYPES
from winze_selectors import Relation

# A cursor's, but without the steps into a list.
_Steps = tuple[str, ...]
_Maps = tuple[dict[str, str], ...]

_COLUMN_TYPES = (
    "text",
    "bigint",
    "double",
    "boolean",
    "date",
    "timestamp",
    "timestamptz",
    "json",
    "any",
)
_FORMATS = {
    "parse_date": (ISO8601, EXCEL),
    "parse_ts": (ISO8601, EXCEL, *EPOCHS),
    "parse_number": ("1,234.56", "1.234,56", "1 234,56", "1'234.56"),
}
# The kind of object that a key, or an item of its list, names.
_NAMED_BY_KEY = {
    **dict.fromkeys(("target", "to", "base", "entity", "entities"), "entity"),
    **dict.fromkeys(
        ("numerator", "denominator", "measures", "requires_metrics", "metrics", "metric"), "metric"
    ),
    **dict.fromkeys(("via", "relationship"), "relationship"),
    "canonical": "canonical_field",
    "template": "template",
    **dict.fromkeys(("marts", "of"), "mart"),
}


def _fields(index: Index, entity: str | None) -> list[Choice]:
    found = find_entity(index, entity or "")
    return [
        Choice(
            field.name, "field", field.name, f"{field.type}{', required' if field.required else ''}"
        )
        for field in (found.fields.values() if found else ())
    ]


def _paths(source: Source, each: dict[str, str]) -> Iterator[Choice]:
    """Its columns, the elements that a mapping's `each` names, and the members of their structs."""
    waiting = [(str(Path(name)), type) for name, type in (source.columns or {}).items()]
    row = row_of(each, source.columns, Place("", ""), Findings(Place("", "")))
    waiting += [(f"${name}", row.type_of(name)) for name in row.elements]
    for text, type in waiting:
        # Inside `{...}` a bracket needs quotes.
        yield Choice(text, "field", json.dumps(text) if "[" in text else text, str(type))
        waiting += [(text + spell_members((name,))[1:], held) for name, held in type.members]


def _each_of(index: Index, top: dict[str, str]) -> dict[str, str]:
    spec = index.spec("mapping", f"{top.get('target')}.{top.get('source')}")
    return spec.each if spec else {}


def _transforms() -> Iterator[Choice]:
    for name, transform in TRANSFORMS.items():
        if re.fullmatch("[a-z_]+", name):
            yield Choice(name, "transform", name, ", ".join(transform.parameters))


def named_keys(index: Index, cursor: Cursor) -> Iterable[Choice]:
    match cursor.kind, cursor.steps:
        case "mapping_version", ("key" | "fields" as section,):
            target = find_entity(index, cursor.maps[0].get("target", ""))
            fields = _fields(index, target.name if target else None)
            return [f for f in fields if target and (f.label in target.key) == (section == "key")]
        case "mapping_version", (*_, "transform", "-") if not cursor.wants_value:
            return [
                *(choice for choice in _transforms() if choice.detail),
                *choices_of("key", ["step"]),
            ]
        case "spec_version", ("relationships", "-", "via"):
            return _fields(index, cursor.maps[-2].get("from"))
        case "spec_version", ("entities", _, "erase_covers"):
            return choices_of("entity", index.names("entity"))
        case "tests_version", (_, _, "given") | (_, _, "given", "-"):
            return choices_of("source", _given_names(index))
        case "tests_version", (_, _, "given", *_, source, "-"):
            table = built_table(index, Relation.source(source).ref)
            return choices_of("field", table.columns if table else ())
        case "tests_version", (_, _, "expect"):
            return _subjects(index)
        case "tests_version", (_, _, "expect", key, "-"):
            return choices_of("field", columns_of(index, Subject.written_as(key)))
    return ()


def _given_names(index: Index) -> list[str]:
    read = (index.specs("mapping", name)[0].source for name in index.names("mapping"))
    rates = (name for name in index.link_names("rates") if not find_entity(index, name))
    return sorted({*index.names("source"), *read, *rates})


def _subjects(index: Index) -> Iterator[Choice]:
    yield from choices_of("entity", entity_names(index))
    for kind in ("mart", "rollup", "metric"):
        yield from choices_of(kind, (f"{kind}/{name}" for name in index.names(kind)))
    keeping = (name for name in index.names("entity") if index.specs("entity", name)[0].quarantine)
    yield from choices_of("entity", (f"rejects/{name}" for name in keeping))


def named_values(index: Index, cursor: Cursor) -> Iterable[Choice]:
    steps = tuple(step for step in cursor.steps if step != ITEM)
    match steps:
        case (*_, "type") | (*_, "types" | "accepts", _):
            return [*choices_of("type", PLAIN_TYPES), _decimal(12)]
    of_document = _VALUES_IN.get(cursor.kind or "")
    if of_document and (choices := of_document(index, cursor.maps, steps)) is not None:
        return choices
    match steps:
        case (*_, "step" | "use" as key):
            return choices_of("step", _manifests(index, as_macros=key == "step"))
        case (*_, key) if key in _NAMED_BY_KEY:
            return _objects(index, _NAMED_BY_KEY[key])
    return ()


def _decimal(precision: int) -> Choice:
    return Choice("decimal(p,s)", "type", f'"decimal({precision},2)"')


def _objects(index: Index, kind: str) -> Iterator[Choice]:
    return choices_of(kind, entity_names(index) if kind == "entity" else index.names(kind))


def _in_a_mapping(index: Index, maps: _Maps, steps: _Steps) -> Iterable[Choice] | None:
    top = maps[0]
    match steps:
        case ("source",):
            return _objects(index, "source")
        case (
            (_, _, "from" | "direct" | "expr" | "hash")
            | (_, _, "from", _)
            | ("unmapped" | "older_rows_lack" | "where",)
            | ("each", _)
        ):
            return _paths(source_named(index, top.get("source", "")), _each_of(index, top))
        case (_, _, "position_of"):
            return choices_of("value", _each_of(index, top))
        case ("per",) | (*_, "currency_in", "column") | (*_, "convert"):
            return _fields(index, top.get("target"))
        case (*_, "transform", name) if name in _FORMATS:
            return (Choice(text, "value", json.dumps(text)) for text in _FORMATS[name])
        case (*_, "transform"):
            return [
                Choice(c.label, c.kind, f"{{{c.label}: }}" if c.detail else c.label, c.detail)
                for c in _transforms()
            ]
        case (_, field, "recipe"):
            target = find_entity(index, top.get("target", ""))
            linked = target.fields[field].canonical if target and field in target.fields else None
            canonical = canonical_field(index, linked or "")
            return choices_of("recipe", canonical.recipes if canonical else ())
    return None


def _in_sources(index: Index, maps: _Maps, steps: _Steps) -> Iterable[Choice] | None:
    match steps:
        case (_, name, "loaded_at" | "row_id"):
            return _paths(source_named(index, name), {})
        case (_, name, "deleted_when"):
            return [*_paths(source_named(index, name), {}), *choices_of("value", [ABSENT])]
        case (_, _, "columns", _):
            return [*choices_of("type", _COLUMN_TYPES), _decimal(18)]
    return None


def _in_entities(index: Index, maps: _Maps, steps: _Steps) -> Iterable[Choice] | None:
    match steps:
        case ("entities", name, "fields", _, "determines"):
            return _fields(index, name)
        case ("entities", name, "key" | "partition_by") | (
            "entities",
            name,
            _,
            "field" | "tie_break" | "expr",
        ):
            ingestion = names.INGESTION_COLUMNS if "dedupe" in steps else ()
            return [*_fields(index, name), *choices_of("field", ingestion)]
        case ("entities", name, "erase"):
            erasing = find_entity(index, name)
            key = (f for f in _fields(index, name) if erasing and f.label in erasing.key)
            return [*key, *choices_of("field", ARRIVAL_COLUMNS)]
        case ("relationships", "via", _):
            return _fields(index, maps[-2].get("to"))
        case ("relationships", "from"):
            return _objects(index, "entity")
    return None


def _in_steps(index: Index, maps: _Maps, steps: _Steps) -> Iterable[Choice] | None:
    match steps:
        case (_, "inputs", _):
            sources = (str(Relation.source(name)) for name in index.names("source"))
            entities = (str(Relation.entity(name)) for name in entity_names(index))
            return [*choices_of("entity", entities), *choices_of("source", sources)]
        case (_, "canonical", _, _):
            return _objects(index, "canonical_field")
    return None


def _in_metrics(index: Index, maps: _Maps, steps: _Steps) -> Iterable[Choice] | None:
    match steps:
        case (*_, "grain"):
            return _objects(index, "entity")
        case (section, name, "derived", "expr"):
            written = index.spec("metric" if section == "metrics" else "template", name)
            inputs = written.derived.inputs if written and written.derived else ()
            return choices_of("metric", inputs)
        case (_, _, *_, "expr" | "dimension" | "over"):
            return _fields(index, maps[2].get("grain"))
        case (*_, "requires"):
            return _objects(index, "canonical_field")
    return None


def _in_a_catalog(index: Index, maps: _Maps, steps: _Steps) -> Iterable[Choice] | None:
    match steps:
        case ("fx_rates", "relation"):
            return _objects(index, "entity")
        case ("fx_rates", _):
            return _fields(index, maps[1].get("relation"))
    # Its templates have the keys of a metric.
    return _in_metrics(index, maps, steps)


def _in_marts(index: Index, maps: _Maps, steps: _Steps) -> Iterable[Choice] | None:
    match steps:
        case (*_, "grain"):
            return _objects(index, "entity")
        case ("rollups", _, "keep" | "partition_by"):
            whole = mart(index, maps[2].get("of", ""))
            return choices_of("field", whole.columns if whole else ())
        case (_, name, *_, "date" | "as_of" | "measure" | "by" | "partition_by"):
            if flattened := mart(index, name):
                return choices_of("field", flattened.columns)
            return _fields(index, maps[2].get("base"))
    return None


# Each gives None where it has nothing of its own to say.
_VALUES_IN = {
    "mapping_version": _in_a_mapping,
    "sources_version": _in_sources,
    "spec_version": _in_entities,
    "steps_version": _in_steps,
    "metrics_version": _in_metrics,
    "catalog_version": _in_a_catalog,
    "marts_version": _in_marts,
}


def _manifests(index: Index, as_macros: bool) -> list[str]:
    holders = [index, *filter(None, libraries(index).values())]
    kinds = {
        name: h.specs("manifest", name)[0].kind for h in holders for name in h.names("manifest")
    }
    return sorted(name for name, kind in kinds.items() if (kind == "sql_macro") == as_macros)
