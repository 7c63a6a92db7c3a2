"""The transforms of text."""

from winze_engine.sql.selfcheck.cases.case import case

# What SQL, Jinja, SQLMesh or a driver might take for its own.
AWKWARD = ['{"a":1}', "{{a,b},{c,d}}", "{% if %}", "{# c #}", "@x @{y}", "it's", "${x}", "a\\b\\"]
AWKWARD += ["a\r\n\tb", "\u2028é😀", "%s :a ? $1 -- /*", "", "\"'}} {{ x"]

TEXT = [
    case("string", ["trim"], {"\t a \n": "a", "": ""}),
    case("string", [{"split_part": [" ", 2]}], {"Ann Lee": "Lee", "Ann": None}),
    case("string", [{"regex_extract": ["ord-(\\d+)", 1]}], {"ord-12": "12", "x": None}),
    case("string", [{"concat": " - {{ x }} @y '; --"}], {"a": "a - {{ x }} @y '; --", None: None}),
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
