import re
import shutil

import msgspec
import pytest

from tests.preview.shop import HEADER, MAPPING, ORDER, SAMPLE, SHOP, with_sql_step
from tests.support import EXAMPLES
from winze import RpcError
from winze.cli import main
from winze_protocol.previews import MASK, BadRow, Counts, MissingPath

READERS = {".csv": "read_csv(?, all_varchar = true)", ".jsonl": "read_json(?, maximum_depth = 1)"}


LINES = """
    spec_version: 1
    entities:
      line:
        grain: one row per line
        key: [id]
        materialization: incremental_by_key
        quarantine: {retention: 9d}
        quality: [{rule: referential, via: of, on_missing: quarantine}]
        fields: {id: {type: string}, order_id: {type: string}}
    relationships:
      - {name: of, from: line, to: order, via: {order_id: id}, cardinality: many_to_one}
    ---
    mapping_version: 1
    source: lines
    target: line
    key: {id: {from: "$.id"}}
    fields: {order_id: {from: "$.order"}}
    ---
    marts_version: 1
    marts: {lines: {base: line, grain: line, flatten: [{via: of, prefix: o_}]}}
"""


@pytest.mark.parametrize("example", ["shops", "cleaning", "lineage/sales"])
def test_an_examples_rows_are_those_that_sqlmesh_builds(client, runner, example):
    assert_same_as_sqlmesh(client, runner, EXAMPLES / example)


def test_a_join_an_orphan_and_an_incremental_entity_are_as_sqlmesh_builds_them(
    client, runner, write
):
    rows = "".join(f"l{n},{order},1,2024-01-01,{n}\n" for n, order in enumerate([1, 9, ""]))
    sample = "id,order,_load_id,_ingested_at,_source_row_id\n" + rows
    folder = write(SHOP | {"lines.yaml": LINES, "samples/lines.csv": sample})
    assert_same_as_sqlmesh(client, runner, folder)
    [orphan] = client.open(folder).preview("line").bad_rows
    assert (orphan.key, orphan.raw) == ("l1", {"$.order": "9"})


def assert_same_as_sqlmesh(client, runner, folder):
    model, database = client.open(folder), runner.warehouse.connection
    database.execute("CREATE SCHEMA bronze")
    for sample in (file for file in folder.glob("samples/*") if file.suffix in READERS):
        table = f"CREATE TABLE bronze.{sample.stem} AS FROM {READERS[sample.suffix]}"
        database.execute(table, [str(sample)])
    runner.compile = lambda files: model.compile(runner.project)
    runner.deploy({})
    exported = model.export()
    tables = {f"entity/{e['name']}": f'silver."{e["name"]}"' for e in exported["entities"]}
    tables |= {f"mart/{m['name']}": f"gold.mart_{m['name']}" for m in exported.get("marts", ())}
    for selector, table in tables.items():
        built = runner.warehouse.sorted(f"SELECT CAST(COLUMNS(*) AS TEXT) FROM {table}")
        assert built
        assert sorted(map(tuple, model.preview(selector, reveal=True).rows), key=repr) == built


def test_each_bad_row_has_its_source_raw_value_and_rule(client):
    shown = client.open(EXAMPLES / "cleaning").preview("booking")
    assert shown.counts == Counts(kept=3, flagged=1, rejected=2, deduplicated=1, blocked=0)
    assert shown.bad_rows[0] == BadRow(
        "rejected", "desk__bookings", "D-2", "nights_coercible", {"$.nights": "two"}
    )
    assert shown.bad_rows[-1] == BadRow(
        "flagged", "desk__bookings", "D-3", "stay_is_short", {"$.nights": "30"}
    )


def test_a_run_that_would_stop_gives_keys_and_no_figure(open_model):
    model = open_model(SHOP | {"samples/web.csv": SAMPLE + "2,,1.00,\n3,,ten,\n"})
    shown = model.preview("order")
    assert {audit.name: audit.offenders for audit in shown.audits} == {
        "order_casts": ["cannot read total in web, key (3)"],
        "order_key_unique": ["a repeated or NULL key in web, key (2)"],
    }
    assert shown.bad_rows == [BadRow("blocked", "web", "3", "total_cast", {"$.total": "ten"})]
    revenue = model.preview("revenue")
    assert (revenue.stops, revenue.rows) == (True, [])


def test_metrics(open_model):
    model = open_model(SHOP)
    figures = {name: model.preview(name).rows for name in ("revenue", "basket", "large")}
    assert figures == {"revenue": [["12.75"]], "basket": [["6.375"]], "large": [["1"]]}
    by_month = model.preview("revenue", by="ordered_month").rows
    assert by_month == [["2024-01-01", "10.00"], ["2024-02-01", "2.75"]]
    with pytest.raises(RpcError, match="did you mean `ordered_month`"):
        model.preview("revenue", by="orderd_month")


def test_a_balance_is_not_added_up_over_time(open_model):
    serving = SHOP["serving.yaml"].replace(
        "expr: total}", "expr: total, semi_additive: {over: day, rule: last}}"
    )
    serving = serving.replace("basket: {ratio: {numerator: revenue, denominator: orders}}", "")
    model = open_model(SHOP | {"serving.yaml": serving})
    assert model.preview("revenue", by="ordered_year").rows == [["2024-01-01", "2.75"]]


def test_a_path_that_no_sample_has_comes_with_the_nearest(open_model):
    mapping = MAPPING.replace("$.total", "$.pay.totl").replace("$.day", "$.dya")
    sample = '{"id": 1, "email": null, "day": null, "pay": {"total": 1, "tax": 0}}'
    model = open_model({"order.yaml": ORDER, "web.yaml": mapping, "samples/web.jsonl": sample})
    assert model.preview("order").missing_paths == [
        MissingPath("web", "$.dya", "$.day"),
        MissingPath("web", "$.pay.totl", "$.pay.total"),
    ]


def test_only_what_is_needed_is_read_and_edits_are_seen(open_model, write):
    other = {"b.yaml": ORDER.replace("order:", "other:"), "samples/till.csv": b"\xff"}
    other["c.yaml"] = MAPPING.replace("web", "till").replace("order", "other")
    model = open_model(SHOP | other)
    assert model.preview("order").total == 2
    write({"samples/web.csv": SAMPLE + "3,,,\n"})
    assert model.preview("order", limit=1).total == 3


def test_a_python_step_is_never_run(client, tmp_path):
    shutil.copytree(EXAMPLES / "identity", tmp_path / "model")
    (tmp_path / "model/steps/match.py").write_text("def resolve(**inputs):\n    raise SystemExit\n")
    model = client.open(tmp_path / "model")
    [note] = model.preview("customer").notes
    assert "`resolve_customers`, which is never run here, and has no sample" in note
    (tmp_path / "model/samples/customer.csv").write_text(
        "canonical_id,confidence,joined_on\na,1,2024-01-15\n"
    )
    assert model.preview("customer_count", by="joined_month", reveal=True).rows == [
        ["2024-01-01", "1"]
    ]


@pytest.mark.parametrize(
    "selector, by",
    [("order", None), ("sales", None), ("revenue", "domain"), ("probe", None)],
)
def test_private_values_and_what_is_made_of_them_are_masked(open_model, selector, by):
    model = open_model(with_sql_step("LOWER(email)"))
    assert b"secret" not in msgspec.json.encode(model.preview(selector, by=by))
    assert b"secret" in msgspec.json.encode(model.preview(selector, by=by, reveal=True))


def test_bad_rows_audits_and_errors_are_masked_too(open_model):
    private_total = ORDER.replace('2)"}', '2)", classification: pii}')
    model = open_model(
        SHOP | {"order.yaml": private_total, "samples/web.csv": HEADER + "1,,secret,\n"}
    )
    assert [row.raw for row in model.preview("order").bad_rows] == [{"$.total": MASK}]
    private_key = ORDER.replace("required: true", "required: true, classification: secret")
    shown = open_model(
        SHOP | {"order.yaml": private_key, "samples/web.csv": HEADER + "secret,,x,\n" * 2}
    ).preview("order")
    assert len(shown.audits) == 2
    assert b"secret" not in msgspec.json.encode(shown)
    with pytest.raises(RpcError, match="ConversionException") as raised:
        open_model(with_sql_step("CAST(email AS INT)")).preview("probe")
    assert "secret" not in str(raised.value)


def test_a_path_that_one_entity_redacts_is_masked_in_another(open_model):
    visit = """
        spec_version: 1
        entities:
          visit:
            grain: one row per visit
            key: [id]
            quarantine: {retention: 1d, redact: ["$.total"]}
            fields: {id: {type: string}}
        ---
        {mapping_version: 1, source: web, target: visit, key: {id: {from: "$.id"}}}
    """
    assert open_model(SHOP | {"visit.yaml": visit}).preview("revenue").rows == [[MASK]]


@pytest.mark.parametrize(
    "name, text",
    [
        ("web.csv", "secret,total secret\nwords,alone\n"),
        ("web.jsonl", '{"id": 1, "email": {"total secret": 1}}'),
    ],
)
def test_the_nearest_path_is_no_private_value(open_model, name, text):
    mapping = MAPPING.replace("$.total", "$.mail.total_secre")
    shown = open_model({"o.yaml": ORDER, "m.yaml": mapping, f"samples/{name}": text}).preview("order")  # fmt: skip
    assert shown.missing_paths
    assert b"secret" not in msgspec.json.encode(shown)


def test_a_steps_private_sample_is_masked_when_a_mapping_reads_it(open_model):
    step = with_sql_step("1")["probe.yaml"].replace("sql_model", "python_model")
    step = re.sub(r"body: .*\n.*", "entrypoint: probe:run", step)
    step = step.replace("value: {type: string", "value: {type: string, classification: pii")
    copy = """
        {spec_version: 1, entities: {copy: {grain: a row, key: [v], fields: {v: {type: string}}}}}
        ---
        {mapping_version: 1, source: probe, target: copy, key: {v: {from: "$.value"}}}
    """
    files = {"probe.yaml": step, "copy.yaml": copy, "samples/probe.csv": "id,value\n1,secret\n"}
    assert open_model(SHOP | files).preview("copy").rows == [[MASK]]


def test_a_balance_over_a_private_time_is_masked(open_model):
    serving = SHOP["serving.yaml"].replace(
        "expr: total}", "expr: total, semi_additive: {over: day, rule: last}}"
    )
    serving = serving.replace("basket: {ratio: {numerator: revenue, denominator: orders}}", "")
    order = ORDER.replace("type: date", "type: date, classification: pii")
    model = open_model(SHOP | {"serving.yaml": serving, "order.yaml": order})
    assert model.preview("revenue").rows == [[MASK]]


def test_a_sql_step_over_a_source_with_no_sample_is_empty(open_model):
    step = with_sql_step("id")["probe.yaml"].replace("silver.order", "bronze.till")
    shown = open_model({"probe.yaml": step}).preview("probe")
    assert shown.rows == [] and "`till` has no sample" in shown.notes[0]


def test_an_incremental_entity_is_shown_as_after_its_first_run(open_model):
    keys = (
        "materialization: incremental_by_key",
        "quarantine: {retention: 1d}",
        "dedupe: {keep: latest_by, field: day, tie_break: [_load_id]}",
    )
    order = ORDER.replace("key: [id]", "\n        ".join(("key: [id]", *keys)))
    sample = SAMPLE + "2,,5,2024-03-01\n3,,ten,\n"
    model = open_model(SHOP | {"order.yaml": order, "samples/web.csv": sample})
    assert model.preview("order").counts == Counts(2, 0, 1, 1, 0)
    assert model.preview("revenue").rows == [["15.00"]]


def test_a_sample_cannot_be_a_link_out_of_the_samples(open_model, write, tmp_path):
    outside = write({"web.csv": SAMPLE}, "elsewhere")
    model = open_model({"order.yaml": ORDER, "web.yaml": MAPPING, "samples/.keep": ""})
    (tmp_path / "model/samples/web.csv").symlink_to(outside / "web.csv")
    with pytest.raises(RpcError, match="not a file within samples/"):
        model.preview("order")


def test_the_command(write, capsys):
    model = write(SHOP | {"samples/web.csv": SAMPLE + "\x1b[2J,,ten,\n"})
    assert main(["preview", str(model), "order", "--rejects", "--no-daemon"]) == 1
    out, err = capsys.readouterr()
    assert 'blocked  web     \\x1b[2J  total_cast  $.total = "ten"' in out
    assert "A run would stop" in err
    assert "\x1b" not in out + err


def test_rows_and_bad_rows_come_in_parts_with_their_rules_in_words(client):
    client.open(EXAMPLES / "cleaning")
    whole = client.call("preview", selector="booking")
    part = client.call("preview", selector="booking", limit=1, offset=2, bad_offset=1)
    assert (part["rows"], part["bad_rows"]) == (whole["rows"][2:3], whole["bad_rows"][1:2])
    assert part["bad_total"] == len(whole["bad_rows"])
    assert whole["rules"]["stay_is_short"] == "`nights <= 28` must hold"
    assert whole["rules"]["nights_coercible"] == "`nights` must be readable as its type"
