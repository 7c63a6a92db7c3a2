"""A first entity and mapping for a sample, from the values seen at each of its paths."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from msgspec import Struct, structs

from winze_engine.diagnostics import BadRequest, Invalid
from winze_engine.model import names
from winze_engine.model.values.paths import Path, parse_path
from winze_selectors import SUFFIXES

_MAX_NAME, _MAX_DIGITS, _MAX_INT_DIGITS = 48, 38, 18
_NUMBER = re.compile(r"(?P<whole>-?(0|[1-9][0-9]*))(\.(?P<decimals>[0-9]+))?")
_MAYBE_THOUSANDS = re.compile(r"-?(0|[1-9][0-9]{0,2}(\.[0-9]{3})?)")
_SEPARATED_NUMBER = re.compile(r"[-+$€£ ]*[0-9][0-9.,' ]*[$€£]?")
_MONEY = re.compile(r"(^|_)(amount|price|total|cost|revenue|fee|tax|balance|salary)$")
_CODE = re.compile(r"(^|_)(zip|zipcode|postcode|code|phone|sku|ean|isbn|iban)$")
_KEY = re.compile(r"(^|_)(id|key|no|nr|number|ref|uuid|line|position)$")
_ORDINAL = re.compile(r"(^|_)(line|position)(_no|_nr|_number)?$")
_ISO_TIME = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(?P<zone>Z|[+-]\d\d(:?\d\d)?)?"
)
_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m.%d.%Y", "%d-%m-%Y"),
    *("%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"),
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_WHICH_ZONE = "Which zone are these times in? Unless it is UTC, add {to_utc: <zone>}."


class Seen(Struct, frozen=True):
    """The scalars at a path: each distinct text, without NULL."""

    texts: Sequence[str]
    # The file's format says so, as that of a CSV never does.
    are_numbers: bool


class Guess(Struct, frozen=True):
    type: str
    transform: tuple[str, ...] = ()
    question: str | None = None
    is_zoned: bool = False
    # Two of the texts are one value, so distinct texts do not make a key.
    merges: bool = False


def entity_name(stem: str) -> str:
    """Also the source's, so a stem that could be a table's name is kept as it is."""
    is_helper = stem.endswith(tuple(SUFFIXES.values()))
    is_plain = re.fullmatch("[a-z][a-z0-9_]*", stem) and len(stem) <= _MAX_NAME
    return stem if is_plain and not is_helper else _tidy_name(stem, "data")


def _tidy_name(text: str, otherwise: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore")
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", letters.decode())
    name = "_".join(re.findall("[a-z0-9]+", words.lower()))[:_MAX_NAME].rstrip("_") or otherwise
    return f"{otherwise}_{name}" if name[0].isdigit() else name


def draft(
    name: str, seen: Mapping[Path, Seen | None], is_key: Callable[[Sequence[Path]], bool]
) -> str:
    """None stands for a path that holds lists or objects."""
    usable = {path: values for path, values in seen.items() if is_addressable(path)}
    if not usable:
        raise BadRequest(f"the sample for `{name}` has no column that can be mapped")
    fields = _field_names(usable)
    guesses = {path: _guess(fields[path], values) for path, values in usable.items()}
    key = _likely_key(fields, guesses, is_key)
    lines = [
        "spec_version: 1",
        "entities:",
        f"  {_quoted(name)}:",
        f"    grain: one row for each row of {name}",
    ]
    if key is None:
        lines.append("    # No one or two columns tell the sample's rows apart. Which ones do?")
        lines.append(f"    # Until you say, the key is {names.ROW_ID}, which a loader must add.")
        key = [Path(names.ROW_ID)]
        fields = _field_names([*usable, *key])
        guesses[key[0]] = Guess("string")
    else:
        lines.append("    # These tell the sample's rows apart. Will they always?")
    fields = {path: _quoted(field) for path, field in fields.items()}
    lines += [f"    key: [{', '.join(fields[path] for path in key)}]", "    fields:"]
    for path, field in fields.items():
        guess = guesses[path]
        if guess.question:
            lines.append(f"      # {guess.question}")
        type = f'"{guess.type}"' if "," in guess.type else guess.type
        required = ", required: true" if path in key else ""
        lines.append(f"      {field}: {{type: {type}{required}}}")
    lines += ["---", "mapping_version: 1", f"source: {_quoted(name)}", f"target: {_quoted(name)}"]
    for section, paths in (("key", key), ("fields", [path for path in fields if path not in key])):
        if paths:
            lines.append(f"{section}:")
        lines += [f"  {fields[path]}: {_reading(path, guesses[path])}" for path in paths]
    lines += [f"# No path can reach {path.column!a}." for path in seen if path not in usable]
    return "\n".join(lines) + "\n"


def _quoted(name: str) -> str:
    """Bare, `null` is no name at all. Other words mean what their place expects."""
    return f'"{name}"' if name == "null" else name


def is_addressable(path: Path) -> bool:
    try:
        return parse_path(str(path)) == path
    except Invalid:
        return False


def _field_names(paths: Iterable[Path]) -> dict[Path, str]:
    fields: dict[Path, str] = {}
    taken = set(names.RESERVED_FIELDS)
    for path in paths:
        stem = field = _tidy_name(" ".join(map(str, (path.column, *path.steps))), "field")
        count = 1
        while field in taken:
            count += 1
            field = f"{stem}_{count}"
        taken.add(field)
        fields[path] = field
    return fields


def _likely_key(
    fields: Mapping[Path, str],
    guesses: Mapping[Path, Guess],
    is_key: Callable[[Sequence[Path]], bool],
) -> list[Path] | None:
    """Columns with a key's name go first, since in a short sample most others are unique too."""
    able = [path for path in fields if guesses[path].type in ("string", "int", "date", "timestamp")]
    able = [path for path in able if not guesses[path].merges]
    named = [path for path in able if _KEY.search(fields[path])]
    for among in (named[:8], able[:8]):
        pairs = [[first, second] for i, first in enumerate(among) for second in among[i + 1 :]]
        alone = [[path] for path in among if not _ORDINAL.search(fields[path])]
        if key := next(filter(is_key, alone + pairs), None):
            return key
    return None


def _reading(path: Path, guess: Guess) -> str:
    parts = [f"from: {json.dumps(str(path), ensure_ascii=False)}"]
    if guess.transform:
        parts.append(f"transform: [{', '.join(guess.transform)}]")
    if guess.is_zoned:
        parts.append("zone_in: UTC")
    return "{" + ", ".join(parts) + "}"


def _guess(field: str, seen: Seen | None) -> Guess:
    if seen is None:
        return Guess("variant")
    values = list(map(_without_exponent, seen.texts)) if seen.are_numbers else seen.texts
    texts = {value.strip(" ") for value in values}
    tidying: tuple[str, ...] = ()
    if texts != set(values):
        tidying += ("trim",)
    if "" in texts:
        tidying += ('{nullif: ""}',)
    texts.discard("")
    guess = Guess("string")
    if texts and not _CODE.search(field):
        guess = (
            _number(field, texts, seen.are_numbers) or _truth(texts) or _time(texts) or _text(texts)
        )
    if guess.type == "string":
        return guess
    return structs.replace(guess, transform=tidying + guess.transform)


def _without_exponent(text: str) -> str:
    return f"{Decimal(text):f}" if re.fullmatch(r"[-.0-9]+[eE][-+]?[0-9]{1,2}", text) else text


def _text(texts: Collection[str]) -> Guess:
    """A total row would otherwise become one more row, and double every sum without a word."""
    others = [text for text in texts if not _NUMBER.fullmatch(text)]
    if others and 2 * len(others) < len(texts) and not any(map(str.isdigit, others)):
        question = "Most of these are numbers. Are the rest mistakes, or in a row of totals?"
        return Guess("string", question=question)
    return Guess("string")


def _number(field: str, texts: Collection[str], are_numbers: bool) -> Guess | None:
    matches = [match for text in texts if (match := _NUMBER.fullmatch(text))]
    if len(matches) < len(texts):
        is_separated = all(map(_SEPARATED_NUMBER.fullmatch, texts))
        if is_separated and any(re.search("[,$€£]", text) for text in texts):
            return Guess("string", question="Is this a number? Which mark is its decimal point?")
        return None
    whole = max(len(match["whole"].lstrip("-")) for match in matches)
    scale = max(len(match["decimals"] or "") for match in matches)
    # pandas writes the ids of a column with a gap as 1.0, 2.0.
    is_whole = not scale or (_KEY.search(field) and all(m["decimals"] == "0" for m in matches))
    if is_whole and not _MONEY.search(field):
        merges = len(set(map(Decimal, texts))) < len(texts)
        return Guess("int", ("to_int",), merges=merges) if whole <= _MAX_INT_DIGITS else None
    if scale and not are_numbers and all(map(_MAYBE_THOUSANDS.fullmatch, texts)):
        return Guess("string", question="Is the point a decimal point, or between thousands?")
    scale = max(scale, 2)
    if whole + scale > _MAX_DIGITS:
        return None
    precision = min(max(whole + scale + 2, 18), _MAX_DIGITS)
    return Guess(f"decimal({precision},{scale})", (f"{{to_decimal: [{precision}, {scale}]}}",))


def _truth(texts: Collection[str]) -> Guess | None:
    folded = {text.lower() for text in texts}
    # A lone `NO` may be Norway.
    is_truth = folded <= {"true", "false"} or folded == {"yes", "no"}
    return Guess("bool", ("to_bool",)) if is_truth else None


def _time(texts: Collection[str]) -> Guess | None:
    if all(_ISO_TIME.fullmatch(text) and _parses(datetime.fromisoformat, text) for text in texts):
        times = list(map(datetime.fromisoformat, texts))
        is_zoned = all(time.tzinfo for time in times)
        merges = len({time.replace(tzinfo=time.tzinfo or UTC) for time in times}) < len(texts)
        question = None if is_zoned else _WHICH_ZONE
        return Guess("timestamp", ("{parse_ts: ISO8601}",), question, is_zoned, merges)
    fitting = [
        (day + clock, bool(clock))
        for day in _DAYS
        for clock in _CLOCKS
        if all(_parses(datetime.strptime, text, day + clock) for text in texts)
    ]
    if not fitting:
        return None
    transforms = [f'{{parse_{"ts" if timed else "date"}: "{format}"}}' for format, timed in fitting]
    if len(transforms) > 1:
        question = f"Is the day or the month first? Map it with {' or '.join(transforms)}."
        return Guess("string", question=question)
    [(format, timed)] = fitting
    merges = len({datetime.strptime(text, format) for text in texts}) < len(texts)
    if timed:
        return Guess("timestamp", (transforms[0],), _WHICH_ZONE, merges=merges)
    return Guess("date", (transforms[0],), merges=merges)


def _parses(parse: Callable[..., datetime], *arguments: str) -> bool:
    try:
        parse(*arguments)
    except ValueError:
        return False
    return True
