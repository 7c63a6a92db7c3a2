import json
import shutil
import subprocess

import msgspec
import pytest

from tests.daemon.support import broken_spec, make_model, request, save, snapshot, spec
from winze_protocol import codes
from winze_protocol.methods import METHODS


@pytest.fixture
async def client(connect, model):
    client = await connect()
    await client.call("model.open", path=str(model))
    return client


async def changed(peer):
    message = await peer.receive()
    assert message["method"] == "model.changed"
    return message["params"]


async def test_results_have_the_types_in_the_method_table(peer, model):
    calls = {
        "model.open": {"path": str(model)},
        "model.list": {"kind": "entities"},
        "model.find": {"kind": "columns", "query": "apple"},
        "model.search": {"query": "aple"},
        "model.get": {"selector": "entity/apple"},
        "model.overlay": {"path": "a.yaml", "text": None},
        "lineage.run": {"selector": "table:warehouse.silver.apple"},
        "lineage.draw": {"selector": "table:warehouse.silver.apple", "format": "svg"},
        "report.run": {"selector": "table:warehouse.silver.apple", "report": "lineage.csv"},
        "format.text": {"text": ""},
        "model.sql": {"selector": "entity/apple"},
        "sql": {"selector": "apple"},
        "selfcheck": {"dialect": "duckdb"},
        "preview": {"selector": "apple"},
        "metric.query": {"metrics": ["apples"]},
        "init": {"path": str(model.parent / "new")},
        "test.render": {"format": "junit"},
        "plan.render": {"format": "text"},
        "check.render": {"format": "sarif"},
        "merge": {"path": "a.lineage", "base": "", "ours": "", "theirs": ""},
        "merge.files": {"path": str(model)},
    }
    subprocess.run(["git", "init", "--quiet", model], check=True)
    given = {"given": {"shop__apple": []}, "expect": {"apple": [{}]}}
    save(model / "tests.yaml", json.dumps({"tests_version": 1, "tests": {"fails": given}}))
    apples = {"apples": {"grain": "apple", "agg": "count"}}
    save(model / "metrics.yaml", json.dumps({"metrics_version": 1, "metrics": apples}))
    # These need a place in a file or a mapping to save, and have tests of their own.
    apart = ("editor.", "mapping.", "model.close", "daemon.shutdown")
    for name in [*(n for n in METHODS if not n.startswith(apart)), "model.close"]:
        result = await peer.call(name, **calls.get(name, {}))
        assert msgspec.to_builtins(msgspec.convert(result, METHODS[name].result)) == result


async def test_a_request_sees_the_write_just_before_it(client, model):
    for n in range(30):
        (model / "apple.yaml").write_text(spec(f"apple{n}"))
        assert await client.entities() == [f"apple{n}", "pear"]


async def test_a_broken_model_is_listed_but_not_compiled(client, model):
    save(model / "apple.yaml", broken_spec("apple"))
    (diagnostic,) = (await client.call("model.check"))["diagnostics"]
    assert (diagnostic["path"], diagnostic["line"], diagnostic["column"]) == ("apple.yaml", 8, 21)
    assert "pear" in await client.entities()
    error = await client.error("compile", out="out")
    assert (error["code"], error["data"]) == (codes.REFUSED, {"diagnostics": [diagnostic]})
    assert not (model / "out").exists()


async def test_wrong_names_are_invalid_parameters(client, model):
    for method, params in [
        ("model.open", {"path": str(model / "missing")}),
        ("model.open", {"path": str(model / "apple.yaml")}),
        ("model.check", {"model": "other"}),
        ("model.list", {"kind": "entites"}),
        ("model.find", {"kind": "entities", "limit": -1}),
        ("model.get", {"selector": "entity/aple"}),
        ("model.overlay", {"path": "../a.yaml", "text": ""}),
        ("model.subscribe", {"target": "nope", "out": "out"}),
        ("model.subscribe", {"target": "sqlmesh"}),
        ("compile", {"dialect": "nope"}),
        ("compile", {"select": "nope"}),
    ]:
        assert (await client.error(method, **params))["code"] == codes.INVALID_PARAMS, params


async def test_the_default_model_is_the_last_one_opened(client, model, tmp_path):
    save(tmp_path / "other/plum.yaml", spec("plum"))
    other = (await client.call("model.open", path=str(tmp_path / "other")))["model"]
    assert await client.entities() == ["plum"]
    assert await client.entities(model=str(model)) == ["apple", "pear"]
    await client.call("model.close")
    assert await client.entities() == ["apple", "pear"]
    assert other not in (await client.call("daemon.status"))["models"]


async def test_closing_does_not_take_a_model_from_another_client(client, connect, model):
    other = await connect()
    await other.call("model.open", path=str(model))
    await other.call("model.close")
    assert await client.entities() == ["apple", "pear"]


async def test_an_overlay_is_seen_by_its_connection_only(client, connect, model):
    other = await connect()
    await other.call("model.open", path=str(model))
    await client.call("model.overlay", path="apple.yaml", text=spec("fig"))
    await client.call("model.overlay", path="new/plum.yaml", text=spec("plum"))
    await client.call("model.overlay", path=".hidden/lime.yaml", text=spec("lime"))
    save(model / "apple.yaml", spec("date"))
    for _ in range(2):
        assert await client.entities() == ["fig", "pear", "plum"]
        assert await other.entities() == ["date", "pear"]
    await client.call("model.overlay", path="apple.yaml", text=None)
    assert await client.entities() == ["date", "pear", "plum"]


async def test_an_overlay_is_compiled_but_never_written(client, tmp_path):
    on_disk = (await client.call("compile"))["artifacts"]
    await client.call("model.overlay", path="apple.yaml", text=spec("apple", "unsaved"))
    assert any("unsaved" in a["content"] for a in (await client.call("compile"))["artifacts"])
    await client.call("compile", out=str(tmp_path / "out"))
    files = snapshot(tmp_path / "out")
    del files[".winze-output"]
    assert files == {artifact["path"]: artifact["content"].encode() for artifact in on_disk}


async def test_a_subscriber_hears_each_save_and_its_output_follows(peer, model):
    await peer.call("model.open", path=str(model))
    first = await peer.call("model.subscribe", out="out")
    assert first["written"]

    save(model / "apple.yaml", spec("apple", "renamed"))
    change = await changed(peer)
    assert change["fingerprint"] != first["fingerprint"]
    assert all("apple" in path for path in change["written"])
    assert any("renamed" in (model / "out" / path).read_text() for path in change["written"])

    save(model / "apple.yaml", broken_spec("apple"))
    change = await changed(peer)
    assert (len(change["diagnostics"]), change["written"]) == (1, [])
    assert change["error"]["code"] == codes.REFUSED

    (model / "apple.yaml").unlink()
    change = await changed(peer)
    assert (change["diagnostics"], change["error"]) == ([], None)
    assert change["removed"]


async def test_a_subscriber_hears_of_a_conflict(client, model):
    written = (await client.call("model.subscribe", out="out"))["written"]
    (model / "out" / next(path for path in written if "pear" in path)).write_text("mine")
    save(model / "apple.yaml", spec("apple", "renamed"))
    assert (await changed(client))["error"]["code"] == codes.OUTPUT_CONFLICT


async def test_a_subscription_outlives_its_folder(client, model, tmp_path):
    first = await client.call("model.subscribe")
    shutil.rmtree(model.rename(tmp_path / "gone"))
    assert [d["path"] for d in (await changed(client))["diagnostics"]] == ["."]
    make_model(tmp_path / "restored").rename(model)
    assert await changed(client) == first


async def test_clients_that_misbehave_harm_no_other(client, connect, model):
    vanishing, babbling, halting = await connect(), await connect(), await connect()
    vanishing.send([request(1, "model.open", path=str(model)), request(2, "model.subscribe")])
    vanishing.writer.close()
    halting.writer.write(b"Content-Length: 100\r\n\r\n{")
    babbling.writer.write(b"hello\r\n\r\n")
    assert (await babbling.receive())["error"]["code"] == codes.PARSE_ERROR
    assert await babbling.is_closed()
    save(model / "plum.yaml", spec("plum"))
    assert await client.entities() == ["apple", "pear", "plum"]


async def test_a_model_that_is_opened_without_loading_loads_at_its_first_question(connect, model):
    client = await connect()
    opened = await client.call("model.open", path=str(model), load=False)
    assert opened == {"model": str(model), "fingerprint": None}
    assert (await client.call("model.list", kind="entities"))["items"]
