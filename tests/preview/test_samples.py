"""Samples as people save them, and the drafts that `init` makes of them."""

import duckdb
import pytest

from tests.preview.shop import HEADER, MAPPING, ORDER, SAMPLE
from winze import RpcError

LINES = '{"id": 1, "email": "one@secret.example", "total": 10.00, "day": "2024-01-05"}\n{"id": 2, "email": "two@secret.example", "total": 2.75, "day": "2024-02-05"}\n'


@pytest.fixture
def revenue(open_model):
    def revenue(name, data):
        model = open_model({"order.yaml": ORDER, "web.yaml": MAPPING, f"samples/{name}": data})
        shown = model.preview("order")
        assert not (shown.missing_paths or shown.notes)
        return [row[-1] for row in shown.rows]

    return revenue


@pytest.fixture
def drafted(client, write, tmp_path):
    def drafted(name, data):
        file = write({name: data}, "files") / name
        [entity] = client.init(tmp_path / "model", [file]).entities
        model = client.open(tmp_path / "model")
        assert model.check() == []
        shown = model.preview(entity)
        assert not (shown.stops or shown.missing_paths)
        return shown, (tmp_path / f"model/{entity}.yaml").read_text()

    return drafted


@pytest.mark.parametrize(
    "name, text",
    [
        ("web.csv", "\ufeff" + SAMPLE.replace(",", ";").replace("\n", "\r\n")),
        ("web.csv", "\n,,,\n" + SAMPLE.replace("\n", "\n\n") + ",,,\n"),
        ("WEB.csv", SAMPLE.replace("id,email", " ID , Email").replace("\n", ",\n")),
        ("web.CSV", SAMPLE),
        ("web.jsonl", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
    ],
)
def test_an_untidy_file_gives_the_clean_rows(revenue, name, text):
    assert revenue(name, text.encode()) == ["10.00", "2.75"]


@pytest.mark.parametrize(
    "name, data, cause",
    [
        ("web.csv", "Orders\n" + SAMPLE, "title"),
        ("web.csv", "Orders,,,\n" + SAMPLE, "title"),
        ("web.csv", SAMPLE + "3,secret\n", "number of columns"),
        ("web.csv", SAMPLE.encode("utf-16"), "UTF-8"),
        ("web.csv", HEADER.replace("day", "ID"), "columns 1 and 4 have the same name"),
        ("web.csv", SAMPLE.replace("\n", "\r\n", 2).encode(), "line ends"),
        ("web.csv", SAMPLE.replace("\n", "\n  \n", 1).encode(), "only spaces"),
        ("web.csv", "sep=,\n" + SAMPLE, "sep="),
        ("web.csv", SAMPLE.replace("one", "\0"), "NUL"),
        ("web.parquet", "secret", "not Parquet"),
        ("web.jsonl", "", "empty"),
        ("web.jsonl", '{"id": 1, "*": 2}', "key `\\*`"),
        ("web.jsonl", LINES + '{"secret": \n', "line 3"),
    ],
)
def test_an_ambiguous_file_gets_its_cause_and_no_value(revenue, name, data, cause):
    with pytest.raises(RpcError, match=cause) as raised:
        revenue(name, data)
    assert "secret" not in str(raised.value)


def test_a_draft_has_types_that_fit_every_value(drafted):
    shown, text = drafted(
        "Order Lines [1].csv",
        """
        Order No,Line,Zip,Unit Price,Qty,Placed,Due,Größe,_source,Paid,Big,Mixed
        7,1,01234,5,1,31/01/2024,01/02/2024,a,x,true,12345678901234567890,1
        7,2,99999,12.5, 2 ,01/02/2024,03/04/2024,b,y,FALSE,1,n/a
        """,
    )
    assert {column.name: column.type for column in shown.columns} == {
        **dict.fromkeys(["order_no", "line", "qty"], "BIGINT"),
        **dict.fromkeys(["zip", "due", "grosse", "source", "big", "mixed"], "VARCHAR"),
        **{"unit_price": "DECIMAL(18,2)", "placed": "DATE", "paid": "BOOLEAN"},
    }
    assert shown.name == "order_lines_1"
    assert "key: [order_no, line]" in text
    assert "# Is the day or the month first?" in text


def test_a_draft_opens_objects_and_keeps_every_digit(drafted):
    shown, _ = drafted(
        "events.jsonl", '{"id": 1, "pay": {"net rate": 0.12345678901234567891}, "tags": [1]}'
    )
    assert [column.name for column in shown.columns] == ["id", "pay_net_rate", "tags"]
    assert shown.rows == [["1", "0.12345678901234567891", "[1]"]]


@pytest.mark.parametrize(
    "name, text, rows",
    [
        ("null.csv", "null,no,order\n1,a,b\n", [["a", "1", "b"]]),
        ("names.csv", '"Last, First"\n"a, b, c"\n', [["a, b, c"]]),
        ("twice.csv", "a,b\n1,\n1,\n", [["1", "1", None], ["2", "1", None]]),
        ("days.csv", "id,n\n2024-1-5,1\n2024-01-05,2\n", [["1", "2024-01-05"], ["2", "2024-01-05"]]),
        ("pandas.csv", "id,n\n1.0,a\n", [["1", "a"]]),
        ("rates.jsonl", '{"id": 1, "a": 1.250, "b": 1.5e-3}', [["1", "1.250", "0.0015"]]),
        ("odd.jsonl", '{"id": 1, "a": {"": 1, "it\'s": 2}}', [["1", '{"":1,"it\'s":2}']]),
    ],
)  # fmt: skip
def test_the_draft_of_an_odd_file_shows_its_rows(drafted, name, text, rows):
    assert drafted(name, text)[0].rows == rows


def test_a_draft_asks_about_a_total_row(drafted):
    assert "row of totals?" in drafted("a.csv", "id,n\n1,5\n2,6\nTotal,11\n")[1]


def test_a_draft_from_parquet(drafted, tmp_path):
    row = "SELECT 1 AS id, {'total': 1.25} AS pay, 1.125 AS rate, TIMESTAMPTZ '2024-01-01 12:00:00+02' AS sent"
    duckdb.sql(row).write_parquet(str(tmp_path / "made.parquet"))
    shown, _ = drafted("sales.parquet", (tmp_path / "made.parquet").read_bytes())
    assert shown.rows == [["1", "1.25", "1.125", "2024-01-01 10:00:00"]]
    assert shown.columns[2].type == "DECIMAL(18,3)"


def test_init_overwrites_nothing_and_keeps_samples_out_of_git(client, tmp_path):
    made = client.init(tmp_path / "a")
    assert "samples/.gitignore" in made.written
    assert client.open(tmp_path / "a").preview("order").counts.rejected == 1
    (tmp_path / "a/order.yaml").unlink()
    with pytest.raises(RpcError, match="overwrites nothing"):
        client.init(tmp_path / "a")
    assert not (tmp_path / "a/order.yaml").exists()
    assert "samples/.gitignore" not in client.init(tmp_path / "b", track_samples=True).written
