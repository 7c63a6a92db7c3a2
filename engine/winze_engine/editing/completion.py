"""What may be typed at a cursor."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct, inspect

from winze_engine.diagnostics import Invalid, Place
from winze_engine.editing.cursor import ITEM, Cursor
from winze_engine.editing.texts import lineage_name
from winze_engine.incremental.index import Index
from winze_engine.model import names
from winze_engine.model.built_tables import built_table
from winze_engine.model.entities.catalog import canonical_field
from winze_engine.model.entities.entities import ARRIVAL_COLUMNS
from winze_engine.model.externals import libraries, owner_of
from winze_engine.model.metrics.marts import mart
from winze_engine.model.resolving import Findings
from winze_engine.model.sources.rows import row_of
from winze_engine.model.sources.sources import ABSENT, Source, source_named
from winze_engine.model.steps.steps import entity_names, find_entity
from winze_engine.model.tables import known_table, schemas, table_names
from winze_engine.model.testing.tests import Subject, columns_of
from winze_engine.model.values.paths import Path, spell_members
from winze_engine.model.values.time_formats import EPOCHS, EXCEL, ISO8601
from winze_engine.model.values.transforms import TRANSFORMS
from winze_engine.model.values.types import PLAIN_TYPES
from winze_engine.syntax.declarations import DOCUMENT_KINDS
from winze_engine.syntax.lineage.parser import tokens_of
from winze_engine.syntax.specs.settings import Settings
from winze_selectors import Ref, Relation


class Choice(Struct, frozen=True):
    label: str
    # `key`, `keyword`, `value`, `type`, `transform`, `field`, or a kind of object.
    kind: str
    text: str
    detail: str = ""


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


def yaml_choices(index: Index, cursor: Cursor, is_settings: bool) -> list[Choice]:
    if cursor.kind is None and not is_settings:
        # A document that has other keys, and none of these, is another tool's.
        is_new = cursor.wants_key and not cursor.steps and cursor.maps[-1].keys() <= {cursor.prefix}
        return [Choice(key, "key", f"{key}: 1") for key in DOCUMENT_KINDS if is_new]
    types = _types_at(DOCUMENT_KINDS[cursor.kind].spec if cursor.kind else Settings, cursor)
    choices: list[Choice] = []
    if cursor.wants_key:
        present = cursor.maps[-1].keys() - {cursor.prefix}
        keys = [*_keys(types), *_named_keys(index, cursor)]
        choices += (
            Choice(c.label, c.kind, c.text + ": ", c.detail) for c in keys if c.label not in present
        )
    if cursor.wants_value:
        choices += _of("value", _literals(types))
        choices += _named_values(index, cursor) if cursor.kind else ()
    return choices


def _of(kind: str, labels: Iterable[str]) -> Iterator[Choice]:
    return (Choice(label, kind, label) for label in labels)


@cache
def _type_of(spec: type) -> inspect.Type:
    return inspect.type_info(spec)


def _flat(info: inspect.Type) -> list[inspect.Type]:
    return list(info.types) if isinstance(info, inspect.UnionType) else [info]


def _types_at(spec: type, cursor: Cursor) -> list[inspect.Type]:
    types = [_type_of(spec)]
    for step in cursor.steps:
        inner: list[inspect.Type] = []
        for info in types:
            if isinstance(info, inspect.VarTupleType) and step == ITEM:
                inner += _flat(info.item_type)
            elif isinstance(info, inspect.DictType) and step != ITEM:
                inner += _flat(info.value_type)
            elif isinstance(info, inspect.StructType):
                inner += (t for f in info.fields if f.encode_name == step for t in _flat(f.type))
                if info.tag_field == step:
                    inner.append(inspect.LiteralType((str(info.tag),)))
        types = inner
    rule = cursor.maps[-1].get("rule") if cursor.maps else None
    return [
        t for t in types if isinstance(t, inspect.StructType) and rule and t.tag == rule
    ] or types


def _keys(types: list[inspect.Type]) -> Iterator[Choice]:
    structs = [info for info in types if isinstance(info, inspect.StructType)]
    keys = [info.tag_field for info in structs if info.tag_field]
    keys += [field.encode_name for info in structs for field in info.fields]
    return _of("key", dict.fromkeys(keys))


def _literals(types: list[inspect.Type]) -> Iterable[str]:
    words = [str(value) for t in types if isinstance(t, inspect.LiteralType) for value in t.values]
    if any(isinstance(t, inspect.BoolType) for t in types):
        words += ["true", "false"]
    return dict.fromkeys(words)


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


def _named_keys(index: Index, cursor: Cursor) -> Iterable[Choice]:
    match cursor.kind, cursor.steps:
        case "mapping_version", ("key" | "fields" as section,):
            target = find_entity(index, cursor.maps[0].get("target", ""))
            fields = _fields(index, target.name if target else None)
            return [f for f in fields if target and (f.label in target.key) == (section == "key")]
        case "mapping_version", (*_, "transform", "-") if cursor.wants_value is False:
            return [*(choice for choice in _transforms() if choice.detail), *_of("key", ["step"])]
        case "spec_version", ("relationships", "-", "via"):
            return _fields(index, cursor.maps[-2].get("from"))
        case "tests_version", (_, _, "given") | (_, _, "given", "-"):
            return _of("source", _given_names(index))
        case "tests_version", (_, _, "given", *_, source, "-"):
            table = built_table(index, Relation.source(source).ref)
            return _of("field", table.columns if table else ())
        case "tests_version", (_, _, "expect"):
            return _subjects(index)
        case "tests_version", (_, _, "expect", key, "-"):
            return _of("field", columns_of(index, Subject.written_as(key)))
    return ()


def _given_names(index: Index) -> list[str]:
    read = (index.specs("mapping", name)[0].source for name in index.names("mapping"))
    rates = (name for name in index.link_names("rates") if not find_entity(index, name))
    return sorted({*index.names("source"), *read, *rates})


def _subjects(index: Index) -> Iterator[Choice]:
    yield from _of("entity", entity_names(index))
    for kind in ("mart", "rollup", "metric"):
        yield from _of(kind, (f"{kind}/{name}" for name in index.names(kind)))
    keeping = (name for name in index.names("entity") if index.specs("entity", name)[0].quarantine)
    yield from _of("entity", (f"rejects/{name}" for name in keeping))


def _named_values(index: Index, cursor: Cursor) -> Iterable[Choice]:
    steps = tuple(step for step in cursor.steps if step != ITEM)
    top = cursor.maps[0]
    match cursor.kind, steps:
        case _, (*_, "type") | (*_, "types" | "accepts", _):
            return [*_of("type", PLAIN_TYPES), Choice("decimal(p,s)", "type", '"decimal(12,2)"')]
        case "mapping_version", ("source",):
            return _of("source", index.names("source"))
        case "mapping_version", (_, _, "from" | "direct" | "expr" | "hash") | (_, _, "from", _) | (
            "unmapped" | "older_rows_lack" | "where",
        ) | ("each", _):  # fmt: skip
            return _paths(source_named(index, top.get("source", "")), _each_of(index, top))
        case "mapping_version", (_, _, "position_of"):
            return _of("value", _each_of(index, top))
        case "mapping_version", ("per",) | (*_, "currency_in", "column") | (*_, "convert"):
            return _fields(index, top.get("target"))
        case "spec_version", ("entities", name, "fields", _, "determines"):
            return _fields(index, name)
        case "catalog_version", ("fx_rates", "relation"):
            return _of("entity", entity_names(index))
        case "catalog_version", ("fx_rates", _):
            return _fields(index, cursor.maps[1].get("relation"))
        case "mapping_version", (
            *_,
            "transform",
            "parse_ts" | "parse_date" | "parse_number" as name,
        ):
            return (Choice(text, "value", json.dumps(text)) for text in _FORMATS[name])
        case "sources_version", (_, name, "loaded_at" | "row_id"):
            return _paths(source_named(index, name), {})
        case "sources_version", (_, name, "deleted_when"):
            return [*_paths(source_named(index, name), {}), *_of("value", [ABSENT])]
        case "sources_version", (_, _, "columns", _):
            return [*_of("type", _COLUMN_TYPES), Choice("decimal(p,s)", "type", '"decimal(18,2)"')]
        case "mapping_version", (*_, "transform"):
            return [
                Choice(c.label, c.kind, f"{{{c.label}: }}" if c.detail else c.label, c.detail)
                for c in _transforms()
            ]
        case "mapping_version", (_, field, "recipe"):
            target = find_entity(index, top.get("target", ""))
            linked = target.fields[field].canonical if target and field in target.fields else None
            canonical = canonical_field(index, linked or "")
            return _of("recipe", canonical.recipes if canonical else ())
        case _, (*_, "step" | "use" as key):
            return _of("step", _manifests(index, as_macros=key == "step"))
        case "steps_version", (_, "inputs", _):
            sources = (str(Relation.source(name)) for name in index.names("source"))
            entities = (str(Relation.entity(name)) for name in entity_names(index))
            return [*_of("entity", entities), *_of("source", sources)]
        case "steps_version", (_, "canonical", _, _):
            return _of("canonical_field", index.names("canonical_field"))
        case "spec_version", ("entities", name, "key" | "partition_by") | (
            "entities", name, _, "field" | "tie_break" | "expr"
        ):  # fmt: skip
            ingestion = names.INGESTION_COLUMNS if "dedupe" in steps else ()
            return [*_fields(index, name), *_of("field", ingestion)]
        case "spec_version", ("entities", name, "erase"):
            erasing = find_entity(index, name)
            key = (f for f in _fields(index, name) if erasing and f.label in erasing.key)
            return [*key, *_of("field", ARRIVAL_COLUMNS)]
        case "spec_version", ("relationships", "via", _):
            return _fields(index, cursor.maps[-2].get("to"))
        case "spec_version", ("relationships", "from"):
            return _of("entity", entity_names(index))
        case "metrics_version" | "marts_version" | "catalog_version", (*_, "grain"):
            return _of("entity", entity_names(index))
        case "metrics_version" | "catalog_version", (section, name, "derived", "expr"):
            written = index.spec("metric" if section == "metrics" else "template", name)
            return _of("metric", written.derived.inputs if written and written.derived else ())
        case "marts_version", ("rollups", _, "keep" | "partition_by"):
            whole = mart(index, cursor.maps[2].get("of", ""))
            return _of("field", whole.columns if whole else ())
        case "metrics_version" | "catalog_version", (_, _, *_, "expr" | "dimension" | "over"):
            return _fields(index, cursor.maps[2].get("grain"))
        case "metrics_version" | "catalog_version", (*_, "requires"):
            return _of("canonical_field", index.names("canonical_field"))
        case "marts_version", (_, name, *_, "date" | "as_of" | "measure" | "by" | "partition_by"):
            flattened = mart(index, name)
            return (
                _of("field", flattened.columns)
                if flattened
                else _fields(index, cursor.maps[2].get("base"))
            )
        case _, (*_, key) if key in _NAMED_BY_KEY:
            kind = _NAMED_BY_KEY[key]
            return _of(kind, entity_names(index) if kind == "entity" else index.names(kind))
    return ()


def _manifests(index: Index, as_macros: bool) -> list[str]:
    holders = [index, *filter(None, libraries(index).values())]
    kinds = {
        name: h.specs("manifest", name)[0].kind for h in holders for name in h.names("manifest")
    }
    return sorted(name for name, kind in kinds.items() if (kind == "sql_macro") == as_macros)


_NEXT_KEYWORDS = {
    None: ("target", "library", "model"),
    "library": ("target",),
    "model": ("target",),
    "target": ("schema",),
    "schema": ("table",),
    "table": ("column", "as"),
    "column": ("as",),
}
_STATEMENTS = {
    None: ("target", "mapping"),
    "target": ("schema",),
    "schema": ("table",),
    "table": ("column",),
    "mapping": ("target", "source", "expression", "filter", "notes", "property"),
}


def lineage_choices(index: Index, before: str) -> list[Choice]:
    """`before` is the file up to the start of the word being typed."""
    blocks: list[str] = []
    statement: list[str] = []
    for token in tokens_of(before):
        if token == "{":
            blocks.append(statement[-2] if len(statement) > 1 else "")
        elif token == "}":
            blocks = blocks[:-1]
        statement = [] if token in "{}\n" else [*statement, token]
    block = blocks[-1] if blocks else None
    if not statement:
        return list(_of("keyword", _STATEMENTS.get(block, ())))
    if block == "table" and len(statement) == 2:
        return list(_of("type", PLAIN_TYPES))
    if block != "mapping" or statement[0] not in ("target", "source"):
        return []
    words = [word.strip('"') for word in statement[1:]]
    parts = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 == 0:
        keywords = _NEXT_KEYWORDS.get(words[-2] if words else None, ())
        for_sources = ("library", "model", "as")
        return list(
            _of(
                "keyword", (k for k in keywords if statement[0] == "source" or k not in for_sources)
            )
        )
    return [Choice(name, words[-1], lineage_name(name)) for name in _parts(index, words[-1], parts)]


def _parts(index: Index, wanted: str, parts: dict[str, str]) -> Iterable[str]:
    if wanted in ("library", "model"):
        return libraries(index) if wanted == "library" else index.link_names("sibling")
    target, schema, table = (parts.get(key, "") for key in ("target", "schema", "table"))
    try:
        owner = owner_of(index, Ref("", "", "", None, parts.get("library"), parts.get("model")))
    except Invalid:
        owner = None
    if owner is None:
        return ()
    if wanted in ("target", "schema"):
        return dict.fromkeys(
            t if wanted == "target" else s
            for t, s in schemas(owner)
            if wanted == "target" or t == target
        )
    if wanted == "table":
        return table_names(owner, target, schema)
    found = known_table(owner, Ref(target, schema, table)) if wanted == "column" else None
    return found.columns if found else ()
