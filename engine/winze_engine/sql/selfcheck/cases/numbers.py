"""Casts to numbers and booleans, and the transforms of numbers."""

from msgspec import structs

from winze_engine.model.values.number_formats import ANY_CURRENCY
from winze_engine.sql.selfcheck.cases.case import FAILS, Case, case, failing

NUMBERS = [
    case(
        "int",
        ["to_int"],
        {
            "7": 7,
            " 7 ": 7,
            "007": 7,
            "7.0": 7,
            "": None,
            None: None,
            "1.5": FAILS,
            "1,234": FAILS,
            "0x10": FAILS,
            "9223372036854775808": FAILS,
        },
    ),
    case("int", ["to_int", {"coalesce": 0}], {None: 0, "abc": FAILS}),
    case("int", [{"nullif": "N/A"}, "to_int"], {"N/A": None, "3": 3}),
    case(
        "decimal(8,2)",
        [{"to_decimal": [8, 2]}],
        {
            "1.005": "1.01",
            "-1.005": "-1.01",
            "1e3": "1000.00",
            "12,50": FAILS,
            "NaN": FAILS,
            "1000000": FAILS,
        },
    ),
    case(
        "decimal(12,2)",
        [{"to_decimal": [10, 0]}, {"divide": 100}, {"to_decimal": [12, 2]}],
        {"1999": "19.99"},
    ),
    case("bool", ["to_bool"], {"YES": True, "f": False, "0": False, "maybe": FAILS}),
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
        failing("999999.995", "Infinity", "1_0", "1e", ".", "1d", "1e999"),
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

ENGLISH, GERMAN = {"parse_number": "1,234.56"}, {"parse_number": "1.234,56"}
_IN_ANY_CURRENCY = [
    case(
        "decimal(12,2)",
        [ENGLISH],
        {
            "1,234,567.89": "1234567.89",
            "1234": "1234.00",
            ".5": "0.50",
            " ": None,
            None: None,
            "1.005": "1.01",
        },
    ),
    case(
        "decimal(12,2)",
        [ENGLISH],
        {
            "(12.50)": "-12.50",
            "12.50-": "-12.50",
            "\u221212.50": "-12.50",
            "+1": "1.00",
            "$(1.00)": "-1.00",
            "( $1 )": "-1.00",
        },
    ),
    case(
        "decimal(12,2)",
        [ENGLISH],
        {
            "-$5": "-5.00",
            "$-5": "-5.00",
            "5 USD": "5.00",
            "CA$5 CAD": "5.00",
            "Rs.500": "500.00",
            "¥1,200": "1200.00",
            "5- €": "-5.00",
        },
    ),
    case(
        "decimal(12,2)",
        [ENGLISH],
        failing(
            "12,50",
            "1,2345",
            "0,123",
            "1234,567",
            "1,234,56",
            ",123",
            "1.234,56",
            "1.2.3",
            "1 234",
            "12.",
        ),
    ),
    case(
        "decimal(12,2)",
        [ENGLISH],
        failing(
            "-5-",
            "(-5)",
            "(5",
            "--5",
            "5+",
            "$",
            "-",
            "5 MIO",
            "5K",
            "50¢",
            "5%",
            "5 CR",
            "1e3",
            "1USD2",
            "5\n6",
            "9" * 11,
        ),
    ),
    case(
        "decimal(12,2)",
        [GERMAN],
        {
            "1.234,56 €": "1234.56",
            "12,50": "12.50",
            "1.234": "1234.00",
            "EUR\xa0-0,5": "-0.50",
            "12,5 zł": "12.50",
            "kr. 7": "7.00",
        },
    ),
    case("decimal(12,2)", [GERMAN], failing("12.50", "1,234.56", "12,-", "1.23.456")),
    case(
        "decimal(12,2)",
        [{"parse_number": "1\u202f234,56"}],
        {"1 234,5": "1234.50", "1\xa0234\u202f567": "1234567.00", "12 50": FAILS, "1.5": FAILS},
    ),
    case(
        "decimal(12,2)",
        [{"parse_number": "1'234.56"}],
        {"CHF 1'234.50": "1234.50", "1\u2019234": "1234.00", "12.-": FAILS, "1,234": FAILS},
    ),
    case("decimal(12,2)", [{"parse_number": "12,50"}], {"1234,5": "1234.50", "1.234,5": FAILS}),
    case("int", [ENGLISH], {"1,234": 1234, "1,234.00": 1234, "1.5": FAILS}),
    case("int", [ENGLISH, {"coalesce": 0}], {"": 0, "x": FAILS}),
    case(
        "decimal(8,4)", [ENGLISH, {"divide": 100}, {"to_decimal": [8, 4]}], {"1,234.5": "12.3450"}
    ),
    case(
        "decimal(8,3)",
        [{"json_path": "$.a"}, GERMAN],
        {'{"a": 1.234}': "1.234", '{"a": "1.234"}': "1234.000"},
    ),
    *(
        Case(
            "decimal(12,6)",
            [marks],
            [('{"a": 1.5e-5}', "0.000015"), ('{"a": "1e3"}', FAILS)],
            "$.v.a",
        )
        for marks in (ENGLISH, GERMAN)
    ),
    Case(
        "decimal(8,3)",
        ["trim", GERMAN],
        [('{"a": 1.234}', "1.234"), ('{"a": "1.234"}', "1234.000")],
        "$.v.a",
    ),
]
LOCAL_NUMBERS = [
    *(structs.replace(one, currency=ANY_CURRENCY) for one in _IN_ANY_CURRENCY),
    case("decimal(9,2)", [ENGLISH], {"(1,234.5)": "-1234.50"} | failing("$5", "5 €", "USD 5")),
]
