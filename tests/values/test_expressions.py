"""Users' SQL, as rules and as recipes, on every database."""

from fractions import Fraction
from random import Random

from tests.values import oracle
from tests.values.support import FAILS, create_table, query, select, shown
from winze_engine.model.expressions.expressions import check_recipe, parse_expression
from winze_engine.model.expressions.functions import FUNCTIONS
from winze_engine.model.values.paths import Path
from winze_engine.model.values.patterns import parse_pattern
from winze_engine.model.values.types import parse_type
from winze_engine.sql.scalars.expressions import render_expression

ROW = {
    "i": ("int", "7"),
    "zero": ("int", "0"),
    "most": ("int", str(2**63 - 1)),
    "none": ("int", None),
    "d": ("decimal(12,2)", "-2.50"),
    "wide": ("decimal(38,10)", "1234567890.0123456789"),
    "tiny": ("decimal(36,30)", "0." + "0" * 29 + "1"),
    "s": ("string", " Añb\\c "),
    "blank": ("string", None),
    "order": ("bool", "true"),
    "end": ("date", "2024-01-31"),
    "at": ("timestamp", "2024-03-10 02:30:00"),
}
TYPES = {name: parse_type(type) for name, (type, _) in ROW.items()}

EXPRESSIONS = {
    "7 / 2": "3.500000000000",
    "i / 3 * 3 = i": True,
    "1 / 3 + 1 / 0": FAILS,
    "-2 / 3": "-0.666666666667",
    "1 / d < -1 / 3 AND i / zero IS NULL": FAILS,
    "i + d * 2 - 0.001": "1.999",
    "100000 * 100000 * i": 70_000_000_000,
    "most + 1": FAILS,
    "most + 1 > most AND -most - 2 < 0": True,
    "wide * 3 / wide = 3 AND wide > 1234567890.01234567889": True,
    "ROUND(wide * d, 9)": "-3086419725.030864197",
    "wide + d": "1234567887.5123456789",
    "MOD(-i, 4) + d % 2": "-3.50",
    "i % zero": FAILS,
    "none / zero": None,
    "COALESCE(i / zero, 1)": FAILS,
    "COALESCE(none / 3, i / 3, i / zero)": "2.333333333333",
    "i / NULLIF(zero, 0)": None,
    "CASE WHEN zero <> 0 THEN i / zero WHEN none > 0 THEN 1 / zero ELSE d END = d": True,
    "CASE i WHEN 7 THEN 1 / zero END": FAILS,
    "CASE i / 2 WHEN 1 THEN 1 / zero WHEN 3.5 THEN 2 WHEN 1 / zero THEN 3 END = 2": True,
    "CASE i WHEN 1 THEN 1 WHEN 1 / zero THEN 2 WHEN 7 THEN 3 END": FAILS,
    "CASE end WHEN '2024-01-31' THEN 'last' WHEN at THEN s END": "last",
    "CASE none WHEN 1 THEN 1 ELSE 1 / zero END": FAILS,
    "i <= 7 AND i BETWEEN 8 AND 1 / zero": False,
    "i BETWEEN 7 AND 1 / zero": FAILS,
    "end NOT BETWEEN '2024-02-01' AND at": True,
    "none > 0 OR i = 0 OR i / zero > 1 OR order": FAILS,
    "GREATEST(end, NULL, DATE '2023-01-01')": "2024-01-31",
    "LEAST('b', blank, 'é', 'Z', 'a') || GREATEST(order, NULL, FALSE)": "Ztrue",
    "zero = 0 OR i / zero > 1": True,
    "zero <> 0 AND i / zero > 1": False,
    "IF(order, ABS(d), NULL)": "2.50",
    "FLOOR(d) || '/' || CEIL(i / 3) || '/' || TRUNC(d / 3, 2) || '/' || SIGN(d)": "-3/3/-0.83/-1",
    "GREATEST(i, none, d) + LEAST(none, i / 3 * 3)": "14.000000000000",
    "i / 2 IN (1, 3.5) AND i NOT IN (1, 2) AND d BETWEEN -3 AND 0": True,
    "none IS DISTINCT FROM i AND none IS NOT DISTINCT FROM NULL AND (none > 1) IS NOT TRUE": True,
    "none IS NOT NULL OR NOT order": False,
    "'Z' < 'a' AND 'z' < 'é' AND GREATEST('a', blank, 'Z') = 'a'": True,
    "UPPER(TRIM(s)) || LOWER(LTRIM(s)) || RTRIM(s)": "AÑB\\Cañb\\c  Añb\\c",
    "LENGTH(s) + STRPOS(s, 'b') + POSITION('x' IN s)": 11,
    "SUBSTRING(s FROM 2 FOR 2) || SUBSTR(s, i - 1) || LEFT(s, 2) || RIGHT(s, zero)": "Añc  A",
    "LEFT(s, zero - 1)": FAILS,
    "REPLACE(s, 'ñ', '') || SPLIT_PART(s, 'b', 3) || LPAD('7', 3, '0') || RPAD('abc', 2, '.')": (
        " Ab\\c 007ab"
    ),
    "CONCAT(i, blank, order) || CONCAT_WS('-', d, blank, end)": "7true-2.50-2024-01-31",
    "s || blank": None,
    "MD5('a')": "0cc175b9c0f1b6a831c399e269772661",
    "STARTS_WITH(s, ' A') AND ENDS_WITH(s, 'c ')": True,
    "CONTAINS(s, '') AND NOT CONTAINS(s, '%')": True,
    "COALESCE(most, 0) * 2 > most AND CASE WHEN order THEN 2000000000 END * 2 > 0": True,
    "tiny > 0 AND tiny NOT IN (0, 1) AND COALESCE(tiny, 1) = tiny AND tiny + 1 > 1": True,
    "CAST(tiny AS DECIMAL(38, 30)) = GREATEST(tiny, 0) AND tiny < i AND tiny * i > tiny": True,
    "CAST(d / 7 AS DECIMAL(18, 9)) * i": "-2.499999999",
    "s LIKE '%b\\c%' AND s ILIKE '_AÑ%' AND s NOT LIKE 'a%' AND s LIKE s": True,
    r"REGEXP_LIKE(s, '\w\s$') AND NOT REGEXP_MATCHES(s, '\w\w')": True,
    r"REGEXP_REPLACE('a1b22', '(\d+)', '$\10') || REGEXP_REPLACE('a1b22', '\D', '', 'g')": (
        "a$10b22122"
    ),
    r"REGEXP_REPLACE('ab', 'x*', '-') || REGEXP_REPLACE(' a b ', '^\s+', '', 'g')": "-aba b ",
    "REGEXP_EXTRACT(s, '(b).', 1) || REGEXP_EXTRACT(s, 'x', 0)": "b",
    "LTRIM('0070', '0') || TRIM(TRAILING 'ab' FROM 'acba') || TRIM('-a-', '-')": "70aca",
    "end >= '2024-01-31' AND end < at AND at > TIMESTAMP '2024-03-10T03:00:00+01:00'": True,
    "end + INTERVAL '1' MONTH - i": "2024-02-22",
    "at - INTERVAL 1 WEEK + INTERVAL '90 minutes'": "2024-03-03 04:00:00",
    "CAST(at AS DATE) - end": 39,
    "YEAR(end) + QUARTER(at) + EXTRACT(MONTH FROM at) + DAY(end) + HOUR(at) + MINUTE(at)": 2091,
    "DATE_TRUNC('week', at)": "2024-03-04 00:00:00",
    "DATE_TRUNC('quarter', end)": "2024-01-01",
    "CAST(s AS INT)": FAILS,
    "CAST(d AS INT)": FAILS,
    "CAST(i / 3 AS DECIMAL(4, 1)) + '12'::INT": "14.3",
    "CAST(LEFT(CAST(at AS TEXT), 10) AS DATE)": "2024-03-10",
    r"""CAST(TRIM(CAST(i AS TEXT) || LOWER(RIGHT('"}} \ @x ''{{ y }}', 0))) AS INT)""": 7,
    "'{{ x }} @y' || 'it''s'": "{{ x }} @yit's",
}


def compute(database, table, recipes):
    def extract(extraction):
        return [
            extraction.compute(f"f{i}", recipe, {alias: Path(alias) for alias, _ in recipe.inputs})
            for i, recipe in enumerate(recipes)
        ]

    return select(database, table, extract, [recipe.type for recipe in recipes])


def test_rules(database):
    dialect = database.dialect
    names = {name: dialect.type_name(type) for name, type in TYPES.items()}
    table = create_table(database, list(ROW), [[text for _, text in ROW.values()]], names)
    expressions = [parse_expression(text, TYPES) for text in EXPRESSIONS]
    columns = {name: dialect.identifier(name) for name in ROW}

    def write(dialect):
        values = [render_expression(expression, dialect, columns) for expression in expressions]
        return f"SELECT {', '.join(f'{v.sql}, {v.failed or False}' for v in values)} FROM {table}"

    [row] = query(database, write)
    results = zip(EXPRESSIONS, expressions, row[::2], row[1::2], strict=True)
    assert {text: FAILS if f else shown(v, e.type) for text, e, v, f in results} == EXPRESSIONS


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


def test_a_recipe_so_deep_that_its_parts_are_named(database):
    sql = "a"
    for n in range(25):
        sql = f"CASE {sql} WHEN {n} THEN {n + 1} WHEN -1 THEN a / b ELSE 99 END"
    whole = parse_type("int")
    recipe = check_recipe(sql, ("a", "b"), {"a": whole, "b": whole}, whole)
    table = create_table(database, ["a", "b"], [["0", "0"], ["5", "0"], ["-1", "0"], ["-1", "-1"]])
    assert compute(database, table, [recipe]) == [[25], [99], [FAILS], [25]]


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

MATCHES = {
    r"\d+": {"12": True, "12\n": False, "٣": False, "a12": False},
    r"a|b.": {"a": True, "ab": False, "b\r": True, "b\n": False, "b😀": True},
    r"^\w\s\S$": {"_\té": True, "é a": False, "a\x0ba": False, "a\xa0a": False},
    r"[\]\-^&\\[]+[^\d$]": {"]-^&\\[é": True, "]$": False, "]1": False},
    r"\{\{\$\}}'(?:ab){2,3}?": {"{{$}}'abab": True, "{{$}}'ab": False},
    r"[\W\d]\x41\u00e9 #": {"éAé #": True, "aAé #": False},
}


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
