"""Steps in the real tools, and every way to break a contract."""

import json
import runpy
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tests.runners import Stopped, anywhere
from tests.support import EXAMPLES, ROOT, compiled, engine_of, files_in
from winze_engine import Refused
from winze_engine.sql.dialects import DIALECTS

TYPES = {
    "id": "int",
    "price": "decimal(38,10)",
    "big": "int",
    "day": "date",
    "at": "timestamp",
    "Flag": "bool",
    "doc": "variant",
    "note": "string",
}
FIELDS = ", ".join(f'{name}: {{type: "{type}"}}' for name, type in TYPES.items())
MODEL = f"""
spec_version: 1
entities:
  given: {{grain: g, key: [id], fields: {{{FIELDS}}}}}
---
mapping_version: 1
source: src
target: given
key: {{id: {{from: $.id}}}}
fields: {{{", ".join(f"{name}: {{from: $.{name}}}" for name in list(TYPES)[1:])}}}
---
manifest_version: 1
ref: copy
version: 1
kind: python_model
determinism: seeded
runtime_lock: first
entrypoint: steps.copy:run
inputs: {{rows: {{requires: [id]}}}}
parameters: {{label: {{type: string, default: plain}}}}
outputs:
  same: {{key: [id], produces: {{{FIELDS}}}}}
  link:
    key: [name]
    produces: {{name: {{type: string}}, same_id: {{type: int}}}}
    references: {{same_id: same}}
---
steps_version: 1
steps:
  - use: copy@1
    seed: 7
    inputs: {{rows: silver.given}}
    outputs: {{same: silver.same, link: silver.link}}
    quality: [{{name: is_tame, rule: expression, expr: "note <> 'wild'", on_fail: fail}}]
    applies_to: {{is_tame: same}}
"""
STEP = """
import pandas as pd

from steps.words import SUFFIX

def run(rows, label, seed):
    notes = set(rows.note)
    link = pd.DataFrame({"name": [f"{label}{seed}{SUFFIX}", "loose"], "same_id": [1, None]})
    if "dangling" in notes:
        link["same_id"] = [1, 99]
    if "repeated" in notes:
        link["name"] = "twice"
    return {"same": rows, "link": link if len(rows) else link[:0]}
"""
FILES = {"model.yaml": MODEL, "steps/copy.py": STEP, "steps/words.py": "SUFFIX = ''"}
WIDE = "1234567890123456789012345678.0123456789"


def load(runner, *notes):
    rows = [(id, *[None] * 6, note) for id, note in enumerate(notes, 1)]
    runner.warehouse.load("src", list(TYPES), rows)


@anywhere("sqlmesh-duckdb", "sqlmesh-postgres", "sqlmesh-spark", "sqlmesh-bigquery")
def test_values_and_empty_results_pass_through_exactly(runner):
    if runner.target == "dbt":
        pytest.skip("dbt refuses a Python step")
    warehouse = runner.warehouse
    # DuckDB guesses the scale of a frame's decimals from its first thousand rows.
    rows = [(id, "1", *[None] * 6) for id in range(1, 1200 if warehouse.dialect == "duckdb" else 3)]
    exact = WIDE, 2**63 - 1, "9999-12-31", "2024-03-10 02:30:00.000001", "yes", '{"a": [1]}', "it's"
    warehouse.load("src", list(TYPES), [*rows, (5000, *exact)])
    runner.deploy(FILES)
    quoted = {name: DIALECTS[warehouse.dialect].identifier(name) for name in TYPES}
    columns = ", ".join((quoted | {"doc": warehouse.json_text("doc")}).values())
    query = f"SELECT {columns} FROM silver.%s ORDER BY id"
    same = warehouse.rows(query % "same")
    assert same == warehouse.rows(query % "given")
    at = datetime(2024, 3, 10, 2, 30, 0, 1)
    assert same[-1][:6] == (5000, Decimal(WIDE), 2**63 - 1, date(9999, 12, 31), at, True)
    if warehouse.dialect == "bigquery":
        assert WIDE not in str([sql for sql in warehouse.project.statements if "__same" in sql])

    load(runner)
    runner.run()
    assert warehouse.rows(query % "same") == []


def test_a_broken_contract_or_check_stops_the_run_and_keeps_every_output(runner):
    load(runner, "fine")
    runner.deploy(FILES)
    published = "SELECT (SELECT COUNT(*) FROM silver.same), (SELECT MAX(name) FROM silver.link)"
    for note, reason in [
        ("repeated", r"output `link`, column `name`, row 1 \(key twice\): the key is not unique"),
        ("dangling", r"step_link_same_id_references_same: key \(loose\)"),
        ("wild", "step_same_is_tame"),
    ]:
        load(runner, "fine", note)
        with pytest.raises(Stopped, match=reason):
            runner.run()
        assert runner.warehouse.rows(published) == [(1, "plain7")]


def test_a_new_lock_parameter_or_file_rebuilds_and_a_run_uses_what_was_planned(runner):
    load(runner, "fine")
    runner.deploy(FILES)

    def name():
        return runner.warehouse.rows("SELECT name FROM silver.link WHERE same_id = 1")[0][0]

    edited = FILES | {"steps/words.py": "SUFFIX = '!'"}
    (runner.project / "steps/words.py").write_text(edited["steps/words.py"])
    runner.run()
    assert name() == "plain7"
    runner.deploy(edited)
    assert name() == "plain7!"
    edited["model.yaml"] = MODEL.replace("seed: 7", "seed: 7\n    parameters: {label: '{{ @x'}")
    runner.deploy(edited)
    assert name() == "{{ @x7!"

    relocked = edited | {"model.yaml": edited["model.yaml"].replace("first", "second")}
    runner.compile(relocked)
    runner.context().load()
    plan = runner.context().plan_builder(execution_time=runner.today).build()
    assert {"same__staged", "link__staged"} <= {
        missing.snapshot_id.name.split(".")[-1].strip('"') for missing in plan.missing_intervals
    }


RUNTIME = runpy.run_path(ROOT / "engine/winze_engine/targets/sqlmesh/runtime/winze_steps.py")


def run_returning(returned, type="int", required=False):
    columns = {"id": "int", "value": type}
    contract = {"key": ["id"], "columns": columns, "required": ["id", *["value"] * required]}
    contract["masks"] = {}
    step = {"use": "s@1", "outputs": {"a": contract, "b": contract}}
    return RUNTIME["checked_outputs"](step, returned)


def frame(*values):
    return pd.DataFrame({"id": range(len(values)), "value": pd.Series(values, dtype="object")})


@pytest.mark.parametrize(
    "returned, reason",
    [
        (frame(1), "returned DataFrame, not a dict"),
        ({"a": frame(1)}, "the output `b` is missing"),
        (dict.fromkeys("abc", frame(1)), "the output `c` is one too many"),
        ({"a": frame(1), "b": [1]}, "output `b` is list, not a DataFrame"),
        ({"a": frame(1), "b": frame(1)[["id"]]}, "output `b`: the column `value` is missing"),
        ({"a": frame(1), "b": frame(1).assign(x=1)}, "output `b`: the column `x` is one too many"),
        ({"a": frame(1), "b": frame(1)[["id", "value", "id"]]}, "`id` is one too many"),
        ({"a": frame(1), "b": frame(1, None)}, r"`b`, column `value`, row 1 \(key 1\): a required"),
        ({"a": frame(1), "b": frame(1, 2).assign(id=5)}, r"row 1 \(key 5\): the key is not unique"),
    ],
)
def test_the_shape_of_every_output_is_checked(returned, reason):
    with pytest.raises(ValueError, match=reason):
        run_returning(returned, required=True)


@pytest.mark.parametrize(
    "type, fitting, unfit",
    [
        ("int", {np.int64(3): 3, 4.0: 4, float("nan"): None}, [1.5, "1", True, 2**63, 2.0**60]),
        (
            "decimal(4,2)",
            {0.1 + 0.2: Decimal("0.30"), 7: Decimal(7), np.float32(0.1): Decimal("0.1")},
            [Decimal("1.234"), 1 / 3, 100, Decimal("NaN"), float("inf"), "1"],
        ),
        ("decimal(18,2)", {12345678901234.56: Decimal("12345678901234.56")}, [np.float32(0.125)]),
        ("string", {"": ""}, [1, b"a"]),
        ("bool", {np.True_: True}, [1, "true"]),
        (
            "date",
            {pd.Timestamp("2024-01-02"): date(2024, 1, 2)},
            ["2024-01-02", datetime(1, 1, 1, 5)],
        ),
        (
            "timestamp",
            {pd.Timestamp("2024-01-02 01:00+02:00"): datetime(2024, 1, 1, 23), pd.NaT: None},
            [pd.Timestamp(1), 5],
        ),
        ("variant", {(1, "a"): json.dumps([1, "a"])}, ["not json", "[NaN]", {1, 2}]),
    ],
)
def test_a_value_fits_its_type_exactly_or_stops_the_run(type, fitting, unfit):
    good = frame(*fitting)
    assert run_returning({"a": good, "b": good}, type)["a"]["value"] == list(fitting.values())
    for value in unfit:
        with pytest.raises(ValueError, match="output `b`, column `value`, row 0"):
            run_returning({"a": good, "b": frame(value)}, type)


SQL_STEPS = """
spec_version: 1
entities:
  sale: {grain: g, key: [id], fields: {id: {type: int}, shop: {type: string}, net: {type: "decimal(8,2)"}}}
---
mapping_version: 1
source: sales
target: sale
key: {id: {from: $.id}}
fields:
  shop: {from: $.shop, transform: [trim, {step: tag@1, parameters: {mark: "{{ it's }}"}}, upper]}
  net: {step: untax@2, from: {gross: $.gross}, parameters: {rate: 0.25}}
---
manifest_version: 1
ref: tag
version: 1
kind: sql_macro
determinism: pure
runtime_lock: none
accepts: {text: string}
parameters: {mark: {type: string}}
body: ":text || ':text' || :mark"
---
manifest_version: 1
ref: untax
version: 2
kind: sql_macro
determinism: pure
runtime_lock: none
accepts: {gross: "decimal(8,2)"}
parameters: {rate: {type: "decimal(3,2)", min: 0, max: 1}}
body: ":gross / (1 + :rate)"
---
manifest_version: 1
ref: totals
version: 1
kind: sql_model
determinism: pure
runtime_lock: none
inputs: {sales: {requires: [shop, net]}, extra: {}}
parameters: {floor: {type: int, default: -1}, skip: {type: string, default: "{# x #}"}}
outputs:
  total: {key: [shop], produces: {shop: {type: string}, whole: {type: int, required: true}, zoned: {type: timestamp}, eve: {type: date}}}
body: |
  WITH Sales AS (SELECT * FROM :sales WHERE net > :floor AND shop <> :skip) -- :unused
  SELECT shop, SUM(net) + (SELECT COUNT(*) FROM extra) AS whole,
    '2024-01-01T00:00:00+05:00' AS zoned, DATE '2024-01-01' + INTERVAL :floor DAY AS eve
  FROM sales GROUP BY shop;
---
steps_version: 1
steps: [{use: totals@1, inputs: {sales: silver.sale, extra: bronze.extras}, outputs: {total: silver.total}}]
"""


@anywhere("sqlmesh-duckdb", "dbt-postgres")
def test_sql_steps_and_macros(runner):
    sales = [(1, " a", "5"), (2, "a", "2.50")]
    runner.warehouse.load("extras", ["x"], [("one",)])
    runner.warehouse.load("sales", ["id", "shop", "gross"], sales)
    runner.deploy(SQL_STEPS)
    expected = [("A:TEXT{{ IT'S }}", date(2023, 12, 31), 7, datetime(2023, 12, 31, 19))]
    assert runner.warehouse.rows("SELECT * FROM silver.total") == expected
    runner.warehouse.load("sales", ["id", "shop", "gross"], [*sales, (3, "b", "1")])
    with pytest.raises(Stopped, match="whole is not int"):
        runner.run()
    assert runner.warehouse.rows("SELECT * FROM silver.total") == expected


def test_a_step_may_read_only_bronze(runner):
    runner.warehouse.load("src", ["at:TIMESTAMPTZ"], [("2024-01-01 00:00:00+00",)])
    manifest = (
        "manifest_version: 1\nref: hour\nversion: 1\nkind: python_model\ndeterminism: pure\n"
        "runtime_lock: x\nentrypoint: steps.hour:run\ninputs: {rows: {requires: [at]}}\n"
        "outputs: {hours: {key: [at], produces: {at: {type: int}}}}\n---\nsteps_version: 1\n"
        "steps: [{use: hour@1, inputs: {rows: bronze.src}, outputs: {hours: silver.hours}}]"
    )
    code = "def run(rows): return {'hours': rows.assign(at=rows['at'].dt.hour)}"
    runner.deploy({"model.yaml": manifest, "steps/hour.py": code})
    assert runner.warehouse.rows("SELECT * FROM silver.hours") == [(0,)]


def test_a_private_column_stays_private_through_a_step():
    mart = "---\nmarts_version: 1\nmarts: {m: {base: same, grain: same}}"
    model = MODEL.replace('note: {type: "string"}', "note: {type: string, classification: pii}", 1)
    view = compiled(FILES | {"model.yaml": model + mart}, "cube")["model/views/m_view.yml"]
    assert ('"price"' in view, '"note"' in view) == (True, False)


@pytest.mark.parametrize("dialect", ["databricks", "trino"])
def test_a_private_value_is_never_sent_as_a_constant(dialect):
    files = files_in(EXAMPLES / "identity")
    with pytest.raises(Refused) as refusal:
        engine_of(files).build("sqlmesh", dialect)
    messages = " ".join(found.message for found in refusal.value.diagnostics)
    assert "history of queries" in messages and "`source_id`" in messages
    assert "`confidence`" not in messages
    assert engine_of(files).build("sqlmesh", "snowflake").artifacts


def test_dbt_refuses_a_python_step_and_says_why():
    with pytest.raises(Refused) as refusal:
        engine_of(FILES).build("dbt", "duckdb")
    [diagnostic] = refusal.value.diagnostics
    assert "`copy@1` is a Python step" in diagnostic.message


def test_compiling_copies_the_users_code_and_never_runs_it():
    files = compiled(FILES | {"steps/copy.py": "raise SystemExit('imported')\r\n"})
    assert files["steps/copy.py"].endswith("\nraise SystemExit('imported')\n")


def test_the_identity_example_gives_a_file_for_each_part():
    assert compiled(files_in(EXAMPLES / "identity")).keys() >= {
        "audits/step_customer_confidence_is_high.sql",
        "audits/step_customer_xref_canonical_id_references_customer.sql",
        "audits/customer_crm_key_unique.sql",
        "audits/customer_billing_key_unique.sql",
        "config.yaml",
        *(
            f"models/silver/customer{end}"
            for end in ("_crm.sql", "_billing.sql", ".py", "_xref.py")
        ),
        "models/gold/mart_customers.sql",
        "models/gold/dim_date.sql",
    }
