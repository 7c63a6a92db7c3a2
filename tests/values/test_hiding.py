"""Private values, taken out of a raw row or masked in it."""

import json
from decimal import Decimal

import pytest
import sqlglot

from tests.values.support import create_table
from tests.values.test_bronze import rejected, stored
from winze_engine.model.values.paths import parse_path
from winze_engine.model.values.types import VARIANT
from winze_engine.sql.dialects import DIALECTS
from winze_engine.sql.scalars.raw_rows import REDACTED, masked, redacted
from winze_engine.sql.selfcheck.cases.documents import WIDE

# It takes minutes to plan so many lambdas. The selfcheck has a few such cases.
pytestmark = pytest.mark.seldom_on("trino")

MASK = "•• it's \"\\ {{ x }} @y 7"
PATHS = ["$.pin", "$.ÉTÉ", "$.DOC.ssn", "$.doc.Who.Mail", "$.doc.who.Äß", "$.doc.SSN.area"]
PATHS += ["$.gone", "$.absent.a", *(f"$.absent{n}" for n in range(30))]
IN_ARRAYS = ["$.doc.list[0].mail", "$.doc.list.a.b", "$.items[1]"]
KEPT = {"n": Decimal(WIDE), "e": Decimal("1.50"), 'a "b"': ['é\\"', {"ssn": 1}, None, True]}
KEPT_TEXT = f'"n": {WIDE}, "e": 1.50, "a \\"b\\"": ["é\\\\\\"", {{"ssn": 1}}, null, true]'
# A column's text, then its value once redacted and once masked.
DOCUMENTS = [
    (
        f'{{"SSN": "secret", "ssn": {{"a": "secret"}}, "\\u0053sn": 5, {KEPT_TEXT}}}',
        KEPT,
        {"SSN": MASK, "ssn": MASK, "Ssn": MASK, **KEPT},
    ),
    (
        f'{{"WHO": {{"mail": ["secret"], "MAIL": "secret", {KEPT_TEXT}}}, "who": {{"ÄSS": 1, "Äß": "secret"}}}}',
        {"WHO": KEPT, "who": {"ÄSS": 1}},
        {"WHO": {"mail": MASK, "MAIL": MASK, **KEPT}, "who": {"ÄSS": 1, "Äß": MASK}},
    ),
    (
        '{"ssn": null, "who": null, "Who": {"mail": null}, "WHO": {}}',
        {"who": None, "Who": {}, "WHO": {}},
        {"ssn": None, "who": None, "Who": {"mail": None}, "WHO": {}},
    ),
    (
        '{"who": [{"mail": "secret"}], "Who": "{\\"mail\\": \\"secret\\"}", "WHO": 5, "ssn": "null"}',
        dict.fromkeys(["who", "Who", "WHO"], REDACTED),
        dict.fromkeys(["who", "Who", "WHO", "ssn"], MASK),
    ),
    ("{}", {}, {}),
    *((text, REDACTED, MASK) for text in ('{"ssn": "secret"', '["secret"]', '"secret"', "secret")),
    *((text, None, None) for text in (None, " ", "null")),
]


def redact(dialect, paths=PATHS):
    return redacted(dialect, "raw", list(map(parse_path, paths)))


def mask(dialect, paths=PATHS + IN_ARRAYS):
    return masked(dialect, "raw", list(map(parse_path, paths)), MASK)


def raw_table(database, documents):
    rows = [["secret", "secret", document, None, "kept"] for document in documents]
    return rejected(database, create_table(database, ["Pin", "Été", "Doc", "gone", "other"], rows))


def texts(database, table):
    raw = database.dialect.text("raw", VARIANT)
    return [text for (text,) in database.query(f"SELECT {raw} FROM {table} AS t ORDER BY t.n")]


def values(database, table):
    """Each row's columns that have a value, with `Doc` parsed if it is an object."""
    rows = [json.loads(text) for text in texts(database, table)]
    for row in rows:
        if (row.get("Doc") or "").startswith("{"):
            row["Doc"] = json.loads(row["Doc"], parse_float=Decimal)
    return [{k: v for k, v in row.items() if k != "n" and v is not None} for row in rows]


def expected(documents, **columns):
    return [
        {**columns, "other": "kept"} | ({} if document is None else {"Doc": document})
        for document in documents
    ]


def test_redaction_finds_members_in_any_case(database):
    once = stored(database, raw_table(database, [text for text, _, _ in DOCUMENTS]), redact)
    assert values(database, once) == expected(value for _, value, _ in DOCUMENTS)
    assert "1.50" in texts(database, once)[0]
    assert texts(database, stored(database, once, redact)) == texts(database, once)


def test_masking_replaces_each_value_or_what_encloses_it(database):
    hidden = stored(database, raw_table(database, [text for text, _, _ in DOCUMENTS]), mask)
    documents = [value for _, _, value in DOCUMENTS]
    assert values(database, hidden) == expected(documents, Pin=MASK, Été=MASK)
    assert "1.50" in texts(database, hidden)[0]


def test_an_index_masks_the_whole_array(database):
    rows = [['{"List": [{"mail": "secret"}, 2], "id": 1}', '[1, "secret"]'], ["{}", None]]
    raw = rejected(database, create_table(database, ["Doc", "items"], rows))
    assert values(database, stored(database, raw, mask)) == [
        {"Doc": {"List": MASK, "id": 1}, "items": MASK},
        {"Doc": {}},
    ]


@pytest.mark.parametrize("hide", [redact, mask])
def test_a_name_that_comes_twice_leaks_nothing(database, hide):
    twice = '{"ssn": 1, "ssn": "secret", "who": {"mail": "secret"}, "who": {"mail": "secret"}}'
    [text] = texts(database, stored(database, raw_table(database, [twice]), hide))
    assert "secret" not in text and "kept" in text


def test_a_deep_path(database):
    raw = raw_table(database, ['{"A":' * 5 + '"secret"' + "}" * 5])
    hidden = stored(database, raw, lambda dialect: mask(dialect, ["$.doc" + ".a" * 5]))
    value = values(database, hidden)[0]["Doc"]
    assert value == json.loads('{"A":' * 5 + json.dumps(MASK) + "}" * 5)


@pytest.mark.parametrize("hide", [redact, mask])
def test_sqlglot_keeps_the_meaning(database, hide):
    raw = raw_table(database, [text for text, _, _ in DOCUMENTS])
    sql = f"SELECT n, {hide(database.dialect)} AS raw FROM {raw}"
    again = sqlglot.parse_one(sql, dialect=database.name).sql(database.name)
    assert texts(database, f"({again})") == texts(database, f"({sql})")


@pytest.mark.parametrize("name", DIALECTS)
def test_paths_that_add_nothing(name):
    dialect = DIALECTS[name]
    assert mask(dialect, []) == redact(dialect, []) == "raw"
    assert redact(dialect, ["$.doc.list[0]", "$.doc.LIST"]) == redact(dialect, ["$.doc.list"])
