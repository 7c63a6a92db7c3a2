"""What may be typed at a cursor in YAML: the keys and words of the language, and names."""

from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import inspect

from winze_engine.editing.completion.choices import Choice, choices_of
from winze_engine.editing.completion.cursor import ITEM, Cursor
from winze_engine.editing.completion.named import named_keys, named_values
from winze_engine.incremental.index import Index
from winze_engine.syntax.declarations import DOCUMENT_KINDS
from winze_engine.syntax.specs.settings import Settings


def yaml_choices(index: Index, cursor: Cursor, is_settings: bool) -> list[Choice]:
    if cursor.kind is None and not is_settings:
        # A document that has other keys, and none of these, is another tool's.
        is_new = cursor.wants_key and not cursor.steps and cursor.maps[-1].keys() <= {cursor.prefix}
        return [Choice(key, "key", f"{key}: 1") for key in DOCUMENT_KINDS if is_new]
    types = _types_at(DOCUMENT_KINDS[cursor.kind].spec if cursor.kind else Settings, cursor)
    choices: list[Choice] = []
    if cursor.wants_key:
        present = cursor.maps[-1].keys() - {cursor.prefix}
        keys = [*_keys(types), *named_keys(index, cursor)]
        choices += (
            Choice(c.label, c.kind, c.text + ": ", c.detail) for c in keys if c.label not in present
        )
    if cursor.wants_value:
        choices += choices_of("value", _literals(types))
        choices += named_values(index, cursor) if cursor.kind else ()
    return choices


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
    return choices_of("key", dict.fromkeys(keys))


def _literals(types: list[inspect.Type]) -> Iterable[str]:
    words = [str(value) for t in types if isinstance(t, inspect.LiteralType) for value in t.values]
    if any(isinstance(t, inspect.BoolType) for t in types):
        words += ["true", "false"]
    return dict.fromkeys(words)
