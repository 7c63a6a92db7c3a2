"""What is refused before any SQL is written, and what counts as the same."""

import subprocess
import sys

import pytest

from tests.values.support import chain
from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import check_recipe, parse_expression
from winze_engine.model.values.literals import parse_literal
from winze_engine.model.values.paths import Path, parse_path
from winze_engine.model.values.patterns import check_capture, parse_pattern
from winze_engine.model.values.types import BOOL, DATE, INT, STRING, VARIANT, decimal, parse_type
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.dialects.duckdb import DUCKDB
from winze_engine.sql.scalars.extraction import Extraction
from winze_engine.sql.scalars.trials import try_chain, try_expression, try_recipe
from winze_engine.sql.text.quoting import shorten
from winze_engine.targets.dbt import macros as dbt_macros
from winze_engine.targets.sqlmesh import macros as sqlmesh_macros

ISO = {"parse_ts": "ISO8601"}
CENTS = {"to_decimal": [10, 2]}
COLUMNS = {"total": decimal(10, 2), "qty": INT, "name": STRING, "day": DATE, "doc": VARIANT}


def refusal(function, *args):
    with pytest.raises(Invalid) as raised:
        function(*args)
    assert raised.value.help
    return raised.value


def test_a_path_has_one_spelling():
    path = parse_path("""$["it's"]['lines'][02].unit-price""")
    assert path == Path("it's", ("lines", 2, "unit-price"))
    assert str(path) == r"$['it\'s'].lines[2]['unit-price']"
    assert parse_path(str(path)) == path


@pytest.mark.parametrize(
    "text",
    [
        *("a", "$", "$[0]", "$.", "$..a", "$.a[*]", "$.a[-1]", "$.a b", "$['']", "$['a\nb']"),
        *("$['{{ a }}']", "$['${a}']", "$.@start_ds", "$['a@@b']", "$.a['*']", '$.a["it\'s"]'),
    ],
)
def test_bad_paths(text):
    assert refusal(parse_path, text).code == "bad-path"


@pytest.mark.parametrize(
    ("text", "type", "canonical"),
    [
        ("010", "string", "010"),
        ("+010.0", "int", "10"),
        ("-0.00", "decimal(2,2)", "0"),
        ("1.10e1", "decimal(4,2)", "11"),
        ("0." + "1" * 38, "decimal(38,38)", "0." + "1" * 38),
        ("Yes", "bool", "true"),
        ("2024-03-01T10:00+02:00", "timestamp", "2024-03-01 08:00:00"),
        ("NaN", "variant", '"NaN"'),
    ],
)
def test_literals(text, type, canonical):
    assert parse_literal(text, parse_type(type)) == canonical


@pytest.mark.parametrize(
    ("text", "type"),
    [
        *[("1.5", "int"), (str(2**63), "int"), ("1.005", "decimal(4,2)"), ("100", "decimal(4,2)")],
        *[("2024-02-30", "date"), ("now", "timestamp"), ("on", "bool"), ("a\0", "string")],
    ],
)
def test_bad_literals(text, type):
    assert refusal(parse_literal, text, parse_type(type)).code == "bad-value"


@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        *[("(?=a)", "lookahead"), (r"(a)\1", "backreference"), (r"\bx", "word boundary")],
        *[("(?i)a", "flag"), (r"\p{L}", "Unicode class"), ("[[:alpha:]]", "POSIX class")],
        *[("a++", "possessive"), ("a{256}", "count"), ("(a{100}){100}", "nested counts")],
        *[("(a", "never closed"), ("[a", "never closed"), ("a)", "closes nothing")],
        *[("*a", "repeats nothing"), ("[z-a]", "range"), ("(" * 500, "nested"), ("a\\", "end")],
    ],
)
def test_patterns_are_refused_by_name(pattern, named):
    error = refusal(parse_pattern, pattern)
    assert error.code == "bad-pattern" and named in error.message


@pytest.mark.parametrize("pattern", ["(a|ab)", "(a?)(ab)?", "(.*?),", "(a)+", ".*(abc|b)", "(|a)"])
def test_extraction_refuses_what_engines_would_match_differently(pattern):
    assert refusal(check_capture, pattern, 1).code == "bad-pattern"


@pytest.mark.parametrize(
    "pattern", [r".*@(.*)", r"(\d+(?:\.\d+)?)", r".*\.(jpg|jpeg)$", r"(?:^|;)id=(\w+)", "(ab|a)"]
)
def test_extraction_accepts_everyday_patterns(pattern):
    assert chain("string", [{"regex_extract": [pattern, 1]}]).type == STRING


@pytest.mark.parametrize(
    ("type", "transform", "code", "index", "hint"),
    [
        ("string", ["trim", "uper"], "unknown-transform", 1, "`upper`"),
        ("string", [{"trim": "x"}], "bad-argument", 0, "`trim`"),
        ("string", [{"enum_map": ["a"]}], "bad-argument", 0, "from, to"),
        ("string", [{"enum_map": ["a", "b", "a", "c"]}], "bad-argument", 0, "remove"),
        ("string", [{"split_part": [",", 0]}], "bad-argument", 0, "first is 1"),
        ("string", [{"regex_extract": ["(a)", 2]}], "bad-argument", 0, "to 1"),
        ("string", ["to_int", "trim"], "type-mismatch", 1, "to_string"),
        ("int", ["abs"], "type-mismatch", 0, "to_int"),
        ("int", ["trim"], "type-mismatch", None, "to_int"),
        ("int", ["to_int", {"coalesce": "x"}], "bad-value", 1, "whole number"),
        ("decimal(5,2)", [CENTS], "type-mismatch", None, "{to_decimal: [5, 2]}"),
        ("decimal(12,2)", [CENTS, {"multiply": "1.5"}], "type-mismatch", None, "to_decimal"),
        ("decimal(12,2)", [CENTS, {"divide": "0.0"}], "bad-argument", 1, "another"),
        ("decimal(38,38)", [{"to_decimal": [38, 38]}, {"divide": 3}], "type-mismatch", None, "30"),
        ("date", [{"parse_date": "%Y-%M-%d"}], "bad-argument", 0, "`%m` is the month"),
        ("date", [{"parse_date": "yyyy-MM-dd"}], "bad-argument", 0, "ISO8601"),
        ("timestamp", [ISO, {"to_utc": "Europe/Pari"}], "bad-argument", 1, "Europe/Paris"),
        ("timestamp", [ISO, {"to_utc": "CET"}, {"to_utc": "CET"}], "type-mismatch", 2, "one"),
    ],
)
def test_bad_chains(type, transform, code, index, hint):
    error = refusal(chain, type, transform)
    assert (error.code, error.at) == (code, () if index is None else ("transform", index))
    assert hint in error.help


def test_chains_of_equal_meaning_are_equal():
    assert chain("string", ["to_string"]) == chain("string")
    assert chain("int", ["to_string", "to_int"]) == chain("int")
    assert chain("int", ["to_int", {"nullif": "+01"}]) == chain("int", ["to_int", {"nullif": 1}])
    pairs = chain("string", [{"enum_map": ["b", "y", "a", "x"]}])
    assert pairs == chain("string", [{"enum_map": ["a", "x", "b", "y"]}])
    assert (pairs.enum_values, pairs.can_fail) == (("x", "y"), False)


def test_zones():
    paris = chain("timestamp", [ISO, {"to_utc": "Europe/Paris"}])
    assert chain("timestamp", [ISO], "Europe/Paris") == paris
    assert chain("timestamp", [ISO]).zone_is_guessed
    assert not paris.zone_is_guessed and not chain("timestamp", [ISO], "UTC").zone_is_guessed
    assert refusal(chain, "timestamp", [ISO, {"to_utc": "Asia/Tokyo"}], "UTC").at == ("zone_in",)
    assert refusal(chain, "string", [], "UTC").at == ("zone_in",)


@pytest.mark.parametrize(
    ("text", "code", "named"),
    [
        ("totl > 0", "unknown-column", "`total`"),
        ("t.total > 0", "bad-sql", "qualified"),
        ("qty IN (SELECT 1)", "bad-sql", "query"),
        ("SUM(qty) > 0", "bad-sql", "aggregate"),
        ("LAG(qty) OVER () > 0", "bad-sql", "window"),
        ("day < CURRENT_DATE", "bad-sql", "another run"),
        ("day < now()", "bad-sql", "another run"),
        ("RANDOM() > 0.5", "bad-sql", "another run"),
        ("SQRT(qty) > 1", "bad-sql", "every engine"),
        ("lenght(name) > 1", "bad-sql", "`length`"),
        ("CAST(qty AS DOUBLE) > 1", "bad-sql", "DOUBLE"),
        ("qty > 0; DROP TABLE t", "bad-sql", "one"),
        ("qty >", "bad-sql", "cannot read"),
        ("qty total", "bad-sql", "cannot read"),
        ("'open", "bad-sql", "cannot read"),
        ("", "bad-sql", "one"),
        ("(" * 900 + "1" + ")" * 900, "bad-sql", "nested"),
        ("ROUND(total, qty)", "bad-sql", "constant"),
        ("SUBSTRING(name, 0, 1)", "bad-sql", "engines differ"),
        ("UPPER(name, name)", "bad-sql", "2 arguments"),
        ("name > 1", "type-mismatch", "string and int"),
        ("name + 1", "type-mismatch", "string"),
        ("qty AND TRUE", "type-mismatch", "bool"),
        ("doc = doc", "type-mismatch", "JSON"),
        ("day > '2024-13-01'", "bad-value", "date"),
    ],
)
def test_bad_expressions(text, code, named):
    error = refusal(parse_expression, text, COLUMNS)
    assert error.code == code and named in error.message + error.help


def test_spelling_is_no_change_to_an_expression():
    expression = parse_expression("ifnull(TOTAL,0)/qty  between 1 and (2.0) -- why", COLUMNS)
    assert expression == parse_expression("COALESCE(total, 0) / qty BETWEEN 1 AND 2", COLUMNS)
    assert (expression.columns, expression.type) == (("qty", "total"), BOOL)
    assert expression.tree.op == "between"


@pytest.mark.parametrize("name", ["select", "case", "end", "when", "from", "date", "left", "in"])
def test_a_column_may_be_named_like_a_keyword(name):
    text = "CASE WHEN {0} IN (1) THEN {0} ELSE -{0} END > ABS({0})"
    bare, quoted = (parse_expression(text.format(n), {name: INT}) for n in (name, f'"{name}"'))
    assert bare == quoted


def test_a_recipe_infers_the_types_of_its_inputs():
    expr = "CASE WHEN paid AND due > DATE '2024-01-01' THEN amount * LENGTH(code) END"
    recipe = check_recipe(expr, ("amount", "code", "due", "paid", "unused"), {}, decimal(8, 2))
    kinds = {name: chain.type.kind for name, chain in recipe.inputs}
    assert kinds == {"amount": "decimal", "code": "string", "due": "date", "paid": "bool"}


@pytest.mark.parametrize(
    ("expr", "code"),
    [(None, "bad-sql"), ("a || b", "type-mismatch"), ("IF(a < b, 1, 0)", "type-mismatch")],
)
def test_bad_recipes(expr, code):
    assert refusal(check_recipe, expr, ("a", "b"), {}, INT).code == code


@pytest.mark.parametrize("name", DIALECTS)
def test_sql_grows_in_step_with_the_chain(name):
    def size(repeats):
        steps = ["trim", "upper", {"strip_prefix": "a"}, {"nullif": "b"}, "to_int", "to_string"]
        extraction = Extraction(DIALECTS[name], "t")
        value = extraction.read("f", Path("v"), chain("string", steps * repeats))
        return len(str(extraction.stages("t"))) + len(value.sql + value.failed)

    assert size(8) < 2.2 * size(4)


def test_what_cannot_be_written_out_is_refused_by_the_check():
    thirds = ["to_int", *[{"divide": "3" * 15}] * 3, {"to_decimal": [9, 2]}]
    product = f"a * {'7' * 30} * {'7' * 30}"
    nested = "UPPER(" * 20 + "name" + ")" * 20
    refusals = [
        refusal(try_chain, DUCKDB, chain("decimal(9,2)", thirds)),
        refusal(try_recipe, DUCKDB, check_recipe(product, ("a",), {"a": INT}, INT)),
        refusal(try_expression, DUCKDB, parse_expression(f"{product} > 1", {"a": INT})),
        refusal(try_expression, DIALECTS["postgres"], parse_expression(nested, COLUMNS)),
    ]
    assert {error.code for error in refusals} == {"unsupported"}


@pytest.mark.parametrize("name", DIALECTS)
@pytest.mark.parametrize("target", [sqlmesh_macros, dbt_macros])
def test_a_typical_source_is_two_layers_of_short_lines(name, target):
    extraction = Extraction(target.with_macro_calls(DIALECTS[name]), "t")
    chains = [chain(type) for type in ("int", "bool", "date", "timestamp", "string")]
    chains += [chain("decimal(10,2)", [{"strip_suffix": " EUR"}, CENTS]), chain("string", ["trim"])]
    values = [extraction.read(f"field{n}", Path("column"), c) for n, c in enumerate(chains)]
    names, bodies = zip(*((s.name, s.sql) for s in extraction.stages("t")), strict=True)
    lines = "\n".join([*bodies, *(value.failed or value.sql for value in values)]).splitlines()
    assert [name.removesuffix("_rows") for name in names] == ["t__text", "t__typed"]
    assert max(map(len, lines)) < 100


def test_long_names_are_shortened_apart():
    names = {shorten("é" * 40 + end, 63) for end in "ab"}
    assert len(names) == 2 and all(len(name.encode()) <= 63 for name in names)
    assert shorten("a" * 63, 63) == "a" * 63


def test_sqlglot_is_loaded_only_for_users_sql():
    script = "import sys, winze_engine; print('sqlglot' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
