"""A preview as plain text, for a terminal or an editor's panel."""

from collections.abc import Iterator, Sequence

from winze.connection import Json
from winze.wording import counted
from winze_protocol.text import printable

_MAX_WIDTH = 60
_NUMBERS = ("DECIMAL", "BIGINT", "HUGEINT", "INTEGER", "TINYINT", "DOUBLE")


def as_text(shown: Json) -> str:
    """All that the command prints, for an editor's panel. Messages go first, to be seen."""
    notes = "\n".join(map(printable, messages(shown)))
    return "\n\n".join(filter(None, (notes, tables(shown, False)))) + "\n"


def tables(shown: Json, only_bad_rows: bool) -> str:
    blocks = [] if only_bad_rows or shown["stops"] else [_rows(shown)]
    blocks += [_bad_rows(shown), _rules(shown), _counts(shown)]
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def are_numbers(shown: Json) -> list[bool]:
    return [column["type"].startswith(_NUMBERS) for column in shown["columns"]]


def row_table(shown: Json) -> Iterator[str]:
    names = [column["name"] for column in shown["columns"]]
    return _table(names, shown["rows"], are_numbers(shown))


def _rows(shown: Json) -> Iterator[str]:
    yield from row_table(shown)
    if shown["total"] > len(shown["rows"]):
        yield f"and {shown['total'] - len(shown['rows'])} more; see `winze preview --limit`"


def _bad_rows(shown: Json) -> Iterator[str]:
    header = ["outcome", "source", "key", "rule"]
    rows = [
        [
            *map(row.get, header),
            ", ".join(f"{path} = {_raw(text)}" for path, text in row["raw"].items()),
        ]
        for row in shown["bad_rows"]
    ]
    yield from _table([*header, "raw"], rows, [False] * 5) if rows else ()
    if rows and shown["bad_total"] > len(rows):
        yield f"and {shown['bad_total'] - len(rows)} more; see `winze preview --limit`"


def _rules(shown: Json) -> Iterator[str]:
    return (printable(f"{name}: {meaning}") for name, meaning in sorted(shown["rules"].items()))


def _raw(text: str | None) -> str:
    return "NULL" if text is None else f'"{text}"'


def _counts(shown: Json) -> Iterator[str]:
    if counts := shown["counts"]:
        outcomes = ["kept", "flagged", "rejected", "deduplicated"]
        outcomes += [outcome for outcome in ("deleted", "blocked") if counts[outcome]]
        parts = [f"{counts[outcome]} {outcome}" for outcome in outcomes]
        if counts["filtered"]:
            parts.append(f"{counts['filtered']} filtered ({counts['filtered_null']} for NULL)")
        if counts["empty"]:
            parts.append(counted(counts["empty"], "empty list"))
        yield ", ".join(parts)


def messages(shown: Json) -> Iterator[str]:
    yield from findings(shown)
    if shown["stops"]:
        yield f"A run would stop, and leave `{shown['name']}` as it was."


def findings(shown: Json) -> Iterator[str]:
    yield from (f"note: {note}" for note in shown["notes"])
    for gap in shown["missing_paths"]:
        nearest = f"; the nearest is `{gap['nearest']}`" if gap["nearest"] else ""
        yield f"warning: no row of the sample for `{gap['source']}` has `{gap['path']}`{nearest}"
    for audit in shown["audits"]:
        severity = "error" if audit["blocking"] else "warning"
        rows = counted(audit["count"], "row")
        yield f"{severity}: the audit `{audit['name']}` fails for {rows}. {audit['description']}"
        yield from (f"  {offender}" for offender in audit["offenders"])


def _table(
    header: Sequence[str], rows: Sequence[Sequence[str | None]], are_numbers: Sequence[bool]
) -> Iterator[str]:
    texts = [[_cell(text) for text in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    texts.insert(1, ["-" * width for width in widths])
    for row in texts:
        cells = zip(row, widths, are_numbers, strict=True)
        yield "  ".join(
            t.rjust(w) if is_number else t.ljust(w) for t, w, is_number in cells
        ).rstrip()


def _cell(text: str | None) -> str:
    shown = "NULL" if text is None else printable(text)
    return shown if len(shown) <= _MAX_WIDTH else shown[: _MAX_WIDTH - 1] + "…"
