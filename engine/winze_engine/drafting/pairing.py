"""One more mapping onto an entity: each of its fields paired with a column, by name and type."""

from collections.abc import Iterator
from difflib import SequenceMatcher

import msgspec
from msgspec import Struct

from winze_engine.drafting import hints, names
from winze_engine.drafting.columns import Column, columns_of
from winze_engine.drafting.documents import comment, each_line, listed, mapping_lines, scalar
from winze_engine.drafting.keys import likely_key
from winze_engine.drafting.tables import Table
from winze_engine.incremental.index import Index
from winze_engine.model.currencies import currency_of
from winze_engine.model.entities.entities import Entity, Field
from winze_engine.model.sources.fields import Computation, Reading
from winze_engine.model.sources.mappings import mapping
from winze_engine.model.values.types import STRING, VARIANT

# How alike two names are. From `_SURE` on, nobody is asked.
_SAME, _SURE, _WITHIN, _CLOSE = 1.0, 0.9, 0.7, 0.8
_SYNONYMS = {
    "qty": "quantity", "amt": "amount", "no": "number", "nr": "number", "num": "number",
    "mail": "email", "desc": "description", "cust": "customer", "dt": "date",
}  # fmt: skip
_RESHAPING = ("multiply", "divide", "split_part", "regex_extract", "json_path", "concat")
# The same name with one of these is another number.
_UNITS = {"cents", "micros", "pct", "percent", "k", "ms", "seconds", "kg", "g", "usd", "eur", "gbp"}


class _Pair(Struct, frozen=True):
    column: Column
    # Why it may be wrong.
    doubt: str | None
    # It would give wrong values if it is, or none at all.
    is_harmful: bool = False


def best_pairing(index: Index, target: Entity, table: Table, source: str) -> "Pairing":
    """With the file's rows, or with the elements of a list in them if those fill most fields."""
    whole = Pairing(index, target, table, source)
    held = [column for column in columns_of(table)[0] if column.path in table.lists]
    lists = (Pairing(index, target, table, source, column) for column in held)
    return max((whole, *lists), key=lambda pairing: pairing.fit)


class Pairing:
    def __init__(
        self, index: Index, target: Entity, table: Table, source: str, held: Column | None = None
    ) -> None:
        """`held` is the list of which each element is to be a row."""
        self._index, self._target, self._source = index, target, source
        self._others = mapping.linked(index, "mappings", target.name)
        columns, self.notes = columns_of(table)
        own, selection = columns, []
        if held:
            table, alias = table.lists[held.path], names.singular(held.field)
            own, notes = columns_of(table, alias)
            columns = [*own, *(column for column in columns if column != held)]
            selection.append(each_line(alias, held.written))
            self.notes += [*notes, f"`{target.name}` gets a row for each of `{held.written}`"]
            if per := next((other.per for other in self._others if other.per), None):
                selection.append(f"per: {listed(per)}")
        self._texts = {column: table.columns[column.path].texts or () for column in own}
        pairs = self._pairs(columns, table, own)
        self.fit = sum(pair.column in own and not pair.is_harmful for pair in pairs.values())
        lines = {name: list(self._lines(f, pairs.get(name))) for name, f in target.fields.items()}
        key = [line for name in target.key for line in lines.pop(name)]
        fields = [line for of_field in lines.values() for line in of_field]
        self.document = mapping_lines(source, target.name, key, fields, *selection)
        paired = {pair.column for pair in pairs.values()}
        if unpaired := [column.written for column in columns if column not in paired]:
            self.document.append(f"unmapped: {listed(unpaired)}")
            self.notes.append(f"unpaired columns: {', '.join(f'`{path}`' for path in unpaired)}")

    def _pairs(self, columns: list[Column], table: Table, own: list[Column]) -> dict[str, _Pair]:
        """The most alike first, so that no column is taken from a field that it fits better."""
        scored = [
            (score, field, column)
            for field in self._target.fields.values()
            for column in columns
            if (score := self._likeness(field, column))
        ]
        scored.sort(key=lambda found: (-found[0], _misfit(found[2], found[1]) is not None))
        pairs: dict[str, _Pair] = {}
        for score, field, column in scored:
            is_free = field.name not in pairs and all(p.column != column for p in pairs.values())
            misfit = _misfit(column, field)
            if is_free and (score >= _SURE or misfit is None):
                has_unit = bool(_UNITS & (_words(column.field) ^ _words(field.name)))
                doubt = None if score >= _SURE else "their names are only alike"
                misfit = misfit or self._unlike_elsewhere(field.name, column)
                pairs[field.name] = _Pair(column, misfit or doubt, bool(misfit) or has_unit)
        lacking = [
            name for name in self._target.key if name not in pairs and not self._is_constant(name)
        ]
        key = likely_key(table, [c for c in own if all(p.column != c for p in pairs.values())])
        if key and len(key.columns) == len(lacking) == 1:
            misfit = _misfit(key.columns[0], self._target.fields[lacking[0]])
            doubt = misfit or "it only looks like the file's key"
            pairs[lacking[0]] = _Pair(key.columns[0], doubt, bool(misfit))
        return pairs

    def _likeness(self, field: Field, column: Column) -> float:
        ours, theirs = names.tidy_name(field.name, "field"), column.field
        if ours.replace("_", "") == theirs.replace("_", ""):
            return _SAME
        own_words = _words(names.singular(self._target.name))
        wanted, found = _words(ours) - own_words, _words(theirs) - own_words
        if (wanted and wanted == found) or theirs in self._read_elsewhere(field.name):
            return _SURE
        if wanted and found and (wanted < found or found < wanted):
            # `customer_id` is no `id`, but that of something else.
            return 0 if hints.is_id(ours) and min(len(wanted), len(found)) == 1 else _WITHIN
        ratio = SequenceMatcher(None, ours, theirs).ratio()
        return ratio * _WITHIN if ratio >= _CLOSE else 0

    def _read_elsewhere(self, field: str) -> set[str]:
        """The columns that other sources read it from as they are, without arithmetic."""
        values = (other.fields.get(field) for other in self._others)
        paths = [
            value.path
            for value in values
            if isinstance(value, Reading)
            if not any(c.step or c.name in _RESHAPING for c in value.chain.calls)
        ]
        return {name for path in paths for name in names.field_names([path]).values()}

    def _unlike_elsewhere(self, field: str, column: Column) -> str | None:
        """Why it may need what another source's mapping does to its own column."""
        for value in (other.fields.get(field) for other in self._others):
            if not isinstance(value, Reading):
                continue
            is_namesake = column.field in names.field_names([value.path]).values()
            is_scaled = any(call.name in ("multiply", "divide") for call in value.chain.calls)
            if is_namesake and is_scaled and not column.guess.decimals:
                return "another source scales a column of this name"
            if value.enum_values and not set(self._texts.get(column, ())) <= {*value.enum_values}:
                return "it has values that no other source gives, so it may need an `enum_map`"
        return None

    def _is_constant(self, field: str) -> bool:
        values = (other.fields.get(field) for other in self._others)
        return any(isinstance(value, Computation) and value.way == "value" for value in values)

    def _lines(self, field: Field, pair: _Pair | None) -> Iterator[str]:
        name, is_needed = scalar(field.name), field.required or field.name in self._target.key
        rules, last = self._rules(field.name)
        if pair is None and self._is_constant(field.name) and field.type == STRING:
            self.notes.append(f"unsure: `{field.name}` is a constant in other sources, so here too")
            yield f"{name}: {{{', '.join([f'value: {scalar(self._source)}', *rules])}}}"
            return
        if pair is None:
            outcome = "it must be mapped" if is_needed else "it is NULL in these rows"
            self.notes.append(f"unpaired field: `{field.name}`, so {outcome}")
            yield f"# {name}: {{from: }}"
            return
        column, doubt = pair.column, pair.doubt
        if self._has_direct(field.name):
            doubt = "other sources give it by a recipe with `direct`, so this one must too"
        is_amount = bool(column.guess.currency and field.type and field.type.is_number)
        if (
            is_amount
            and self._others
            and not currency_of(self._index, self._others[0].entity, field.name)
        ):
            doubt = "it names a currency, so the other sources need `currency_in` too"
        line = f"{name}: {{{', '.join([*column.reading(field.type, last), *rules])}}}"
        is_used = doubt is None or (is_needed and doubt == pair.doubt and not pair.is_harmful)
        if doubt:
            outcome = "paired" if is_used else "left as a comment"
            self.notes.append(
                f"unsure: `{field.name}` from `{column.written}` is {outcome}; {doubt}"
            )
            yield comment(f"Unsure: {doubt}")
        elif column.guess.question and (
            is_amount or (column.guess.type.kind == "timestamp" and field.type != STRING)
        ):
            self.notes.append(f"`{field.name}`: {column.guess.question}")
            yield comment(column.guess.question)
        yield line if is_used else f"# {line}"

    def _rules(self, field: str) -> tuple[list[str], tuple[str, ...]]:
        """The mappings of an entity share a field's rules. `in_enum` needs a transform too."""
        other = next((other for other in self._others if field in other.rules), None)
        if other is None:
            return [], ()
        written = msgspec.to_builtins(
            self._index.specs("mapping", other.name)[0].fields[field].quality
        )
        rules = ", ".join(map(_as_flow, written))
        value = other.fields.get(field)
        has_enum = any(rule.test == "in_enum" for rule in other.rules[field])
        admitted = (value.enum_values or ()) if value and has_enum else ()
        pairs = listed(word for one in admitted for word in (one, one))
        return [f"quality: [{rules}]"], (f"{{enum_map: {pairs}}}",) if admitted else ()

    def _has_direct(self, field: str) -> bool:
        values = (other.fields.get(field) for other in self._others)
        return any(isinstance(value, Computation) and value.direct for value in values)


def _words(name: str) -> set[str]:
    return {_SYNONYMS.get(word, word) for word in name.split("_")}


def _as_flow(rule: dict[str, object]) -> str:
    def written(value: object) -> str:
        return listed(value) if isinstance(value, list | tuple) else scalar(str(value))

    given = ((key, value) for key, value in rule.items() if value not in (None, (), []))
    return "{" + ", ".join(f"{key}: {written(value)}" for key, value in given) + "}"


def _misfit(column: Column, field: Field) -> str | None:
    """Why the column's values may not be the field's."""
    assert field.type
    guess, found, wanted = column.guess, column.guess.type, field.type
    if wanted in (STRING, VARIANT):
        return None if (found == VARIANT) == (wanted == VARIANT) else f"it is {found}, not {wanted}"
    if found == STRING and guess.is_empty:
        return None
    if found.is_number and wanted.is_number:
        if guess.decimals > wanted.scale:
            return f"it has more decimals than the field's {wanted}"
        is_too_large = wanted.kind == "decimal" and guess.digits > wanted.precision - wanted.scale
        return f"it has more digits than the field's {wanted}" if is_too_large else None
    if found == wanted or (found.kind, wanted.kind) == ("date", "timestamp"):
        return None
    if wanted.kind == "bool" and guess.is_binary:
        return None
    return guess.question if found == STRING and guess.question else f"it is {found}, not {wanted}"
