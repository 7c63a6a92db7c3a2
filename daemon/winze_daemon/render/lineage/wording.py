"""What every report and drawing says, before any quoting of its own."""

from msgspec import Struct

from winze_protocol.messages import Lineage, LineageRow
from winze_protocol.text import printable
from winze_selectors import Named, parse

COLUMNS = ("Direction", "Depth", "Object", "Mapping", "Path", "Indirect")
HAS_ERRORS = "The model has errors, so rows may be missing."


class Label(Struct, frozen=True):
    """A selector in parts, for a box. `origin` is the library or sibling model, if any."""

    kind: str
    name: str
    place: str
    origin: str = ""


def label(selector: str) -> Label:
    found = parse(selector)
    if isinstance(found, Named):
        return Label(found.kind, printable(found.name), found.kind)
    *place, name = filter(None, (found.target, found.schema, found.table, found.column))
    origin = ""
    if not found.is_local:
        origin = f"library {found.library}" if found.library else f"model {found.model}"
    return Label(found.kind, printable(name), printable(".".join(place)), printable(origin))


def cells(lineage: Lineage) -> list[tuple[str, int, str, str, str, str]]:
    return [
        (r.direction, r.depth, printable(r.object), printable(r.mapping), paths(r), influence(r))
        for r in lineage.rows
    ]


def paths(row: LineageRow) -> str:
    return printable(", ".join(row.paths))


def influence(row: LineageRow) -> str:
    """Empty for a direct row. `yes` is for one that lies beyond an indirect step."""
    return ", ".join(row.through) or ("yes" if row.indirect else "")


def error_cells(lineage: Lineage) -> list[tuple[str, str]]:
    return [(printable(f"{e.path}:{e.line}"), printable(e.message)) for e in lineage.errors]


def error_lines(lineage: Lineage) -> list[str]:
    """Empty for a sound model."""
    lines = [f"{place}: {message}" for place, message in error_cells(lineage)]
    return [HAS_ERRORS, *lines] if lines else []


def error_label(lineage: Lineage) -> list[str]:
    """The same in short, for a box in a drawing."""
    places = list(dict.fromkeys(place for place, _ in error_cells(lineage)))
    return [HAS_ERRORS, *places[:3]] if places else []


def title(lineage: Lineage) -> str:
    return f"Lineage of {printable(lineage.root)}"


def summary(lineage: Lineage) -> str:
    counts = [_count(lineage, way) for way in directions(lineage)]
    cut = " More lies beyond the max depth." if lineage.truncated else ""
    if lineage.coarse:
        cut += f" It is coarse at {counted(len(lineage.coarse), 'table')}."
    return f"{' and '.join(counts)}, at {lineage.level} level.{cut}"


def _count(lineage: Lineage, direction: str) -> str:
    rows = [row for row in lineage.rows if row.direction == direction]
    objects, indirect = {row.object for row in rows}, len(only_indirect(rows))
    return f"{counted(len(objects))} {direction}" + (
        f" ({indirect:,} indirect)" if indirect else ""
    )


def only_indirect(rows: list[LineageRow]) -> set[str]:
    return {row.object for row in rows} - {row.object for row in rows if not row.indirect}


def starts(lineage: Lineage) -> list[str]:
    """The root, or what stands for it at the query's level: its table, or its columns."""
    found = {nearer for row in lineage.rows if row.depth == 1 for nearer in row.via}
    return sorted(found) or [lineage.root]


def directions(lineage: Lineage) -> list[str]:
    return ["upstream", "downstream"] if lineage.direction == "both" else [lineage.direction]


def counted(count: int, noun: str = "object") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
