"""Snowflake's functions of VARIANT, as its documentation has them, over JSON text in DuckDB."""

import json
import re

import msgspec


def _number(text):
    if "e" in text.lower() or len(text) > 39:
        return msgspec.Raw(f"{float(text):.15e}".encode())
    return msgspec.Raw(text.rstrip("0").rstrip(".").encode())


def _unique(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("duplicate object attribute")
    return dict(sorted(pairs, key=lambda pair: pair[0]))


def load(text):
    return json.loads(text, parse_float=_number, object_pairs_hook=_unique)


def dump(value):
    return msgspec.json.encode(value).decode()


def _only(kind, text):
    return value if text is not None and isinstance(value := load(text), kind) else None


def try_parse_json(text):
    """It is lax, though not in every way that Snowflake is."""
    for attempt in (text, re.sub(r",\s*([\]}])", r"\1", text).replace("'", '"')):
        try:
            return dump(load(attempt))
        except ValueError:
            pass
    return None


def member(text, name):
    members = _only(dict, text) or {}
    return dump(members[name]) if name in members else None


def element(text, index):
    elements = _only(list, text) or []
    return dump(elements[index]) if index < len(elements) else None


def object_insert(text, name, value, may_update):
    if text is None or name is None or value is None:
        return text
    if name in load(text) and not may_update:
        raise ValueError(f"Duplicate field key '{name}'")
    return dump(load(text) | {name: load(value)})


def array_position(wanted, text):
    elements = load(text)
    return elements.index(load(wanted)) if load(wanted) in elements else None


def _array(texts):
    return [load(text or "null") for text in texts]


# By name: the function, the types of its arguments, and that of its result.
FUNCTIONS = {
    "try_parse_json": (try_parse_json, ["TEXT"], "JSON"),
    "to_json": (lambda text: dump(load(text)), ["JSON"], "TEXT"),
    "as_varchar": (lambda text: _only(str, text), ["JSON"], "TEXT"),
    "as_array": (lambda text: text if text.lstrip()[0] == "[" else None, ["JSON"], "JSON"),
    "as_object": (lambda text: text if text.lstrip()[0] == "{" else None, ["JSON"], "JSON"),
    "member": (member, ["JSON", "TEXT"], "JSON"),
    "element": (element, ["JSON", "BIGINT"], "JSON"),
    "elements": (lambda text: list(map(dump, load(text))), ["JSON"], "JSON[]"),
    "array": (lambda texts: dump(_array(texts)), ["JSON[]"], "JSON"),
    "array_size": (lambda text: len(load(text)), ["JSON"], "BIGINT"),
    "array_sort": (lambda text: dump(sorted(load(text))), ["JSON"], "JSON"),
    "array_compact": (lambda text: dump([e for e in load(text) if e is not None]), ["JSON"], "JSON"),
    "array_position": (array_position, ["JSON", "JSON"], "BIGINT"),
    "array_to_string": (lambda text, by: by.join(e or "" for e in load(text)), ["JSON", "TEXT"], "TEXT"),
    "object_keys": (lambda text: dump(list(load(text))), ["JSON"], "JSON"),
    "object_pick": (lambda text, names: dump({k: v for k, v in load(text).items() if k in load(names)}), ["JSON", "JSON"], "JSON"),
    "arrays_to_object": (lambda names, values: dump(dict(zip(load(names), load(values), strict=True))), ["JSON", "JSON"], "JSON"),
    "inserted": (object_insert, ["JSON", "TEXT", "JSON", "BOOLEAN"], "JSON"),
}  # fmt: skip
