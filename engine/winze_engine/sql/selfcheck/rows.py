"""The cases of whole rows, as reject tables and archives keep them."""

from collections.abc import Iterator
from contextlib import suppress

from winze_engine.diagnostics import Invalid
from winze_engine.model.values.column_types import ColumnType
from winze_engine.model.values.paths import parse_path
from winze_engine.model.values.types import BOOL, INT, STRING, VARIANT
from winze_engine.sql.dialects import Dialect
from winze_engine.sql.query import Stage
from winze_engine.sql.scalars import archived_rows, raw_rows, reading
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.scope import Value
from winze_engine.sql.scalars.typed_columns import path_text
from winze_engine.sql.selfcheck.cases.documents import WIDE
from winze_engine.sql.selfcheck.groups import ROW_NO, Group, Reading, fact, given_texts, quoted
from winze_engine.sql.text.layout import named

_TEXT = ColumnType.of_field(STRING)
_ROW: dict[str, str | None] = {"words": 'a "b" \\ é', "Mixed": "null", "absent": None}
_PRIVATE = ("$.pin", "$.DOC.ssn", "$.doc.who.Mail")
# A column's JSON, and the member `who.n` once that is redacted.
_DOCUMENTS = {
    f'{{"SSN": "secret", "who": {{"mail": ["secret"], "n": {WIDE}}}}}': WIDE,
    '{"who": [{"mail": "secret"}]}': None,
    '{"ssn": "secret"': None,
}
_COPIES = [("a", None), ("a", None), (None, "a"), ("A", None), ("a ", None), ("a", ""), ("", "a")]
_COPIES += [("a", "null")]


def row_groups(dialect: Dialect) -> Iterator[Group]:
    yield _raw_rows(dialect)
    with suppress(Invalid):
        yield _hiding(dialect)
    yield _digests(dialect)


def _raw_rows(dialect: Dialect) -> Group:
    given = given_texts("raws", {name: [text] for name, text in _ROW.items()}, dialect)
    texts = [reading.text(dialect, f"src.{dialect.identifier(name)}") for name in _ROW]
    listed = dialect.strings(_ROW), ", ".join(texts)
    made = {
        "rejected": raw_rows.raw_row(dialect, "src", ["words"], listed),
        "archived": _raw(dialect, a="1", b="2", c=None),
        "reordered": _raw(dialect, b="2", _winze_working="3", a="1"),
        "swapped": _raw(dialect, a="2", b="1"),
        "key_values": dialect.json_object({"id": "src.words"}),
    }
    columns = [ROW_NO, *map(named, made.values(), made)]
    rows = Stage.of("raws__made", "Raw rows.", columns, f"{given.name} AS src", dialect.fence)
    parts = {
        "raw_names": archived_rows.raw_names(dialect, "archived"),
        "raw_values": archived_rows.raw_values(dialect, "archived"),
        "own": raw_rows.raw_own(dialect, "reordered"),
        "extended": dialect.raw_plus.format("archived", "'d'", "'4'"),
    }
    columns = ["*", *map(named, parts.values(), parts)]
    apart = Stage.of("raws__apart", "Taken apart.", columns, rows.name, dialect.fence)
    return Group("raws", [given, rows, apart], list(_raw_facts(dialect)))


def _raw_facts(dialect: Dialect) -> Iterator[Reading]:
    def column(raw: str, name: str) -> str:
        return raw_rows.raw_column(dialect, raw, name)

    for name, text in _ROW.items():
        yield fact(f"a reject's column {name}", column("rejected", name.upper()), STRING, text)
    for name, text in {"b": "2", "c": None, "d": None}.items():
        value = dialect.raw_value.format("raw_names", "raw_values", dialect.string(name))
        has = dialect.raw_has.format("raw_names", dialect.string(name))
        yield fact(f"an archived row's column {name}", value, STRING, text)
        yield fact(f"an archived row has the column {name}", has, BOOL, name != "d")
    yield fact("a column added to a raw row", column("extended", "d"), STRING, "4")
    yield fact("a raw row's own column", column("own", "a"), STRING, "1")
    yield fact("a raw row's working column", column("own", "_winze_working"), STRING, None)
    for other, is_same in {"reordered": True, "swapped": False}.items():
        hashes = (raw_rows.row_hash(dialect, raw) for raw in ("archived", other))
        yield fact(f"a row's hash is that of it {other}", f"({' = '.join(hashes)})", BOOL, is_same)
    key = dialect.text(dialect.cast("key_values", VARIANT), VARIANT)
    yield fact("a reject's key", path_text(dialect, key, _TEXT, ("id",)), STRING, _ROW["words"])
    as_json = dialect.json_string.format(column("rejected", "words"))
    yield fact("text as JSON", as_json, STRING, r'"a \"b\" \\ é"')


def _hiding(dialect: Dialect) -> Group:
    given = given_texts("hiding", {"doc": list(_DOCUMENTS)}, dialect)
    extraction, paths = Extraction(dialect, given.name), list(map(parse_path, _PRIVATE))
    extraction.keep(ROW_NO, f"src.{ROW_NO}")
    whole = dialect.raw_of.format(dialect.strings(("Pin", "Doc")), "'secret', src.doc")
    raw = extraction.keep("whole", whole)
    hidden = {
        "redacted": extraction.derive(
            "redacted", raw, lambda r: raw_rows.redacted(dialect, r, paths)
        ),
        "masked": extraction.derive(
            "masked", raw, lambda r: raw_rows.masked(dialect, r, paths, "*")
        ),
    }
    readings = []
    for how, row in hidden.items():
        leaks = f"({dialect.position(dialect.string('secret'), dialect.text(row, VARIANT))} > 0)"
        cases = [(f"{quoted(text)} leaks when it is {how}", False) for text in _DOCUMENTS]
        readings.append(Reading(Value(leaks), BOOL, cases))
        pin, stand_in = raw_rows.raw_column(dialect, row, "pin"), "*" if how == "masked" else None
        readings.append(fact(f"a column that is {how}", pin, STRING, stand_in))
        doc = extraction.derive(f"{how}_doc", row, lambda r: raw_rows.raw_column(dialect, r, "doc"))
        kept = [
            (f"what stays of {quoted(text)} when it is {how}", n) for text, n in _DOCUMENTS.items()
        ]
        readings.append(Reading(Value(path_text(dialect, doc, _TEXT, ("who", "n"))), STRING, kept))
    return Group("hiding", [given, *extraction.stages("hiding")], readings)


def _digests(dialect: Dialect) -> Group:
    """An archive takes two rows with one digest for the same."""
    first, second = zip(*_COPIES, strict=True)
    given = given_texts("digests", {"a": first, "b": second}, dialect)
    digest = dialect.digest.format(", ".join(archived_rows.digestible(dialect, c) for c in "ab"))
    columns = [ROW_NO, f"COUNT(*) OVER (PARTITION BY {digest}) AS copies"]
    counted = Stage.of("digests__counted", "How many rows have each digest.", columns, given.name)
    cases = [
        (f"rows with the digest of {quoted(a)} and {quoted(b)}", _COPIES.count((a, b)))
        for a, b in _COPIES
    ]
    return Group("digests", [given, counted], [Reading(Value("copies"), INT, cases)])


def _raw(dialect: Dialect, **texts: str | None) -> str:
    values = (
        dialect.cast("NULL", STRING) if t is None else dialect.string(t) for t in texts.values()
    )
    return dialect.raw_of.format(dialect.strings(texts), ", ".join(values))
