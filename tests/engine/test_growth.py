"""Work and SQL grow in step with an expression. Work is counted in function calls."""

import json
import sys
from itertools import pairwise

import pytest

from tests.support import engine_of
from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import check_recipe
from winze_engine.model.values.types import BOOL

# Each holds one of its own kind at `{}`: its type, the innermost value, and one level.
NESTED = {
    "if": ("string", "s", "IF(i = 1, 'x', {})"),
    "if that can fail": ("int", "i", "IF(i / j > 1, CAST(s AS INT), {})"),
    "if in a condition": ("bool", "i / j > 1", "IF({}, i / j > 2, j / i > 3)"),
    "case": ("string", "s", "CASE WHEN i = 1 THEN {} ELSE 'x' END"),
    "case of a value": ("int", "i", "CASE {} WHEN 1 THEN 2 WHEN 2 THEN 3 ELSE 1 END"),
    "between": ("bool", "i > 1", "({}) BETWEEN FALSE AND TRUE"),
    "not between": ("bool", "i > 1", "({}) NOT BETWEEN FALSE AND TRUE"),
    "and, or": ("bool", "i > 1", "(({} AND i / j > 1) OR j / i > 1)"),
    "not": ("bool", "i > 1", "NOT {}"),
    "in": ("bool", "i > 1", "({}) IN (TRUE, i / j > 1)"),
    "distinct": ("bool", "i > 1", "({}) IS DISTINCT FROM TRUE"),
    "negative": ("int", "i", "-({})"),
    "cast": ("int", "i", "CAST(CAST({} AS TEXT) AS INT)"),
    "coalesce": ("int", "i", "COALESCE({}, i / j)"),
    "nullif": ("int", "i", "NULLIF({}, j)"),
    "greatest": ("string", "s", "GREATEST({}, s)"),
    "least": ("int", "i", "LEAST({}, i / j)"),
    "sum": ("int", "i", "{} + i / j"),
    "quotient": ("int", "i", "j / ({})"),
    "remainder": ("int", "i", "{} % j"),
    "compared quotient": ("int", "i", "IF(i / {} > j / i, i, j)"),
    "round": ("int", "i", "ROUND({} / j)"),
    "floor": ("int", "i", "FLOOR({} / j)"),
    "sign": ("int", "i", "SIGN({})"),
    "left": ("string", "s", "LEFT(s, LENGTH({}))"),
    "upper": ("string", "s", "UPPER(TRIM({}))"),
    "regex": ("string", "s", "REGEXP_EXTRACT({}, '(a*)', 1)"),
    "days": ("date", "d", "{} + i"),
    "interval": ("date", "d", "DATE_TRUNC('month', {} + INTERVAL '1' DAY)"),
}
# Each repeats a part: its type, the whole, the part, and what stands between two.
WIDE = {
    "case": ("int", "CASE {} END", "WHEN i / j = # THEN j / # ", ""),
    "case of a value": ("int", "CASE i / j {} END", "WHEN # THEN CAST(s AS INT) + # ", ""),
    "or": ("bool", "{}", "# / j = i", " OR "),
    "and": ("bool", "{}", "# / j = i", " AND "),
    "in": ("bool", "i / j IN ({})", "#", ", "),
    "coalesce": ("int", "COALESCE({})", "CAST(s || '#' AS INT)", ", "),
    "greatest": ("string", "GREATEST({})", "s || '#'", ", "),
    "concat": ("string", "CONCAT({})", "# / j", ", "),
}
LINKS = [
    "trim",
    "{strip_suffix: x}",
    "{split_part: [x, 2]}",
    "{regex_extract: ['(a*)', 1]}",
    "{enum_map: [a, b]}",
    "{nullif: x}, {coalesce: y}",
    "to_int, {divide: 3}, abs, {round: 0}, to_string",
    "{json_path: $" + ".member" * 20 + "}",
    "{step: twice@1}",
]
TYPES = "{s: string, i: int, j: int, d: date}"
PATHS = "{s: $.s, i: $.i, j: $.j, d: $.d}"


def macro(ref, accepts, body):
    return f"""
---
{{manifest_version: 1, ref: {ref}, version: 1, kind: sql_macro, determinism: pure,
  runtime_lock: none, accepts: {accepts}, body: {json.dumps(body)}}}"""


def model(type, mapped, more="", field="", entity=""):
    return f"""
spec_version: 1
entities:
  thing:
    grain: one row per thing
    key: [s]
    fields: {{s: {{type: string}}, i: {{type: int}}, j: {{type: int}}, d: {{type: date}},
      x: {{type: {type}{field}}}}}
    {entity}
---
mapping_version: 1
source: things
target: thing
key: {{s: {{from: $.s}}}}
fields: {{i: {{from: $.i}}, j: {{from: $.j}}, d: {{from: $.d}}, x: {mapped}}}{more}"""


def as_recipe(type, sql):
    recipe = f"{{id: r, requires: [s, i, j, d], types: {TYPES}, expr: {json.dumps(sql)}}}"
    catalog = f"""
---
catalog_version: 1
vertical: tests
canonical_fields: {{x: {{entity: thing, type: {type}, recipes: [{recipe}]}}}}"""
    return model(type, f"{{recipe: r, from: {PATHS}}}", catalog, ", canonical: x")


def as_rule(type, sql):
    rule = f"{{name: r, rule: expression, expr: {json.dumps(f'({sql}) IS NULL')}, on_fail: flag}}"
    return model(type, "{from: $.x}", entity=f"quality: [{rule}]")


def nested(name, depth):
    type, sql, level = NESTED[name]
    for _ in range(depth):
        sql = level.format(sql)
    return type, sql


def wide(name, count):
    type, whole, part, between = WIDE[name]
    return type, whole.format(between.join(part.replace("#", str(n + 1)) for n in range(count)))


def cost(text):
    """Of check, compile, preview and plan: the calls made, and the SQL written, if any is."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1
        if calls > 3_000_000:
            pytest.fail("too much work")

    engine = engine_of(text)
    sys.setprofile(count)
    try:
        if refusals := [(found.code, found.message) for found in engine.diagnostics()]:
            return calls, refusals
        files = engine.build().artifacts
        engine.preview("thing", None, False)
        engine.plan(engine_of(model("string", "{from: $.x}")))
    finally:
        sys.setprofile(None)
    return calls, sum(len(file.content) for path, file in files.items() if "thing" in path)


def assert_linear(model_of, size):
    (few_calls, little), (calls, much) = cost(model_of(size)), cost(model_of(2 * size))
    assert isinstance(much, int), much
    assert calls < 2.3 * few_calls
    assert much < 2.3 * little


@pytest.fixture(scope="module", autouse=True)
def imports_are_done():
    engine_of(as_recipe("int", "i / j")).build()


@pytest.mark.parametrize("name", NESTED)
@pytest.mark.slow
def test_a_deep_recipe(name):
    assert_linear(lambda depth: as_recipe(*nested(name, depth)), 7)


@pytest.mark.parametrize("use", [as_recipe, as_rule])
def test_thirty_choices_inside_each_other(use):
    assert_linear(lambda depth: use(*nested("if", depth)), 15)


@pytest.mark.parametrize("name", WIDE)
@pytest.mark.parametrize("use", [as_recipe, as_rule])
@pytest.mark.slow
def test_a_wide_expression(use, name):
    assert_linear(lambda count: use(*wide(name, count)), 30)


@pytest.mark.parametrize("links", LINKS)
@pytest.mark.slow
def test_a_long_chain(links):
    twice = macro("twice", "{text: string}", "IF(:text = 'a', :text || :text, UPPER(:text))")

    def chain(count):
        return model(
            "string", f"{{from: $.x, transform: [{f'{links}, ' * count}to_string]}}", twice
        )

    assert_linear(chain, 4 if "divide" in links else 12)


@pytest.mark.parametrize("name", NESTED)
@pytest.mark.slow
def test_a_deep_rule_is_written_or_refused_in_bounded_work(name):
    _, written = cost(as_rule(*nested(name, 14)))
    if isinstance(written, int):
        assert written < 1_000_000
    else:
        assert written == [("unsupported", "the expression nests too much to be written out")]


def test_inputs_that_pass_a_type_along_a_long_row_are_refused():
    names = [f"a{n}" for n in range(40)]
    sql = " AND ".join(f"{a} = {b}" for a, b in pairwise([*names, "'x'"]))
    with pytest.raises(Invalid, match="take their types from each other"):
        check_recipe(sql, tuple(names), {}, BOOL)


@pytest.mark.parametrize(
    "level", ["DATE({})", "DECIMAL({})", "ARRAY[{}]", "STRUCT({})", "INTERVAL ({})", "XOR({})"]
)
def test_what_the_parser_would_labour_or_trip_over_is_refused(level):
    sql = "i + 1"
    for _ in range(25):
        sql = level.format(sql)
    assert [code for code, _ in cost(as_rule("int", sql))[1]] == ["bad-sql"]
