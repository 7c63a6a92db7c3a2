"""Users' SQL, as rules and as recipes, on every database."""

from fractions import Fraction
from random import Random

import pytest
from sqlglot.tokens import Tokenizer

from tests.databases import in_the_selfcheck
from tests.values import oracle
from tests.values.support import FAILS, create_table, query, select, shown
from winze_engine.diagnostics import Invalid
from winze_engine.model.expressions.expressions import check_recipe, parse_expression
from winze_engine.model.expressions.functions import FUNCTIONS
from winze_engine.model.values.paths import Path
from winze_engine.model.values.patterns import parse_pattern
from winze_engine.model.values.types import STRING, VARIANT, parse_type
from winze_engine.sql.scalars.expressions import render_expression
from winze_engine.sql.selfcheck.cases.expressions import EXPRESSIONS, MATCHES, ROW

TYPES = {name: parse_type(type) for name, (type, _) in ROW.items()}


def compute(database, table, recipes):
    def extract(extraction):
        return [
            extraction.compute(f"f{i}", recipe, {alias: Path(alias) for alias, _ in recipe.inputs})
            for i, recipe in enumerate(recipes)
        ]

    return select(database, table, extract, [recipe.type for recipe in recipes])


@in_the_selfcheck
def test_rules(database):
    dialect = database.dialect
    names = {name: "json" if type == "variant" else type for name, (type, _) in ROW.items()}
    if dialect.type_name(VARIANT) == dialect.type_name(STRING):
        names = {name: type for name, type in names.items() if type != "json"}
    table = create_table(database, list(ROW), [[text for _, text in ROW.values()]], names)
    expressions = [parse_expression(text, TYPES) for text in EXPRESSIONS]
    columns = {name: dialect.identifier(name) for name in ROW}

    def write(dialect):
        values = [render_expression(expression, dialect, columns) for expression in expressions]
        return f"SELECT {', '.join(f'{v.sql}, {v.failed or False}' for v in values)} FROM {table}"

    [row] = query(database, write)
    results = zip(EXPRESSIONS, expressions, row[::2], row[1::2], strict=True)
    assert {
        text: FAILS if f else shown(database, v, e.type) for text, e, v, f in results
    } == EXPRESSIONS


def test_every_function_has_a_case():
    trees = [parse_expression(text, TYPES).tree for text in EXPRESSIONS]
    assert set(FUNCTIONS) <= {node.op for tree in trees for node in tree.walk()}


def test_normalised_text_reads_back_as_itself():
    expressions = [parse_expression(text, TYPES) for text in EXPRESSIONS]
    assert [parse_expression(e.text, TYPES).text for e in expressions] == [
        e.text for e in expressions
    ]


def test_recipes(database):
    rows = [
        ["7", "2"],
        ["1e-3", "0.0001"],
        ["1", "0"],
        ["0.1234567891", "1"],
        [None, "x"],
        ["", "3"],
    ]
    table = create_table(database, ["a", "b"], rows)
    cents, whole, text = map(parse_type, ("decimal(8,2)", "int", "string"))
    recipes = [
        check_recipe("a / b", ("a", "b"), {}, cents),
        check_recipe("a / NULLIF(b, 0)", ("a", "b"), {"a": cents, "b": whole}, cents),
        check_recipe("a / b", ("a", "b"), {}, whole),
        check_recipe("COALESCE(a, b)", ("a", "b"), {}, text),
        check_recipe(None, ("a",), {}, cents),
    ]
    assert compute(database, table, recipes) == [
        ["3.50", "3.50", FAILS, "7", "7.00"],
        ["10.00", FAILS, 10, "1e-3", "0.00"],
        [FAILS, None, FAILS, "1", "1.00"],
        [FAILS, "0.12", FAILS, "0.1234567891", "0.12"],
        [FAILS, FAILS, FAILS, "x", None],
        [None, None, None, "", None],
    ]


@pytest.mark.seldom_on("trino", "bigquery")
def test_a_recipe_so_deep_that_its_parts_are_named(database):
    sql = "a"
    for n in range(25):
        sql = f"CASE {sql} WHEN {n} THEN {n + 1} WHEN -1 THEN a / b ELSE 99 END"
    whole = parse_type("int")
    recipe = check_recipe(sql, ("a", "b"), {"a": whole, "b": whole}, whole)
    table = create_table(database, ["a", "b"], [["0", "0"], ["5", "0"], ["-1", "0"], ["-1", "-1"]])
    assert compute(database, table, [recipe]) == [[25], [99], [FAILS], [25]]


@pytest.mark.seldom_on("trino", "bigquery")
def test_generated_arithmetic(database, seed=5):
    random = Random(seed)
    types = {"a": "decimal(6,2)", "b": "int", "c": "decimal(38,4)", "d": "decimal(18,3)"}
    types = {name: parse_type(type) for name, type in types.items()}

    def formula(depth):
        """The same formula in SQL and as a function of a row."""
        if depth == 0 or random.random() < 0.2:
            leaf = random.choice([*types, *types, "3", "0.25", "-100"])
            return leaf, lambda row: Fraction(row.get(leaf, leaf))
        (left, first), (right, second) = formula(depth - 1), formula(depth - 1)
        spelling, apply = random.choice(OPERATIONS)
        return spelling.format(left, right), lambda row: apply(first(row), second(row))

    def expected(evaluate, row, type):
        try:
            return oracle.as_field(evaluate(row), type)
        except (ValueError, ZeroDivisionError):
            return FAILS

    def number(type):
        limit = 10 ** random.randint(0, type.scale + 2)
        return oracle.spelled(Fraction(random.randint(-limit, limit), 10**type.scale), type.scale)

    rows = [{name: number(type) for name, type in types.items()} for _ in range(60)]
    fields = [parse_type(type) for type in ("decimal(10,2)", "decimal(24,8)", "int")]
    formulas = [(*formula(3), random.choice(fields)) for _ in range(12)]
    table = create_table(database, list(types), [list(row.values()) for row in rows])
    recipes = [check_recipe(sql, tuple(types), types, type) for sql, _, type in formulas]
    assert [
        (sql, row, value, expected(evaluate, row, type))
        for row, values in zip(rows, compute(database, table, recipes), strict=True)
        for (sql, evaluate, type), value in zip(formulas, values, strict=True)
        if value != expected(evaluate, row, type)
    ] == []


OPERATIONS = [
    ("({} + {})", Fraction.__add__),
    ("({} - {})", Fraction.__sub__),
    ("({} * {})", Fraction.__mul__),
    ("({} / {})", Fraction.__truediv__),
    ("({} % {})", lambda a, b: a - b * int(a / b)),
    ("GREATEST({}, {})", max),
    ("ROUND({} / {}, 1)", lambda a, b: oracle.rounded(a / b, 1)),
    ("FLOOR({} - ABS({}))", lambda a, b: Fraction((a - abs(b)) // 1)),
]


@in_the_selfcheck
def test_patterns(database):
    texts = [text for cases in MATCHES.values() for text in cases]
    table = create_table(database, ["v"], [[text] for text in texts])
    tests = ", ".join(database.dialect.matches("v", parse_pattern(pattern)) for pattern in MATCHES)
    sql = f"SELECT v, {tests} FROM {table} ORDER BY n"
    rows = {text: row for text, *row in query(database, lambda _: sql)}
    assert {
        pattern: {text: rows[text][i] for text in cases}
        for i, (pattern, cases) in enumerate(MATCHES.items())
    } == MATCHES


def test_a_column_alone_is_read_as_it_is_in_brackets():
    """Only the second goes through sqlglot, to which many a name is a keyword."""

    def read(text, word):
        try:
            return parse_expression(text, {word: STRING})
        except Invalid as invalid:
            return invalid.code

    words = {word.lower() for word in (*Tokenizer.KEYWORDS, *FUNCTIONS) if word.isidentifier()}
    for word in sorted({*words, "amount", "now", "current_date", "x1"}):
        assert read(word, word) == read(f"({word})", word), word
