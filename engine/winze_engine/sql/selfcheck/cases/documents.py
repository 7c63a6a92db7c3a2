"""JSON: variants, paths into a document, and what is not JSON."""

from decimal import Decimal

from winze_engine.sql.selfcheck.cases.case import FAILS, Step, case, failing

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

WIDE = "12345678901234567890.123456789"
DOCUMENT = (
    f'{{"a": {{"b": "x \\"1\\" \\u00e9\\\\", "n": null}}, "wide": {WIDE}, "big": 9007199254740993,'
    ' "list": [{"b": -1}, true], "gap": [null, "null"],'
    ' "Order No.?": "7", "0": "key", "{{ x }}": "y", "s": "null",'
    ' "text": "{\\"k\\": 1.50}"}'
)
# A path into that, a type, a chain and the value.
MEMBERS: list[tuple[str, str, list[Step], object]] = [
    ("$.v.a.b", "string", [], 'x "1" é\\'),
    ("$.v.a.n", "string", [], None),
    ("$.v.a.b.c", "string", [], FAILS),
    ("$.v.A.b", "string", [], None),
    ("$.v.s", "string", [], "null"),
    ("$.v.s[0]", "string", [], FAILS),
    ("$.v.wide", "decimal(38,9)", [], WIDE),
    ("$.v.big", "int", [], 9007199254740993),
    ("$.v.list[0].b", "int", [], -1),
    ("$.v.list[1]", "bool", [], True),
    ("$.v.gap[0]", "string", [], None),
    ("$.v.gap[1]", "string", [], "null"),
    ("$.v.list[2]", "string", [], None),
    ("$.v.list['0']", "string", [], FAILS),
    ("$.v.list", "string", [], '[{"b":-1},true]'),
    ("$.v['Order No.?']", "int", [], 7),
    ("$.v['0']", "string", [], "key"),
    ("$.v[0]", "string", [], FAILS),
    ("$.v.list.b", "variant", [], FAILS),
    ("$.v.a.n.c", "string", [], None),
    ("$.v.nothing.c[0]", "string", [], None),
    ("$.v.list", "string", [{"json_path": "$.b"}, "to_string"], FAILS),
    ("$.v['{{ x }}']", "string", [], "y"),
    ("$.v.text", "string", [{"json_path": "$.k"}, "to_string"], "1.50"),
    ("$.v.s", "variant", [], "null"),
    ("$.v.a.n", "variant", [], None),
    ("$.v.wide", "variant", [], Decimal(WIDE)),
    ("$.v.list", "variant", [], [{"b": -1}, True]),
]

_MALFORMED = ["{", "a", '{"a":1,}', "{'a':1}", '{"a":NaN}', '{"a":01}', '{"a":1} x', "{},{}"]
_MALFORMED += ['{"a":"\n"}', "{1:2}", '{"a":-inf}', '{"a":1}]', '{"a":1 2}', '{"a":"\\x"}']
_MALFORMED += ['{"a":[1}]', '{"a":"b}', '{"a":\x02}', '{"a":truefalse}', '{"a":.5}', '{"a"}']
STRICT_JSON = case(
    "string",
    [],
    {
        **failing(*_MALFORMED, "7"),
        " ": None,
        "null": None,
        '{"a":1.10}': "1.10",
        ' {"a" : 1E3}\n': "1E3",
        '{"a":",] nan 1"}': ",] nan 1",
        '{"b":[[],{},[{"c":[null]}]],"a":"\\ud83d\\ude00\\/"}': "😀/",
    },
    "$.v.a",
)
