"""The editors' methods over the wire, and saving declared mappings."""

import shutil

import pytest

import winze
from tests.support import EXAMPLES
from winze_protocol import codes

NEW = {
    "name": "copy",
    "target": "table:crm.public.contact",
    "inputs": [{"source": "table:warehouse.silver.order"}],
}


@pytest.fixture
def sales(tmp_path):
    return shutil.copytree(EXAMPLES / "lineage", tmp_path / "lineage") / "sales"


@pytest.fixture
def client(sales):
    with winze.connect(shared=False) as client:
        client.open(sales)
        yield client


def fingerprint(client, sales):
    return client.call("model.open", path=str(sales))["fingerprint"]


def test_each_question_is_answered_at_a_position(client):
    at = {"path": "orders.yaml", "line": 11, "column": 8}
    assert client.call("editor.inspect", **at)["symbol"] == "field/order.email"
    assert "pii" in client.call("editor.hover", **at)["markdown"]
    assert client.call("editor.definition", **at)["line"] == 11
    assert len(client.call("editor.references", **at)["references"]) == 3
    assert len(client.call("editor.rename", **at, new_name="mail")["edits"]) == 4
    assert client.call("editor.hover", **at | {"path": "none.yaml"}) is None
    assert client.call("editor.complete", **at | {"line": 999})["choices"] == []
    assert client.call("editor.fixes", path="orders.yaml", line=1, end_line=9) == {"fixes": []}
    assert client.call("editor.symbols", query="weekly")["symbols"][0]["kind"] == "exposure"
    assert "mart_orders" in client.call("model.sql", selector="mart/orders")["artifacts"][0]["path"]


def test_a_mapping_is_saved_and_deleted_only_from_the_present_fingerprint(client, sales):
    first = fingerprint(client, sales)
    saved = client.call("mapping.put", mapping=NEW, base_fingerprint=first)
    assert "mapping copy {" in (sales / saved["path"]).read_text()
    with pytest.raises(winze.RpcError) as stale:
        client.call("mapping.delete", name="copy", base_fingerprint=first)
    assert (stale.value.code, stale.value.data) == (
        codes.STALE,
        {
            "fingerprint": saved["fingerprint"],
            "changes": [{"subject": "mapping/copy", "change": "added"}],
        },
    )
    deleted = client.call("mapping.delete", name="copy", base_fingerprint=saved["fingerprint"])
    assert deleted["fingerprint"] == first


def test_an_invalid_mapping_writes_nothing(client, sales):
    wrong = NEW | {"target": "table:crm.public.contct"}
    with pytest.raises(winze.RpcError) as rejected:
        client.call("mapping.put", mapping=wrong, base_fingerprint=fingerprint(client, sales))
    [error] = rejected.value.data["errors"]
    assert (error["field"], error["help"]) == ("target", "did you mean `crm.public.contact`?")
    assert not (sales / "mappings.lineage").exists()
