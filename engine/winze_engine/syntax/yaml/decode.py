"""Turns a YAML tree into spec structs, going on past every mistake.

msgspec's own conversion stops at the first one. This follows the same type information, so the
JSON Schema made from the structs describes just what is accepted. A value that cannot be read is
left blank and marked as damaged, and nothing more is reported about it.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from msgspec import inspect

from winze_engine.cancelling import checkpoint
from winze_engine.diagnostics import Place, Problem, Steps, listed, nearest, suggest
from winze_engine.syntax.specs.entities import FieldSpec
from winze_engine.syntax.yaml.tree import Null

NOT_BUILT_KEYS = {"repair", "seeds"}
NOT_BUILT_VALUES = {"locked", "nondeterministic", "repair"}

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,18}")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{0,4}[1-9])?")
# More than this in one map is one mistake, such as data pasted into a spec.
_MOST_UNKNOWN_KEYS = 20
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 1024, 200

T = TypeVar("T")


class Report:
    """The mistakes found in one file."""

    def __init__(self, path: str) -> None:
        self.file = Place("file", path)
        self.problems: list[Problem] = []
        self.damaged: set[Steps] = set()

    def add(self, code: str, message: str, help: str, at: Steps, on_key: bool = False) -> None:
        place = self.file.key(*at) if on_key else self.file.at(*at)
        self.problems.append(Problem(code, message, help, place))

    def damage(self, code: str, message: str, help: str, at: Steps) -> None:
        if at not in self.damaged:
            self.add(code, message, help, at)
            self.damaged.add(at)

    def unsupported(self, name: str, at: Steps, on_key: bool = False) -> None:
        help = "remove it: winze would otherwise build something that this does not mean"
        self.add("unsupported", f"`{name}` is not supported", help, at, on_key)


Decoder = Callable[[Any, Steps, Report], Any]


def decode(spec: type[T], value: Any, at: Steps, report: Report) -> T:
    return cast(T, _decoder_of(cast(type, spec))(value, at, report))


@cache
def _decoder_of(spec: type) -> Decoder:
    return _decoder(inspect.type_info(spec))


def _decoder(info: inspect.Type) -> Decoder:
    match info:
        case inspect.Metadata(extra={"bare_null": code}):
            return _constant(code)
        case inspect.Metadata(extra={"is_data": True}):
            return _data
        case inspect.Metadata():
            return _decoder(info.type)
        case inspect.AnyType():
            return _anything
        case inspect.StrType():
            return _text
        case inspect.IntType():
            return _whole_number(info)
        case inspect.BoolType():
            return _boolean
        case inspect.LiteralType():
            return _choice(info)
        case inspect.VarTupleType():
            return _remembering(_sequence(_decoder(info.item_type)))
        case inspect.DictType():
            return _map(info.value_type)
        case inspect.StructType() if info.cls is FieldSpec:
            return _remembering(_struct(info))
        case inspect.StructType():
            return _tagged([info]) if info.tag_field else _struct(info)
        case inspect.UnionType():
            return _union([t for t in info.types if not isinstance(t, inspect.NoneType)])
    raise TypeError(f"a spec cannot hold {info}")


def _remembering(decoder: Decoder) -> Decoder:
    """One value for what is written alike: a large model has `{type: string}` 50,000 times."""
    known: dict[str, Any] = {}

    def read(value: Any, at: Steps, report: Report) -> Any:
        written = repr(value)
        if (decoded := known.get(written)) is None:
            decoded = decoder(value, at, report)
            # One with a mistake must be read again, to be reported at its own place.
            if len(written) <= _LONGEST_REMEMBERED and not (report.problems or report.damaged):
                if len(known) >= _MOST_REMEMBERED:
                    known.clear()
                known[written] = decoded
        return decoded

    return read


def _wrong_shape(expected: str, example: str, value: Any, at: Steps, report: Report) -> None:
    if isinstance(value, str):
        found = f"`{value[:60]}`" if value else "nothing"
    else:
        found = "a list" if isinstance(value, list) else "a map"
    report.damage("wrong-shape", f"expected {expected}, found {found}", example, at)


def _text(value: Any, at: Steps, report: Report) -> str:
    if type(value) is str:
        return value
    if type(value) is Null and value:
        return str(value)
    help = "write a value; text that starts with `[`, `{` or `#` needs quotes"
    _wrong_shape("text", help, value, at, report)
    return ""


def _constant(code: str) -> Decoder:
    def read(value: Any, at: Steps, report: Report) -> str:
        if type(value) is Null and value:
            help = f'write `"{value}"` for the text. NULL has `is_null`, `not_null` and `nullif`'
            report.damage(code, f"an unquoted `{value}` could mean NULL or text", help, at)
        return _text(value, at, report)

    return read


def _anything(value: Any, at: Steps, report: Report) -> Any:
    """No place says what it means, so only what is plainly a boolean or a number is not text."""
    if isinstance(value, dict):
        return {key: _anything(value[key], (*at, key), report) for key in sorted(value)}
    if isinstance(value, list):
        return [_anything(item, (*at, i), report) for i, item in enumerate(value)]
    if type(value) is Null:
        return None
    if value.lower() in ("true", "false"):
        return _BOOLEANS[value.lower()]
    if _PLAIN_NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    return value


def _data(value: Any, at: Steps, report: Report) -> Any:
    if isinstance(value, dict):
        return {key: _data(value[key], (*at, key), report) for key in sorted(value)}
    if isinstance(value, list):
        return [_data(item, (*at, i), report) for i, item in enumerate(value)]
    if value == Null(""):
        help = "write `null` or `[]`; inside braces a comma ends a value, so quote one like `12,50`"
        report.damage("wrong-shape", "this has no value", help, at)
    return None if type(value) is Null else value


def _whole_number(info: inspect.IntType) -> Decoder:
    def read(value: Any, at: Steps, report: Report) -> int:
        if not (isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value)):
            _wrong_shape("a whole number", "write digits only, such as `3`", value, at, report)
        elif info.ge is not None and int(value) < info.ge:
            report.damage("bad-value", f"{value} is too small", f"use {info.ge} or more", at)
        elif info.le is not None and int(value) > info.le:
            report.damage("bad-value", f"{value} is too large", f"use {info.le} or less", at)
        else:
            return int(value)
        return info.ge or 0

    return read


def _boolean(value: Any, at: Steps, report: Report) -> bool:
    if isinstance(value, str) and value.lower() in _BOOLEANS:
        return _BOOLEANS[value.lower()]
    _wrong_shape("true or false", "write `true` or `false`", value, at, report)
    return False


def _choice(info: inspect.LiteralType) -> Decoder:
    choices = {str(choice): choice for choice in info.values}

    def read(value: Any, at: Steps, report: Report) -> Any:
        text = _text(value, at, report)
        if text in choices:
            return choices[text]
        if text in NOT_BUILT_VALUES:
            report.unsupported(f"{at[-1]}: {text}", at)
            report.damaged.add(at)
        report.damage("bad-value", f"`{at[-1]}` cannot be `{text}`", suggest(text, choices), at)
        return choices.get(nearest(text, choices) or "", info.values[0])

    return read


def _sequence(item: Decoder) -> Decoder:
    def read(value: Any, at: Steps, report: Report) -> tuple[Any, ...]:
        if type(value) is list:
            return tuple([item(entry, (*at, i), report) for i, entry in enumerate(value)])
        if type(value) is not Null:
            _wrong_shape("a list", "put it in brackets, as in `[a, b]`", value, at, report)
        return ()

    return read


def _entries(value: Any, at: Steps, report: Report) -> dict[str, Any]:
    if type(value) is dict:
        return value
    if type(value) is not Null:
        help = "write `key: value` pairs, with a space after each colon"
        _wrong_shape("a map", help, value, at, report)
    return {}


def _map(info: inspect.Type) -> Decoder:
    item = _decoder(info)
    fields = info.fields if isinstance(info, inspect.StructType) else ()
    required = [field.encode_name for field in fields if field.required]

    def read(value: Any, at: Steps, report: Report) -> dict[str, Any]:
        entries = _entries(value, at, report)
        # With several required keys here, these are one item's keys and not names of items.
        is_unnamed = len(required) > 1 and all(key in entries for key in required)
        if is_unnamed and type(entries[required[0]]) is str:
            message = f"expected a name, found the key `{required[0]}`"
            help = "write the name on a line of its own, and indent its keys below it"
            report.add("wrong-shape", message, help, (*at, required[0]), on_key=True)
            report.damaged.add(at)
            return {}
        # Sorted, so that the order in which keys were typed can reach no output.
        return {key: item(entries[key], (*at, key), report) for key in sorted(entries)}

    return read


def _struct(info: inspect.StructType) -> Decoder:
    fields = {f.encode_name: (f.name, _decoder(f.type), f.required) for f in info.fields}
    required = [key for key, (_, _, is_required) in fields.items() if is_required]
    # One empty map for all the specs that leave it out, since nothing changes a spec.
    empty: dict[str, Any] = {f.name: {} for f in info.fields if f.default_factory is dict}

    def read(value: Any, at: Steps, report: Report) -> Any:
        checkpoint()
        entries = _entries(value, at, report)
        values = empty.copy()
        unknown = 0
        for key, entry in entries.items():
            known = key if key in fields else None
            if known is None and key != info.tag_field and unknown < _MOST_UNKNOWN_KEYS:
                unknown += 1
                known = _unknown_key(key, entries, fields, (*at, key), report)
            if known is not None:
                name, decoder, is_required = fields[known]
                if is_required or type(entry) is not Null:
                    values[name] = decoder(entry, (*at, key), report)
        if missing := [key for key in required if fields[key][0] not in values]:
            if at not in report.damaged:
                noun = "key" if len(missing) == 1 else "keys"
                message = f"missing the {noun} {listed(missing)}"
                report.add("missing-key", message, f"add `{missing[0]}: ...`", at, on_key=True)
            for key in missing:
                report.damaged.add((*at, key))
                name, decoder, _ = fields[key]
                values[name] = decoder(Null(""), (*at, key), report)
        return info.cls(**values)

    return read


def _unknown_key(
    key: str, entries: dict[str, Any], known: dict[str, Any], at: Steps, report: Report
) -> str | None:
    """Report it. A misspelt key is then read as the one meant, so that it costs one diagnostic."""
    if key in NOT_BUILT_KEYS:
        report.unsupported(key, at, on_key=True)
        return None
    meant = nearest(key.partition(":")[0], [name for name in known if name not in entries])
    has_value = entries[key] != Null("")
    if ":" in key and not has_value:
        help = "put a space after the colon"
    elif meant or has_value:
        help = suggest(meant or key, known)
    else:
        help = "inside braces a comma ends a value: put text that holds one in quotes"
    report.add("unknown-key", f"unknown key `{key}`", help, at, on_key=True)
    report.damaged.add(at)
    if meant:
        report.damaged.add((*at[:-1], meant))
    return meant


def _union(members: list[inspect.Type]) -> Decoder:
    if len(members) == 1:
        return _decoder(members[0])
    if all(isinstance(member, inspect.StructType) for member in members):
        return _tagged(cast("list[inspect.StructType]", members))
    shapes = {inspect.DictType: dict, inspect.StructType: dict, inspect.VarTupleType: list}
    by_shape: dict[type, Decoder] = {shapes.get(type(m), str): _decoder(m) for m in members}
    first = next(iter(by_shape.values()))

    def read(value: Any, at: Steps, report: Report) -> Any:
        # `{trim: }` has no arguments.
        if list in by_shape and value == Null(""):
            return ()
        decoder: Decoder = by_shape.get(type(value)) or by_shape.get(str) or first
        return decoder(value, at, report)

    return read


def _tagged(members: list[inspect.StructType]) -> Decoder:
    tag_key = str(members[0].tag_field)
    by_tag = {str(member.tag): _struct(member) for member in members}

    def read(value: Any, at: Steps, report: Report) -> Any:
        tag = _entries(value, at, report).get(tag_key)
        if isinstance(tag, str) and tag in by_tag:
            return by_tag[tag](value, at, report)
        if tag is None:
            help = f"add `{tag_key}:` with one of {listed(by_tag)}"
            report.damage("missing-key", f"missing the key `{tag_key}`", help, at)
        else:
            text = _text(tag, (*at, tag_key), report)
            message = f"there is no {tag_key} `{text}` here"
            report.damage("bad-value", message, suggest(text, by_tag), (*at, tag_key))
        report.damaged.add(at)
        return next(iter(by_tag.values()))({}, at, report)

    return read
