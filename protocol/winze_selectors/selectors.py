"""How an object is named in one piece of text.

>>> parse("column:warehouse.silver.order.total").column
'total'
>>> parse("metric:revenue")
Named(kind='metric', name='revenue')
"""

import re
from urllib.parse import unquote

from msgspec import Struct, structs

# The kinds that are in the lineage graph without being a table or a column.
ENDS = ("metric", "exposure")
# Those whose edges are named `<kind>/<name>`, where a mapping's have its bare name.
IMPLYING = ("source", "entity", "step", "mart", "rollup", *ENDS)
# The targets of a team's own projects, whose edges are named `<target>/<schema>.<table>`.
TOOLS = ("dbt", "sqlmesh")

_SELECTOR = re.compile(r"(?:(library|model):([^:]+):)?(table|column):(.*)", re.DOTALL)
_STRAY_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_FORMS = (
    "write `table:<target>.<schema>.<table>` or `column:<target>.<schema>.<table>.<column>`, "
    "with `%2E` for a dot and `%25` for a percent sign inside a name"
)


class BadSelector(Exception):
    pass


class Ref(Struct, frozen=True, gc=False, omit_defaults=True):
    """A table, or one of its columns. It is local unless it names a library or a model."""

    target: str
    schema: str
    table: str
    column: str | None = None
    library: str | None = None
    model: str | None = None

    def __str__(self) -> str:
        local = f"table:{self.table_name}"
        if self.column is not None:
            local = f"column:{self.table_name}.{escape(self.column)}"
        for kind, origin in (("library", self.library), ("model", self.model)):
            if origin is not None:
                return f"{kind}:{escape(origin, ':')}:{local}"
        return local

    @property
    def kind(self) -> str:
        return "table" if self.column is None else "column"

    @property
    def table_name(self) -> str:
        return f"{escape(self.target)}.{escape(self.schema)}.{escape(self.table)}"

    @property
    def is_local(self) -> bool:
        return self.library is None and self.model is None

    @property
    def local(self) -> "Ref":
        """As its own model would name it."""
        return Ref(self.target, self.schema, self.table, self.column)

    def with_column(self, column: str | None) -> "Ref":
        return structs.replace(self, column=column)


class Named(Struct, frozen=True):
    """Anything that a spec declares, such as `entity/order`."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def as_end(self) -> str:
        """How lineage writes a metric or an exposure."""
        return f"{self.kind}:{self.name}"


Selector = Ref | Named


def escape(name: str, separator: str = ".") -> str:
    if "%" not in name and separator not in name:
        return name
    return name.replace("%", "%25").replace(separator, f"%{ord(separator):02X}")


def parse(text: str) -> Selector:
    """Says nothing of whether the object, or even its kind, exists."""
    kind, _, name = text.partition(":")
    if kind in ("table", "column", "library", "model"):
        return parse_ref(text)
    if kind not in ENDS:
        kind, _, name = text.partition("/")
    return Named(kind, name)


def parse_ref(text: str) -> Ref:
    match = _SELECTOR.fullmatch(text)
    parts = match[4].split(".") if match else []
    if not match or len(parts) != (3 if match[3] == "table" else 4) or not all(parts):
        raise BadSelector(f"`{text}` is not a selector: {_FORMS}")
    try:
        if _STRAY_PERCENT.search(text):
            raise UnicodeError
        target, schema, table, *column = (unquote(part, errors="strict") for part in parts)
        origin = {match[1]: unquote(match[2], errors="strict")} if match[1] else {}
    except UnicodeError:
        raise BadSelector(f"`{text}` has a `%` that is not an escape: {_FORMS}") from None
    return Ref(target, schema, table, *column, **origin)


def table_of(selector: str) -> str:
    """A column's table. Anything else is its own."""
    if selector.startswith("column:"):
        return "table:" + selector.removeprefix("column:").rpartition(".")[0]
    match = _SELECTOR.fullmatch(selector)
    if match is None or match[3] == "table":
        return selector
    return f"{selector[: match.start(3)]}table:{match[4].rpartition('.')[0]}"


def column_of(table: str, name: str) -> str:
    """The selector of a local table's column."""
    return f"column:{table.removeprefix('table:')}.{escape(name)}"
