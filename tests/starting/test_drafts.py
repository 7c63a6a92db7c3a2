"""What `init` drafts from a file: types, keys, loaders and lists."""

import json

import duckdb
import pytest

from winze import RpcError
from winze_engine import BadRequest

SYNCED = "2024-01-01T00:00:00Z"


def column(name, *values):
    cells = (f'{number},"{value}"' for number, value in enumerate(values, 1))
    return "\n".join([f"id,{name}", *cells])


def test_every_drafted_reading_gives_the_right_value(init, rows):
    cases = {
        "zip": ("01234", "99999", "01234"),
        "qty": (" 2 ", "n/a", "2"),
        "price": ("5", "7", "5.00"),
        "big": ("12345678901234567890", "1", "12345678901234567890"),
        "paid": ("TRUE", "false", "true"),
        "fee": ("$1,036.47", "($12.50)", "1036.47"),
        "betrag": ("1.234,56", "7,00", "1234.56"),
        "units": ("1\xa0500", "2", "1500"),
        "shop_id": ("1.0", "2.0", "1"),
        "placed": ("31/01/2024", "01/02/2024", "2024-01-31"),
        "due": ("01/02/2024", "03/04/2024", "01/02/2024"),
        "sent": ("2024-03-01T23:30:00-05:00", "2024-03-02T10:00:00Z", "2024-03-02 04:30:00"),
        "created": ("1709353800", "1709353801", "2024-03-02 04:30:00"),
        "updated_at": ("1709353800500", "1709353801000", "2024-03-02 04:30:00.5"),
        "order_date": ("45352", "45353", "2024-03-01"),
        "ship_date": ("20240301", "20240302", "2024-03-01"),
        "views": ("45352", "45353", "45352"),
    }
    lines = [["id", *cases], *([str(i), *(case[i] for case in cases.values())] for i in (0, 1))]
    init("Order Lines [1].csv", "\n".join(";".join(line) for line in lines))
    assert rows("order_lines_1")[0] == {"id": "0"} | {name: c[2] for name, c in cases.items()}


@pytest.mark.parametrize(
    "name, values, type, question",
    [
        ("due", ["01/02/2024"], "string", "Is the day or the month first?"),
        ("due", ["25/01/24"], "string", "Are these dates"),
        ("n", ["1,234", "2,500"], "string", "Which mark is the decimal one?"),
        ("n", ["1.250"], "string", "Which mark is the decimal one?"),
        ("n", ["$5.00", "€6.00"], "string", "These are in several currencies"),
        (
            "n",
            ["$5.00", "$6.00"],
            '"decimal(18,2)"',
            "Its sign stands for several currencies. Is it USD?",
        ),
        ("n", ["5%"], "string", "Is this a number?"),
        ("n", ["1", "2", "about 3"], "string", "Most of these are numbers"),
        ("n", ["1709353800"], "int", "Are these times?"),
        ("cpu_time", ["1709353800"], "int", "Are these times?"),
        ("start", ["45352"], "int", "Are these dates or times?"),
        ("updated_at", ["0", "1709353800"], "int", "Are these dates or times?"),
        ("seen", ["2024-01-05 10:00"], "timestamp", "Which zone"),
        ("payload", ['[{""a"": 1}]'], "string", "Is this JSON?"),
        ("contact", ["a@secret.example"], "string", "This looks personal"),
        ("phone", ["0301234"], "string", "This looks personal"),
    ],
)
def test_a_doubt_is_a_question_in_the_draft_and_in_a_note(draft, name, values, type, question):
    text, notes = draft("a.csv", column(name, *values))
    assert f"{name}: {{type: {type}}}" in text
    assert f"# {question}" in text
    assert f"`a.{name}`: {question}" in notes
    assert "secret" not in text + notes


@pytest.mark.parametrize(
    "name, text, key, is_good",
    [
        ("ads", "impressions,amount,day,id\n10,1.5,2024-01-01,7\n11,2.5,2024-01-02,8", "id", True),
        ("payments", "order_id,id\n1,5\n2,6", "id", True),
        ("addresses", "user_id,address_id\n1,5\n2,6", "address_id", True),
        ("orders", "customer_id,ORDERID\n1,5\n2,6", "orderid", True),
        ("orders_export_2024", "customer_id,Order No\n1,5\n2,6", "order_no", True),
        ("order_lines", "order_id,line,qty\n7,1,1\n7,2,2", "order_id, line", True),
        ("order_lines", "order_id,line_no\n7,1\n7,2", "order_id, line_no", True),
        ("orders_march", "customer_id,order_id\n1,5\n2,6", "order_id", False),
        ("ads", "day,ad_id,clicks\n2024-01-01,1,5\n2024-01-02,1,6", "ad_id, day", False),
        ("ads", "impressions,amount\n10,1.5\n11,2.5", "row_key", False),
        ("ads", "clicks,_sdc_record_id\n1,a\n2,b", "row_key", False),
        ("ads", "id,n,_fivetran_synced\n1,2,1/25/2024\n1,3,1/26/2024", "row_key", False),
        ("days", "id,n\n2024-1-5,1\n2024-01-05,2", "row_key", False),
    ],
)
def test_the_key_is_an_id_and_never_a_measure(draft, name, text, key, is_good):
    drafted, notes = draft(f"{name}.csv", text)
    assert f"key: [{key}]" in drafted
    assert ("There is no good key" not in notes) == is_good


def test_an_id_that_is_passed_over_is_named(draft):
    text, notes = draft("payments.csv", "order_id,id\n1,5\n2,5")
    assert "key: [order_id]" in text
    assert "`id` is not known to tell all the rows apart" in notes


def test_rows_that_repeat_are_all_kept(init, rows):
    init("twice.csv", "a,b\n1,\n1,\n")
    assert rows("twice") == [{"row_key": key, "a": "1", "b": None} for key in "12"]


@pytest.mark.parametrize(
    "loader, text, expected",
    [
        ("fivetran", f"id,n,_FIVETRAN_SYNCED,_FIVETRAN_DELETED\n1,3,{SYNCED},false\n2,2,{SYNCED},true", [("1", "3")]),
        ("fivetran", f"id,n,_fivetran_synced,_fivetran_active\n1,2,{SYNCED},false\n1,3,{SYNCED},true", [("1", "3")]),
        ("airbyte", f"id,n,_airbyte_raw_id,_airbyte_extracted_at\n1,3,a,2024-02-01T00:00:00Z\n1,2,b,{SYNCED}", [("1", "3")]),
        ("dlt", "id,n,_dlt_load_id,_dlt_id\n1,2,1709353800.1,a\n1,3,1709353900.1,b", [("1", "3")]),
    ],
    ids=["deleted", "history", "airbyte", "dlt"],
)  # fmt: skip
def test_a_loaders_table_gives_its_live_rows(init, rows, tmp_path, loader, text, expected):
    init("things.csv", text)
    drafted = (tmp_path / "model/things.yaml").read_text()
    assert f"loader: {loader}" in drafted
    assert "key: [id]" in drafted
    assert [tuple(row.values()) for row in rows("things")] == expected


def test_rows_that_only_a_loader_tells_apart_have_a_hash_of_its_id(draft):
    text, _ = draft("a.csv", f"_fivetran_id,n,_fivetran_synced\na,2,{SYNCED}\nb,2,{SYNCED}")
    assert 'row_key: {hash: ["$._fivetran_id"]}' in text


def test_a_raw_table_of_airbyte_is_drafted_from_its_data(draft):
    row = {"_airbyte_raw_id": "a", "_airbyte_extracted_at": SYNCED, "_airbyte_data": {"id": 1}}
    text, _ = draft("a.jsonl", json.dumps(row))
    assert 'key:\n  id: {from: "$._airbyte_data.id"}' in text


def test_objects_are_opened_and_lists_of_them_become_entities(init, rows):
    lines = '[{"sku": "a", "rate": 0.12345678901234567891, "taxes": [{"r": 1}]}, {"sku": "b"}]'
    first = f'{{"id": 1, "pay": {{"net fee": 1.5e-3}}, "tags": [1], "lines": {lines}}}'
    made = init("orders.json", f'[{first}, {{"id": 2, "lines": []}}]')
    assert made.entities == ["orders", "orders_lines"]
    assert any("`orders_lines.taxes`: This holds lists with objects" in n for n in made.notes)
    assert rows("orders")[0] == {"id": "1", "pay_net_fee": "0.0015", "tags": "[1]"}
    assert [tuple(row.values()) for row in rows("orders_lines")] == [
        ("1", "1", "0.12345678901234567891", "a", '[{"r":1}]'),
        ("1", "2", None, "b", None),
    ]


def test_only_the_latest_version_of_a_parent_gives_elements(init, rows):
    versions = [("2024-01-02T00:00:00Z", ["b"]), (SYNCED, ["a", "c"])]
    orders = [{"id": 1, "updated_at": at, "lines": [{"sku": s} for s in of]} for at, of in versions]
    init("orders.json", json.dumps(orders))
    assert [row["sku"] for row in rows("orders_lines")] == ["b"]


def test_a_list_in_an_envelope_is_the_entity(draft):
    text, _ = draft("users.json", '{"data": [{"id": 1}, {"id": 2}]}')
    assert 'target: users\neach: {data: "$.data"}\nkey:\n  id: {from: "$data.id"}' in text


@pytest.mark.parametrize("value, asks", [('[{"x": 1}, 2]', True), ('{"": 1, "it\'s": 2}', False)])
def test_what_cannot_be_opened_is_kept_whole(draft, value, asks):
    text, notes = draft("a.jsonl", f'{{"id": 1, "held": {value}}}')
    assert "held: {type: variant}" in text
    assert ("Should `each`" in notes) == asks


def test_keys_that_are_values_name_no_field(draft):
    by_person = {"ann@secret.example": {"n": 1}}
    text, notes = draft("a.json", json.dumps({"id": 1, "seats": by_person}))
    assert "seats: {type: variant}" in text
    assert "secret" not in text + notes
    with pytest.raises(BadRequest, match=r"^the keys of `a` are values"):
        draft("a.json", json.dumps(by_person))


def test_every_column_is_a_field_or_is_mentioned(draft):
    text, notes = draft("null.csv", "id,null,Größe,_source,a b,A_B,{{x}}\n1,a,b,c,d,e,f")
    for field in ('"null"', "grosse", "source", "a_b", "a_b_2"):
        assert f"      {field}: {{type: string}}" in text
    assert "no path can reach '{{x}}'" in notes


def test_a_draft_from_parquet(init, rows, tmp_path):
    row = "SELECT 1 AS id, [{'fee': 1.25}] AS pays, 1.125 AS rate, TIMESTAMPTZ '2024-01-01 12:00:00+02' AS sent"
    duckdb.sql(row).write_parquet(str(tmp_path / "made.parquet"))
    init("sales.parquet", (tmp_path / "made.parquet").read_bytes())
    assert rows("sales") == [{"id": "1", "rate": "1.125", "sent": "2024-01-01 10:00:00"}]
    assert rows("sales_pays") == [{"sale_id": "1", "pay_no": "1", "fee": "1.25"}]


def test_init_overwrites_nothing_and_keeps_samples_out_of_git(client, tmp_path):
    made = client.init(tmp_path / "a")
    assert "samples/.gitignore" in made.written
    assert client.open(tmp_path / "a").preview("order").counts.rejected == 1
    (tmp_path / "a/order.yaml").unlink()
    with pytest.raises(RpcError, match="overwrites nothing"):
        client.init(tmp_path / "a")
    assert not (tmp_path / "a/order.yaml").exists()
    assert "samples/.gitignore" not in client.init(tmp_path / "b", track_samples=True).written
