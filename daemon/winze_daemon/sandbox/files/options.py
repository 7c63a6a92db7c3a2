"""Which files can be read, and what a person can say of one that is ambiguous."""

from pathlib import PurePath
from typing import Annotated, Literal

from msgspec import Meta, Struct

Format = Literal["delimited", "json", "workbook", "parquet"]
FORMATS: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".xlsx": "workbook",
    ".parquet": "parquet",
}
PACKED = ".gz"


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    encoding: str | None = None
    delimiter: Annotated[str, Meta(pattern='^[^"\\r\\n]$')] | None = None
    sheet: str | None = None
    no_header: bool = False
    header_line: Annotated[int, Meta(ge=1)] | None = None
    # No row below the header is taken for units, totals or a footer.
    keep_all: bool = False


class Unreadable(Exception):
    """The file is damaged or ambiguous. Its message names an option as `{option}`."""


def suffix_of(name: str) -> str | None:
    """In lower case, as in `.csv.gz`. None for a file of no known format."""
    packed = PACKED if name.lower().endswith(PACKED) else ""
    inner = PurePath(name.lower().removesuffix(packed)).suffix
    return (inner if inner in FORMATS else "") + packed or None


def stem_of(name: str) -> str:
    return name[: len(name) - len(suffix_of(name) or "")]
