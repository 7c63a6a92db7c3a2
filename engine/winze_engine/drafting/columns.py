"""A field for each column of a table, with the type that its values or its declaration show."""

import re
from collections.abc import Collection

from msgspec import Struct, structs

from winze_engine.drafting import hints, names
from winze_engine.drafting.documents import scalar
from winze_engine.drafting.guess import Guess
from winze_engine.drafting.numbers import PLAIN, float_guess, number_guess
from winze_engine.drafting.tables import Seen, Table, is_addressable
from winze_engine.drafting.times import ISO_TIME, WHICH_ZONE, count_guess, time_guess
from winze_engine.model.names import INGESTION_COLUMNS
from winze_engine.model.sources.loaders import LOADERS
from winze_engine.model.values.chains import cast_usage
from winze_engine.model.values.paths import Path, spell_members
from winze_engine.model.values.types import (
    BOOL,
    MAX_PRECISION,
    STRING,
    TIMESTAMP,
    VARIANT,
    Type,
    decimal,
)
from winze_engine.syntax.specs.sources import LoaderName

_NULLS = frozenset(("NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "nan", "\\N"))
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[A-Za-z]+")
# What a loader writes, or one that winze has no name for.
_OF_A_LOADER = re.compile("_(fivetran|airbyte|ab|dlt|sdc)_", re.IGNORECASE)
_TIES_TO_A_PARENT = ("_dlt_parent_id", "_dlt_root_id", "_dlt_list_idx")
_LONGEST_LABEL = 80
# Types that winze reads through their text.
_ANY_NUMBER = re.compile("numeric|decimal|number|bignumeric", re.IGNORECASE)
_FINE_TIME = re.compile("timestamp_[mn]?s$", re.IGNORECASE)
_WIDE_INT = re.compile("(u?hugeint|ubigint|u?int128)$", re.IGNORECASE)
_BINARY = ({"0", "1"}, {"y", "n"}, {"t", "f"}, {"yes", "no"})
_WHICH_ROWS = "This holds lists with objects in them. Should `each` make a row of every one?"


class Column(Struct, frozen=True):
    path: Path
    field: str
    guess: Guess
    # The path as a mapping writes it.
    written: str
    is_private: bool = False
    # Its values are short enough to be names of things.
    is_label: bool = True

    @property
    def is_a_loaders(self) -> bool:
        column = self.path.column
        return _OF_A_LOADER.match(column) is not None and column.lower() != names.AIRBYTE_DATA

    def reading(self, type: Type | None = None, last: tuple[str, ...] = ()) -> list[str]:
        """The keys that map it, to its own type or to another that it fits."""
        guess, type = self.guess, type or self.guess.type
        keys, transform = [f"from: {scalar(self.written)}"], []
        if type.kind != "string" or guess.type == STRING:
            transform = [f"{{nullif: {scalar(null)}}}" for null in guess.nulls]
            transform = ["trim", *transform] if transform else []
            transform += guess.transform or ([cast_usage(type)] if transform else [])
        if type == TIMESTAMP:
            transform = [step.replace("{parse_date:", "{parse_ts:") for step in transform]
        if transform := [*transform, *last]:
            keys.append(f"transform: [{', '.join(transform)}]")
        if guess.currency and type.is_number:
            keys.append(f"currency_in: {guess.currency}")
        return [*keys, "zone_in: UTC"] if guess.is_zoned and type == TIMESTAMP else keys


def loader_of(table: Table) -> LoaderName | None:
    present = {path.column.lower() for path in table.columns}
    for name, loader in LOADERS.items():
        if loader.columns - set(loader.optional) <= present:
            return name
    return None


def columns_of(table: Table, element: str | None = None) -> tuple[list[Column], list[str]]:
    """With a note of each that is left out. `element` is what a mapping calls one of its rows."""
    loader, notes = loader_of(table), []
    own = [path for path in table.columns if _is_bookkeeping(path, loader)]
    if own:
        listed = ", ".join(dict.fromkeys(f"`{path.column}`" for path in own))
        whose = f"the source has `loader: {loader}`, which" if loader else "winze"
        notes.append(f"no field for {listed}: {whose} reads what says when and how a row came")
    unreachable = [path for path in table.columns if not is_addressable(path)]
    notes += [f"no path can reach {path.column!a}: rename it in a view" for path in unreachable]
    paths = [path for path in table.columns if path not in own and path not in unreachable]
    columns = []
    for path, field in names.field_names(paths, skipped=1 if element else 0).items():
        seen, texts = table.columns[path], table.columns[path].texts or ()
        written = f"${element}{spell_members(path.steps)[1:]}" if element else str(path)
        are_emails = 2 * sum(bool(_EMAIL.fullmatch(t)) for t in texts if len(t) < 300) > len(texts)
        guess = _guess(field, seen)
        is_private = guess.type != BOOL and (are_emails or hints.is_private(field))
        is_label = all(len(text) <= _LONGEST_LABEL for text in texts)
        columns.append(Column(path, field, guess, written, is_private, is_label))
    return columns, notes


def _is_bookkeeping(path: Path, loader: LoaderName | None) -> bool:
    column = path.column.lower()
    if loader is None:
        return column in INGESTION_COLUMNS
    prefixes = ("_airbyte_", "_ab_") if loader == "airbyte" else f"_{loader}_"
    return column.startswith(prefixes) and column not in (*_TIES_TO_A_PARENT, names.AIRBYTE_DATA)


def _guess(field: str, seen: Seen) -> Guess:
    family = seen.type.family
    if seen.is_nested or (family in ("json", "struct", "list", "map") and not seen.texts):
        return Guess(VARIANT, question=_WHICH_ROWS if seen.has_objects else None)
    if family in ("any", "text", "json") and seen.texts is not None:
        return _from_values(field, seen)
    counted = count_guess(field, seen.texts) if seen.texts and family in ("int", "float") else None
    if counted and counted.type != STRING:
        return counted
    if family == "float" or (family == "other" and _ANY_NUMBER.match(seen.type.text)):
        return float_guess(field, seen.texts or ())
    type = seen.type.field_type or STRING
    if family == "other" and _FINE_TIME.match(seen.type.text):
        type = TIMESTAMP
    elif family == "other" and _WIDE_INT.match(seen.type.text):
        type = decimal(MAX_PRECISION, 0)
    if type == TIMESTAMP:
        is_zoned = family == "zoned_time"
        return Guess(type, (ISO_TIME,), question=None if is_zoned else WHICH_ZONE)
    if family in ("text", "int") and seen.texts is None and hints.may_be_time(field):
        return Guess(type, question="Is this a date or a time? If so, it needs a parser.")
    return Guess(type, decimals=type.scale)


def _from_values(field: str, seen: Seen) -> Guess:
    texts = {text.strip(" \t\r\n\xa0") for text in seen.texts or ()} - {""}
    if not texts:
        if field.endswith("_at"):
            return Guess(TIMESTAMP, (ISO_TIME,), question="No row has a value. Is it in ISO 8601?")
        return Guess(question="No row has a value. What type is it?", is_empty=True)
    nulls, values = tuple(sorted(texts & _NULLS)), texts - _NULLS
    guess = _typed(field, values, seen.numbers) if values and not hints.is_code(field) else None
    is_binary = not nulls and any({value.lower() for value in values} <= pair for pair in _BINARY)
    if guess is None and values and all(value.startswith(('{"', '[{"')) for value in values):
        return Guess(question="Is this JSON? A path can read its members, and `each` a list.")
    if guess is None:
        return Guess(is_binary=is_binary)
    if guess.type == STRING:
        return guess
    is_padded = len(texts) < len([text for text in seen.texts or () if text.strip()])
    merges = guess.merges or is_padded or bool(nulls)
    return structs.replace(guess, nulls=nulls, merges=merges, is_binary=is_binary)


def _typed(field: str, texts: Collection[str], numbers: Collection[str]) -> Guess | None:
    counted = count_guess(field, texts)
    if counted and counted.type != STRING:
        return counted
    if number := number_guess(field, texts, numbers):
        return structs.replace(number, question=counted.question) if counted else number
    folded = {text.lower() for text in texts}
    # A lone `NO` may be Norway.
    if folded <= {"true", "false"} or folded == {"yes", "no"}:
        return Guess(BOOL)
    return time_guess(texts) or _mostly_numbers(texts)


def _mostly_numbers(texts: Collection[str]) -> Guess | None:
    others = [text for text in texts if not PLAIN.fullmatch(text)]
    if others and 2 * len(others) < len(texts) and not any(map(str.isdigit, others)):
        return Guess(
            question="Most of these are numbers. Are the rest mistakes, or notes?",
            may_be_a_number=True,
        )
    return None
