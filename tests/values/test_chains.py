"""Every transform, on every database."""

import json
from decimal import Decimal
from pathlib import Path

from tests.values.support import FAILS, Case, calls, mismatches
from winze_engine.model.values.transforms import TRANSFORMS

EXAMPLES = [
    Case(**chain)
    for chain in json.loads(Path(__file__).with_name("values.json").read_text())["chains"]
]
ISO = {"parse_ts": "ISO8601"}
AWKWARD = ['{"a":1}', "{{a,b},{c,d}}", "{% if %}", "{# c #}", "@x @{y}", "it's", "${x}", "a\\b\\"]
AWKWARD += ["a\r\n\tb", "\u2028é😀", "%s :a ? $1 -- /*", "", "\"'}} {{ x"]


def case(type, transform, cases):
    return Case(type, transform, list(cases.items()))


def failing(*texts):
    return dict.fromkeys(texts, FAILS)


TEXT = [
    case("string", [], {" a ": " a ", "": "", None: None}),
    case("string", ["trim"], {"\xa0a b\r\n": "a b", "\u2003a": "\u2003a", "é ": "é", " ": ""}),
    case("string", ["upper"], {"straße": "STRASSE", "éıiς": "ÉIIΣ", "ﬁnß": "ﬁNSS", "ᾳŉǆ": "ᾼŉǄ"}),
    case("string", ["lower"], {"İI": "ii", "ΟΔΟΣ": "οδοσ", "ÉẞA": "éßa", None: None}),
    case("string", [{"strip_prefix": "é%"}], {"é%é%a": "é%a", "éa": "éa", "é%": "", None: None}),
    case("string", [{"strip_suffix": "_x"}], {"a_x_x": "a_x", "aax": "aax", "x": "x", None: None}),
    case("string", [{"split_part": ["||", 2]}], {"a||": "", "a|b": None, "a|||b": "|b", "": None}),
    case("string", [{"split_part": [".", -1]}], {"a.b.c": "c", "a": "a", "": "", None: None}),
    case("string", [{"regex_extract": [r"a(\d*)", 1]}], {"a1": "1", "a": "", "b": None}),
    case("string", [{"regex_extract": ["(a)|(b)", 2]}], {"a": None, "b": "b"}),
    case("string", [{"regex_extract": [r"\w+$", 0]}], {"é ab": "ab", "ab\n": None, "aé": None}),
    case(
        "string",
        [{"enum_map": ["NO", "Norway", "a", "NO"]}],
        {"a": "NO", "no": "no", "NO": "Norway"},
    ),
    case("string", [{"nullif": ""}, {"coalesce": "none"}], {"": "none", None: "none", " ": " "}),
    case("string", [{"replace": [".", ""]}], {"a.b.": "ab", "": "", "ab": "ab", None: None}),
    case("string", [{"replace": ["aa", r"\1$0'"]}], {"aaa": r"\1$0'a", "AA": "AA"}),
    *(case("string", [{"concat": text}], {"x": f"x{text}"}) for text in AWKWARD),
    *(case("string", [{"strip_prefix": text}, "trim"], {f"{text}x": "x"}) for text in AWKWARD),
]

NUMBERS = [
    case(
        "int", [], {"+7": 7, "\xa0-7\t": -7, "7.": 7, "1e3": 1000, "1.5E1": 15, "-0": 0, " ": None}
    ),
    case("int", ["to_int"], {str(-(2**63)): -(2**63), f"{2**63 - 1}.000": 2**63 - 1}),
    case(
        "int",
        ["to_int"],
        failing(
            "1_0", "1.55e1", "٣", "1 2", "-", "1." + "0" * 17 + "1", "1." + "0" * 30 + "1", "1e99"
        ),
    ),
    case(
        "decimal(8,2)",
        [],
        {".5": "0.50", "5.": "5.00", "9e-4": "0.00", "5e-3": "0.01", "-.001": "0.00"},
    ),
    case("decimal(8,2)", [], {"12345678901e-8": "123.46", "1e-300": "0.00", "0e99": "0.00"}),
    case(
        "decimal(8,2)",
        [],
        failing("999999.995", "Infinity", "1_0", "1e", ".", "1d", "1e999", "9" * 140_000),
    ),
    case("decimal(38,10)", [], {"9" * 28 + ".12345678905": "9" * 28 + ".1234567891"}),
    case("int", [{"to_decimal": [30, 2]}, "to_int"], {"7": 7, "7.5": FAILS, "1e19": FAILS}),
    case("int", ["to_bool", "to_int"], {"y": 1, "N": 0, "": None}),
    case("bool", ["to_int", "to_bool"], {"2": True, "0": False}),
    case("bool", [], {" True ": True, "1": True, "on": FAILS, "2": FAILS, "": None}),
    case("int", ["to_int", "abs", {"round": 0}], {"-3": 3, str(-(2**63)): FAILS}),
    case("int", ["to_int", {"nullif": -1}], {"-1": None, "1": 1}),
    case("decimal(22,2)", ["to_int"], {"7": "7.00"}),
    case("decimal(4,1)", [{"to_decimal": [5, 2]}, {"round": 1}], {"1.25": "1.3", "999.95": FAILS}),
    case(
        "decimal(12,6)",
        [{"to_decimal": [6, 0]}, {"divide": 3}],
        {"2": "0.666667", "-1": "-0.333333"},
    ),
    case("decimal(9,2)", [{"to_decimal": [6, 2]}, {"divide": 3}, {"multiply": 3}], {"1": "1.00"}),
    case(
        "decimal(8,2)",
        [{"to_decimal": [6, 2]}, {"divide": 3}, {"nullif": 1}, {"coalesce": "0.25"}],
        {"3": "0.25", "1": "0.33", None: "0.25"},
    ),
    case(
        "string",
        [{"to_decimal": [12, 10]}, "to_string"],
        {"1e-9": "0.0000000010", "0": "0.0000000000"},
    ),
    case("string", [{"to_decimal": [2, 2]}, "to_string"], {"-.5": "-0.50"}),
    case("string", ["to_int", "to_string", {"concat": "!"}], {"007": "7!", "x": FAILS}),
    case("string", ["to_bool", "to_string"], {"y": "true"}),
]

TIMES = [
    case(
        "timestamp",
        [ISO],
        {
            "2024-03-01": "2024-03-01 00:00:00",
            " 2024-03-01t10:00z ": "2024-03-01 10:00:00",
            "2024-03-01T10:00+02": "2024-03-01 08:00:00",
            "2024-03-01 23:59:59.9999999": "2024-03-01 23:59:59.999999",
            "2024-03-01 00:00:00.5 -0030": "2024-03-01 00:30:00.500000",
            "2024-03-10 02:30:00": "2024-03-10 02:30:00",
            "0001-01-01T00:00:00": "0001-01-01 00:00:00",
            **failing("infinity", "epoch", "2024", "2024-3-1", "0000-01-01", "2024-03-01Z"),
            **failing("2024-03-01 24:00:00", "2024-03-01 23:59:60", "2024-03-01 10:00:00 CET"),
            **failing("2024-03-01 10:00:00+25:00", "2023-02-29 10:00:00", "2024-03-01X10:00:00"),
        },
    ),
    case(
        "timestamp",
        [ISO, {"to_utc": "CET"}],
        {
            "2024-03-31 02:30": "2024-03-31 01:30:00",
            "2024-10-27 02:30": "2024-10-27 01:30:00",
            "2024-10-26 12:00": "2024-10-26 10:00:00",
            "2024-07-01 12:00+00": "2024-07-01 12:00:00",
        },
    ),
    case(
        "timestamp",
        [ISO, {"nullif": "1970-01-01"}, {"coalesce": "2000-01-01 09:00"}, {"to_utc": "Asia/Tokyo"}],
        {"1970-01-01T00:00Z": "2000-01-01 00:00:00", "": "2000-01-01 00:00:00"},
    ),
    case("date", [], {"2024-03-01T23:30-05:00": "2024-03-01", "1582-10-10": "1582-10-10"}),
    case("date", [], failing("2024-02-30", "2024-03-01x", "0000-01-01", "infinity", "2024/03/01")),
    case(
        "date",
        [{"parse_date": "%Y%m%d"}],
        {"20240302": "2024-03-02", **failing("202432", "20241301")},
    ),
    case("date", [{"parse_date": "%d.%m.%y"}], {"1.2.68": "2068-02-01", "1.2.69": "1969-02-01"}),
    case("date", [{"parse_date": "%B %Y"}], {"JULY 2024": "2024-07-01", "Juli 2024": FAILS}),
    case(
        "date",
        [{"parse_date": "%d/%m/%Y"}],
        failing("1/2/24", "0/1/2024", "1/1/0000", "1/1/2024 x"),
    ),
    case(
        "timestamp",
        [{"parse_ts": "%a, %-d %b %Y %I:%M %p %z"}, {"to_utc": "Asia/Tokyo"}],
        {"Fri, 1 Mar 2024 12:05 am +0100": "2024-02-29 23:05:00", "Fri, 1 Mar 2024": FAILS},
    ),
    case("string", [ISO, "to_string"], {"2024-03-01T10:00:00.120": "2024-03-01 10:00:00.12"}),
    case(
        "string",
        [{"parse_date": "ISO8601"}, {"coalesce": "2000-01-01"}, "to_string"],
        {"": "2000-01-01"},
    ),
]

ENGLISH, GERMAN = {"parse_number": "1,234.56"}, {"parse_number": "1.234,56"}
LOCAL_NUMBERS = [
    case("decimal(12,2)", [ENGLISH], {"1,234,567.89": "1234567.89", "1234": "1234.00", ".5": "0.50", " ": None, None: None, "1.005": "1.01"}),
    case("decimal(12,2)", [ENGLISH], {"(12.50)": "-12.50", "12.50-": "-12.50", "\u221212.50": "-12.50", "+1": "1.00", "$(1.00)": "-1.00", "( $1 )": "-1.00"}),
    case("decimal(12,2)", [ENGLISH], {"-$5": "-5.00", "$-5": "-5.00", "5 USD": "5.00", "CA$5 CAD": "5.00", "Rs.500": "500.00", "¥1,200": "1200.00", "5- €": "-5.00"}),
    case("decimal(12,2)", [ENGLISH], failing("12,50", "1,2345", "0,123", "1234,567", "1,234,56", ",123", "1.234,56", "1.2.3", "1 234", "12.")),
    case("decimal(12,2)", [ENGLISH], failing("-5-", "(-5)", "(5", "--5", "5+", "$", "-", "5 MIO", "5K", "50¢", "5%", "5 CR", "1e3", "1USD2", "5\n6", "9" * 11)),
    case("decimal(12,2)", [GERMAN], {"1.234,56 €": "1234.56", "12,50": "12.50", "1.234": "1234.00", "EUR\xa0-0,5": "-0.50", "12,5 zł": "12.50", "kr. 7": "7.00"}),
    case("decimal(12,2)", [GERMAN], failing("12.50", "1,234.56", "12,-", "1.23.456")),
    case("decimal(12,2)", [{"parse_number": "1\u202f234,56"}], {"1 234,5": "1234.50", "1\xa0234\u202f567": "1234567.00", "12 50": FAILS, "1.5": FAILS}),
    case("decimal(12,2)", [{"parse_number": "1'234.56"}], {"CHF 1'234.50": "1234.50", "1\u2019234": "1234.00", "12.-": FAILS, "1,234": FAILS}),
    case("decimal(12,2)", [{"parse_number": "12,50"}], {"1234,5": "1234.50", "1.234,5": FAILS}),
    case("int", [ENGLISH], {"1,234": 1234, "1,234.00": 1234, "1.5": FAILS}),
    case("int", [ENGLISH, {"coalesce": 0}], {"": 0, "x": FAILS}),
    case("decimal(8,4)", [ENGLISH, {"divide": 100}, {"to_decimal": [8, 4]}], {"1,234.5": "12.3450"}),
    case("decimal(8,3)", [{"json_path": "$.a"}, GERMAN], {'{"a": 1.234}': "1.234", '{"a": "1.234"}': "1234.000"}),
    *(Case("decimal(12,6)", [marks], [('{"a": 1.5e-5}', "0.000015"), ('{"a": "1e3"}', FAILS)], "$.v.a") for marks in (ENGLISH, GERMAN)),
    Case("decimal(8,3)", ["trim", GERMAN], [('{"a": 1.234}', "1.234"), ('{"a": "1.234"}', "1234.000")], "$.v.a"),
]  # fmt: skip

SECONDS, MILLIS, MICROS = ({"parse_ts": f"epoch_{u}"} for u in ("seconds", "millis", "micros"))
COUNTED_TIMES = [
    case("timestamp", [SECONDS], {"1709287200": "2024-03-01 10:00:00", " -1.5 ": "1969-12-31 23:59:58.500000", "0": "1970-01-01 00:00:00", "253402300799": "9999-12-31 23:59:59", "": None}),
    case("timestamp", [MILLIS], failing("1710720000")),
    case("timestamp", [SECONDS], failing("1709287200000", "253402300800", "-62135596801", "9" * 30, "1e9", "2024-03-01")),
    case("timestamp", [MILLIS], {"1709287200123": "2024-03-01 10:00:00.123000", "1709287200123.4567": "2024-03-01 10:00:00.123456", "1209600000": "1970-01-15 00:00:00", "1": "1970-01-01 00:00:00.001000"}),
    case("timestamp", [MILLIS], failing("1709287200123456", "1709287200")),
    case("timestamp", [MICROS], {"1709287200123456": "2024-03-01 10:00:00.123456", "-62135596800000000": "0001-01-01 00:00:00"}),
    case("timestamp", [MICROS], failing("1709287200123456789", "1709287200123", "1709287201")),
    case("timestamp", [SECONDS, {"to_utc": "Asia/Tokyo"}], {"1709287200": "2024-03-01 10:00:00"}),
    case("timestamp", [{"parse_ts": "excel"}], {"45352.4166666667": "2024-03-01 10:00:00", "45352.416666666664": "2024-03-01 10:00:00", "45352": "2024-03-01 00:00:00", "2958465.5": "9999-12-31 12:00:00"}),
    case("timestamp", [{"parse_ts": "excel"}, {"to_utc": "Asia/Tokyo"}], {"45352.5": "2024-03-01 03:00:00"}),
    case("date", [{"parse_date": "excel"}], {"45352.99": "2024-03-01", "1": "1900-01-01", "59": "1900-02-28", "61": "1900-03-01", " ": None}),
    case("date", [{"parse_date": "excel"}], failing("60", "0", "0.5", "-1", "2958466", "20240301", "1709287200")),
    case("timestamp", [ISO, {"to_utc": "Asia/Tokyo"}], {"2024-03-01 10:00:00 UTC": "2024-03-01 10:00:00", "2024-03-01 10:00:00.12 UTC": "2024-03-01 10:00:00.120000", "2024-03-01T10:00 UTC": "2024-03-01 10:00:00"}),
    case("timestamp", [ISO], failing("2024-03-01 10:00:00 UTC+2", "2024-03-01 10:00:00Z UTC", "2024-03-01 10:00:00 EST")),
    case("date", [], {"2024-03-01 23:00:00 UTC": "2024-03-01"}),
]  # fmt: skip

VARIANTS = [
    case(
        "variant",
        [],
        {'{"a": [0.12345678901234567891]}': {"a": [Decimal("0.12345678901234567891")]}},
    ),
    case("variant", [], {'"a"': "a", "7": 7, "null": None, " ": None, "a": FAILS}),
    case("variant", [{"json_path": "$.a"}, {"coalesce": "none"}], {'{"a":"1"}': "1", "{}": "none"}),
    case(
        "string", [{"json_path": "$.a"}, {"json_path": "$[1]"}, "to_string"], {'{"a":[1,"b"]}': "b"}
    ),
    case(
        "int",
        [{"json_path": "$.a"}, {"nullif": "-"}, "to_int"],
        {'{"a":"3"}': 3, '{"a":"-"}': None},
    ),
    case("variant", ["to_int"], {"07": 7}),
    case("variant", [{"parse_date": "ISO8601"}], {"2024-03-01": "2024-03-01"}),
]


def test_the_examples(database):
    assert mismatches(database, EXAMPLES) == []


def test_text(database):
    assert mismatches(database, TEXT) == []


def test_numbers(database):
    assert mismatches(database, NUMBERS) == []


def test_dates_and_times(database):
    assert mismatches(database, TIMES) == []


def test_numbers_as_people_write_them(database):
    assert mismatches(database, LOCAL_NUMBERS) == []


def test_times_that_are_counts(database):
    assert mismatches(database, COUNTED_TIMES) == []


def test_a_column_of_numbers_has_no_marks_to_read(database):
    number = case("decimal(8,3)", [GERMAN], {"1.234": "1.234", "-12.5": "-12.500"})
    for type in ("DECIMAL(8, 3)", "FLOAT8" if database.name == "postgres" else "DOUBLE"):
        assert mismatches(database, [number], type) == []


def test_variants(database):
    assert mismatches(database, VARIANTS) == []


def test_every_transform_has_a_case():
    cases = TEXT + NUMBERS + TIMES + VARIANTS + LOCAL_NUMBERS
    # `convert` needs a table of rates, and has tests/money.
    named = {call.name for case in cases for call in calls(case.transform)}
    assert named == TRANSFORMS.keys() - {"convert"}
