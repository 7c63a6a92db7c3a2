"""Users' SQL over one row, and their patterns."""

from winze_engine.sql.selfcheck.cases.case import FAILS

# Each column's type and text.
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
    "s = UPPER(s) OR s = RTRIM(s) OR s IN (LOWER(s), ' Anb\\c ')": False,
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

# Whether a pattern matches all of each text.
MATCHES = {
    r"\d+": {"12": True, "12\n": False, "٣": False, "a12": False},
    r"a|b.": {"a": True, "ab": False, "b\r": True, "b\n": False, "b😀": True},
    r"^\w\s\S$": {"_\té": True, "é a": False, "a\x0ba": False, "a\xa0a": False},
    r"[\]\-^&\\[]+[^\d$]": {"]-^&\\[é": True, "]$": False, "]1": False},
    r"\{\{\$\}}'(?:ab){2,3}?": {"{{$}}'abab": True, "{{$}}'ab": False},
    r"[\W\d]\x41\u00e9 #": {"éAé #": True, "aAé #": False},
}

# The texts of `a` and `b` in each row.
RECIPE_INPUTS = [
    ("7", "2"),
    ("1e-3", "0.0001"),
    ("1", "0"),
    ("0.1234567891", "1"),
    (None, "x"),
    ("", "3"),
]
# Its SQL, the types that it declares for its inputs, its field's type, and its value in each row.
RECIPES: list[tuple[str, dict[str, str], str, list[object]]] = [
    ("a / b", {}, "decimal(8,2)", ["3.50", "10.00", FAILS, FAILS, FAILS, None]),
    (
        "a / NULLIF(b, 0)",
        {"a": "decimal(8,2)", "b": "int"},
        "decimal(8,2)",
        ["3.50", FAILS, None, "0.12", FAILS, None],
    ),
    ("a / b", {}, "int", [FAILS, 10, FAILS, FAILS, FAILS, None]),
    ("COALESCE(a, b)", {}, "string", ["7", "1e-3", "1", "0.1234567891", "x", ""]),
]
