"""Names for what is drafted, and what a name says of its column."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable

from winze_engine.model import names
from winze_engine.model.values.paths import Path
from winze_selectors import SUFFIXES

# In one of Airbyte's raw tables, the row itself.
AIRBYTE_DATA = "_airbyte_data"

_MAX_NAME = 48


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MONEY = _words(
    "amount amt price total subtotal cost costs revenue fee fees tax vat balance salary spend "
    "spent value budget discount profit margin sales gross net rate bid cpc cpm ctr"
)
_COUNTS = _words(
    "count qty quantity clicks impressions conversions views reach sessions visits units weight "
    "score duration age size length sum avg percent pct ratio cents micros"
)
_IDS = _words("id key no nr number ref uuid guid pk code sku")
_CODES = _words("zip zipcode postcode code phone mobile fax sku ean isbn iban ssn")
_TIMES = _words(
    "at on date day time timestamp ts datetime created updated modified deleted expires epoch"
)
# These may as well be places in a text or a genome.
_BOUNDS = _words("since until start end")
_SPANS = _words("cpu wait response elapsed run total processing load execution lead watch up")
_PRIVATE = re.compile(
    r"(^|_)(e_?mail(_address)?|phone(_number)?|mobile|tel|telephone|(first|last|full|given|family)_?name"
    r"|surname|ssn|iban|passport(_number)?|dob|birth_?(date|day)|date_of_birth|street"
    r"|address(_?(line_?)?[12])?|ip)$"
)


def entity_name(stem: str) -> str:
    """Also the source's, so a stem that could be a table's name is kept as it is."""
    is_helper = stem.endswith(tuple(SUFFIXES.values()))
    is_plain = re.fullmatch("[a-z][a-z0-9_]*", stem) and len(stem) <= _MAX_NAME
    return stem if is_plain and not is_helper else tidy_name(stem, "data")


def tidy_name(text: str, otherwise: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore")
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", letters.decode())
    name = "_".join(re.findall("[a-z0-9]+", words.lower()))[:_MAX_NAME].rstrip("_") or otherwise
    return f"{otherwise}_{name}" if name[0].isdigit() else name


def free_name(stem: str, is_taken: Callable[[str], bool]) -> str:
    name, count = stem, 1
    while is_taken(name):
        count += 1
        name = f"{stem}_{count}"
    return name


def field_names(paths: Iterable[Path], skipped: int = 0) -> dict[Path, str]:
    """`skipped` is how many of each path's first parts say nothing."""
    fields: dict[Path, str] = {}
    taken = set(names.RESERVED_FIELDS)
    for path in paths:
        is_raw = path.column.lower() == AIRBYTE_DATA and bool(path.steps)
        parts = (path.column, *path.steps)[skipped or is_raw :]
        fields[path] = free_name(tidy_name(" ".join(map(str, parts)), "field"), taken.__contains__)
        taken.add(fields[path])
    return fields


def singular(name: str) -> str:
    return re.sub("(?<=ss|sh|ch)es$|(?<![su])s$", "", re.sub("ies$", "y", name)) or name


def is_id(field: str) -> bool:
    return field.rpartition("_")[2] in _IDS


def is_code(field: str) -> bool:
    """Its digits are no number."""
    words = field.split("_")
    return words[-1] in _CODES or (is_id(field) and not _CODES.isdisjoint(words[-2:]))


def is_money(field: str) -> bool:
    words = field.split("_")
    return not is_id(field) and not _MONEY.isdisjoint(words) and words[-1] not in _COUNTS


def is_measure(field: str) -> bool:
    return not is_id(field) and field.rpartition("_")[2] in _MONEY | _COUNTS


def is_time(field: str) -> bool:
    words = field.split("_")
    if "time" in words:
        return words[-1] in _TIMES and _SPANS.isdisjoint(words)
    return words[-1] in _TIMES or (words[0] == "date" and not is_id(field))


def may_be_time(field: str) -> bool:
    return is_time(field) or field.rpartition("_")[2] in _BOUNDS


def is_private(field: str) -> bool:
    return _PRIVATE.search(field) is not None


def scalar(text: str) -> str:
    """As YAML, inside braces too. Bare, `null` is no name at all."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text) and text.lower() != "null":
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)
