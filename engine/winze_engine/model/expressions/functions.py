"""The operators and functions that a user's SQL expression may hold."""

from msgspec import Struct


class Signature(Struct, frozen=True):
    """Each parameter is a kind of type, `number`, `time`, `any`, or `same` for one shared type.

    A parameter may end in `!` for a constant, in `?` if optional, or in `*` if it repeats.
    """

    parameters: str
    result: str


_COMPARISON = Signature("same same", "bool")
_ARITHMETIC = Signature("number number", "number")
_TEXT_TEST = Signature("string string", "bool")

COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
DATE_PARTS = ("year", "quarter", "month", "day", "hour", "minute")
DATE_UNITS = ("year", "quarter", "month", "week", "day")

OPERATORS: dict[str, Signature] = {
    **dict.fromkeys((*COMPARISONS, "is distinct from"), _COMPARISON),
    **dict.fromkeys(("+", "-", "*", "/", "%"), _ARITHMETIC),
    "and": Signature("bool bool*", "bool"),
    "or": Signature("bool bool*", "bool"),
    "not": Signature("bool", "bool"),
    "negative": Signature("number", "number"),
    "is null": Signature("any", "bool"),
    "between": Signature("same same same", "bool"),
    "in": Signature("same same*", "bool"),
    "||": Signature("any any", "string"),
    "like": _TEXT_TEST,
}

NAMED_FUNCTIONS: dict[str, Signature] = {
    **dict.fromkeys(("coalesce", "greatest", "least"), Signature("same*", "same")),
    "nullif": Signature("same same", "same"),
    **dict.fromkeys(("abs", "floor", "ceil"), Signature("number", "number")),
    **dict.fromkeys(("round", "trunc"), Signature("number int!?", "number")),
    "sign": Signature("number", "int"),
    **dict.fromkeys(("upper", "lower", "md5"), Signature("string", "string")),
    **dict.fromkeys(("trim", "ltrim", "rtrim"), Signature("string string!?", "string")),
    **dict.fromkeys(("starts_with", "ends_with", "contains"), _TEXT_TEST),
    **dict.fromkeys(("left", "right"), Signature("string int", "string")),
    **dict.fromkeys(("lpad", "rpad"), Signature("string int! string!", "string")),
    "length": Signature("string", "int"),
    "strpos": Signature("string string", "int"),
    "substring": Signature("string int int?", "string"),
    "replace": Signature("string string string", "string"),
    "split_part": Signature("string string! int!", "string"),
    "concat": Signature("any*", "string"),
    "concat_ws": Signature("string! any*", "string"),
    "regexp_like": Signature("string string!", "bool"),
    "regexp_extract": Signature("string string! int!", "string"),
    "regexp_replace": Signature("string string! string! string!?", "string"),
    **dict.fromkeys(DATE_PARTS, Signature("time", "int")),
    "date_trunc": Signature("string! time", "time"),
}

FUNCTIONS = OPERATORS | NAMED_FUNCTIONS

SYNONYMS = {
    "ceiling": "ceil",
    "char_length": "length",
    "character_length": "length",
    "ifnull": "coalesce",
    "instr": "strpos",
    "mod": "%",
    "nvl": "coalesce",
    "regexp_matches": "regexp_like",
    "substr": "substring",
}
