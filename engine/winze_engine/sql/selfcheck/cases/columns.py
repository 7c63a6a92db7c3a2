"""A source's columns that are not text. Each is read alike whether or not its type is declared."""

from winze_engine.sql.selfcheck.cases.case import FAILS, Case, case
from winze_engine.sql.selfcheck.cases.documents import WIDE
from winze_engine.sql.selfcheck.cases.numbers import GERMAN
from winze_engine.sql.selfcheck.cases.times import ISO

_IN_TOKYO = [ISO, {"to_utc": "Asia/Tokyo"}]
_ZONED, _NAIVE = "2024-11-03 04:00:00.25+00:00", "2024-03-10 02:30:00.000001"
_FLOATS = ("12000000", "9.95", "-0.0005", "12345678.125", "9007199254740991")

# By the column's type, which is a field's, or one of `native_types.py`.
COLUMNS: dict[str, list[Case]] = {
    "zoned_time": [
        case("timestamp", _IN_TOKYO, {_ZONED: "2024-11-03 04:00:00.250000"}),
        case("string", [], {"2024-03-01 02:00:00+02:00": "2024-03-01 00:00:00Z", None: None}),
    ],
    "timestamp": [
        case("timestamp", _IN_TOKYO, {_NAIVE: "2024-03-09 17:30:00.000001"}),
        case("string", [], {_NAIVE: _NAIVE, "2024-03-10 02:30:00": "2024-03-10 02:30:00"}),
    ],
    "date": [case("string", [], {"2024-03-01": "2024-03-01"})],
    "decimal(38,9)": [
        case("string", [], {WIDE: WIDE}),
        case("decimal(8,3)", [GERMAN], {"1.234": "1.234"}),
    ],
    "int": [case("string", [], {"9007199254740993": "9007199254740993"})],
    "float": [
        case("string", [], {text: text for text in _FLOATS}),
        case("decimal(6,4)", [], {"0.00005": "0.0001", "1e30": FAILS}),
    ],
    "bool": [case("string", [], {"true": "true"})],
    "struct": [case("decimal(38,9)", [], {WIDE: WIDE}, "$.v.wide")],
    "json": [
        case("variant", [], {'"a"': "a", "[1]": [1]}),
        case("string", [], {'"a \\"b\\""': 'a "b"', "null": None, "1.5": "1.5", None: None}),
        case(
            "int",
            [],
            {'{"a": [9007199254740993]}': 9007199254740993, '"7"': FAILS, "{}": None},
            "$.v.a[0]",
        ),
    ],
}
